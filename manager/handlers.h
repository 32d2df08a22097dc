// The handlers that the table in commands.cpp lists.
#pragma once

#include "manager/command.h"

namespace trailspan::manager {

// source_commands.cpp
void log_in(Command& command);
void add_trandata(Command& command);
void add_schema_trandata(Command& command);
void delete_trandata(Command& command);
void delete_schema_trandata(Command& command);
void register_extract(Command& command);
void unregister_extract(Command& command);

// group_commands.cpp
void add_extract(Command& command);
void add_replicat(Command& command);
void add_local_trail(Command& command);
void add_remote_trail(Command& command);
void add_checkpoint_table(Command& command);
void delete_groups(Command& command);

// control_commands.cpp
void start_groups(Command& command);
void stop_groups(Command& command);
void kill_groups(Command& command);
void stop_manager(Command& command);
void wait_for_replicat(Command& command);

// load_commands.cpp
void load_replicat(Command& command);
void verify_replicat(Command& command);
void set_instantiation(Command& command);
void clear_instantiation(Command& command);

// credential_commands.cpp
void add_credential_store(Command& command);
void alter_credential_store(Command& command);
void info_credential_store(Command& command);
void delete_credential_store(Command& command);

// info_commands.cpp
void info_all(Command& command);
void info_manager(Command& command);
void info_groups(Command& command);
void statistics(Command& command);
void view_report(Command& command);
void view_parameters(Command& command);
void view_event_log(Command& command);
void status_of_groups(Command& command);

// peer_commands.cpp
void add_peer(Command& command);
void delete_peer(Command& command);
void info_peers(Command& command);
void pair(Command& command);

}  // namespace trailspan::manager
