// The handlers that command_table.cpp lists.
#pragma once

#include "manager/command.h"

namespace trailspan::manager {

// source_commands.cpp
void log_in(Command& command);
void add_trandata(Command& command);
void add_schema_trandata(Command& command);
void delete_trandata(Command& command);
void delete_schema_trandata(Command& command);
void info_trandata(Command& command);
void info_schema_trandata(Command& command);
void register_extract(Command& command);
void unregister_extract(Command& command);

// group_commands.cpp
void add_extract(Command& command);
void add_replicat(Command& command);
void alter_groups(Command& command);
void delete_groups(Command& command);
void clean_up_groups(Command& command);

// trail_commands.cpp. The command's second word says whether the trail is remote.
void add_trail(Command& command);
void alter_trail(Command& command);
void delete_trail(Command& command);
void info_trails(Command& command);

// target_commands.cpp
void add_checkpoint_table(Command& command);
void info_checkpoint_table(Command& command);
void delete_checkpoint_table(Command& command);
void info_discards(Command& command);
void delete_discards(Command& command);

// heartbeat_commands.cpp
void set_heartbeat(Command& command);
void delete_heartbeat(Command& command);
void info_heartbeat(Command& command);

// key_commands.cpp
void create_wallet(Command& command);
void open_wallet(Command& command);
void add_master_key(Command& command);
void renew_master_key(Command& command);
void info_master_key(Command& command);

// send_commands.cpp
void lag(Command& command);
void send_to_groups(Command& command);
void send_to_manager(Command& command);

// stats.cpp
void statistics(Command& command);

// undo_command.cpp
void undo_changes(Command& command);

// control_commands.cpp
void start_groups(Command& command);
void stop_groups(Command& command);
void stop_matching(Command& command, const GroupPattern& pattern);
void kill_groups(Command& command);
void stop_manager(Command& command);
void refresh_manager(Command& command);
void wait_for_replicat(Command& command);

// switchover.cpp
void switch_over(Command& command);

// load_commands.cpp
void load_replicat(Command& command);
void verify_replicat(Command& command);
void reapply_discards(Command& command);
void set_instantiation(Command& command);
void clear_instantiation(Command& command);

// credential_commands.cpp
void add_credential_store(Command& command);
void alter_credential_store(Command& command);
void info_credential_store(Command& command);
void delete_credential_store(Command& command);
void encrypt_password(Command& command);

// info_commands.cpp
void info_all(Command& command);
void info_manager(Command& command);
void info_groups(Command& command);
void status_of_groups(Command& command);
void versions(Command& command);

// view_commands.cpp
void view_report(Command& command);
void view_parameters(Command& command);
void view_event_log(Command& command);

// peer_commands.cpp
void add_peer(Command& command);
void delete_peer(Command& command);
void info_peers(Command& command);
void pair(Command& command);

}  // namespace trailspan::manager
