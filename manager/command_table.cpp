#include "manager/command_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "manager/handlers.h"

namespace trailspan::manager {
namespace {

void help(Command& command);
// ggsci runs these itself. They are listed for HELP and for spelling suggestions.
void in_ggsci(Command& command) { throw command.in.unexpected("a command for the manager"); }

using enum Topic;

constexpr auto kCommands = std::to_array<CommandEntry>({
    {"CREATE", "SUBDIRS", in_ggsci, setting_up, "", "Makes the home and its folders."},
    {"DBLOGIN", "", log_in, setting_up,
     "[SOURCEDB database] [, USERID user, PASSWORD password | USERIDALIAS alias]",
     "Names the database for the commands that follow.", true},
    {"ADD", "TRANDATA", add_trandata, setting_up, "schema.table [, ALLCOLS | COLS (columns)]",
     "Has the source log the changes of matching tables, later ones included; with either option, "
     "whole old rows. It switches SQLite to WAL mode."},
    {"ADD", "SCHEMATRANDATA", add_schema_trandata, setting_up, "schema [, ALLCOLS]",
     "The same for schema.*."},
    {"REGISTER", "EXTRACT", register_extract, setting_up, "group",
     "Has the source keep its log from now on, and log the tables in the group's parameter file. "
     "It can be repeated."},
    {"ADD", "EXTRACT", add_extract, setting_up,
     "group, {TRANLOG | EXTTRAILSOURCE trail | SOURCEISTABLE} [, position]",
     "Adds an extract, and registers it; a pump; or a task that sends a load. With no position, an "
     "extract starts now, and a pump where its trail begins."},
    {"ADD", "EXTTRAIL", add_trail, setting_up, "trail, EXTRACT group [, MEGABYTES n]",
     "Links a trail to its writer, and sets its files' size (500). Optional: the parameter file "
     "implies it."},
    {"ADD", "RMTTRAIL", add_trail, setting_up, "trail, EXTRACT group [, MEGABYTES n]",
     "The same for a trail that a manager receives."},
    {"ADD", "REPLICAT", add_replicat, setting_up,
     "group, {EXTTRAIL trail [, position] | EXTFILE file | SPECIALRUN}",
     "Adds a replicat, or a task that takes a load."},
    {"ALTER", "EXTTRAIL", alter_trail, setting_up, "trail, MEGABYTES n",
     "Changes its files' size, unless the parameter file sets that."},
    {"ALTER", "RMTTRAIL", alter_trail, setting_up, "trail, MEGABYTES n",
     "The same for a remote trail."},
    {"ADD", "CHECKPOINTTABLE", add_checkpoint_table, setting_up, "[table]",
     "Has no effect: a replicat creates it when it first starts."},
    {"ADD", "HEARTBEATTABLE", set_heartbeat, setting_up, "[, FREQUENCY seconds]",
     "Sets how often this home's extracts send a heartbeat (10). They do so without this command "
     "too, and need no table."},
    {"ALTER", "HEARTBEATTABLE", set_heartbeat, setting_up, "[, FREQUENCY seconds]", "The same."},
    {"ADD", "PEER", add_peer, setting_up, "name [, RMTTRAIL trails] [, SWITCHOVER]",
     "Invites another home to send trails here (./dirdat/*), and prints the code for PAIR. With "
     "SWITCHOVER it may also turn round the flows that this home sends to it."},
    {"PAIR", "", pair, setting_up, "RMTHOST host, MGRPORT port, CODE code",
     "Takes up that invitation, in the sending home.", true},

    {"START", "MANAGER", in_ggsci, running, "",
     "Starts it in the background, and returns once it answers."},
    {"START", "", start_groups, running,
     "groups [, ATCSN csn | AFTERCSN csn | SKIPTRANSACTION | ACCEPTGAP]",
     "Returns once each is running, or fails with why it abended. ATCSN passes over the "
     "transactions before that one, and AFTERCSN that one too. SKIPTRANSACTION discards a "
     "replicat's next one. ACCEPTGAP passes the unlogged change that stopped it."},
    {"STOP", "MANAGER", stop_manager, running, "[!]",
     "Stops it, and leaves the groups running. Without ! it asks first."},
    {"STOP", "", stop_groups, running, "groups",
     "Returns once each has ended, and calls off a pending restart. An unfinished transaction is "
     "rolled back and read again."},
    {"KILL", "", kill_groups, running, "groups",
     "Ends them at once, as a crash would, and calls off a restart. Nothing is lost."},
    {"ALTER", "", alter_groups, running, "groups [, position] [, ETROLLOVER] [, EXTTRAIL trail]",
     "Moves a stopped group. ETROLLOVER begins a new file in each trail that it writes. EXTTRAIL "
     "gives a replicat another trail."},
    {"SEND", "MANAGER", send_to_manager, running, "CHILDSTATUS", "Lists the groups' processes."},
    {"SEND", "MGR", send_to_manager},
    {"SEND", "", send_to_groups, running,
     "groups, {GETLAG | LOGEND | SHOWTRANS [id] [COUNT n] [DURATION n unit] | ROLLOVER | STATUS | "
     "REPORT | STATS | STOP}",
     "Asks running groups. LOGEND says YES if one has read all that its source or trail held. "
     "SHOWTRANS lists a source's open transactions. ROLLOVER begins a new trail file. REPORT "
     "writes the statistics to the report."},
    {"REFRESH", "MANAGER", refresh_manager, running, "", "Has it reread mgr.prm."},
    {"REFRESH", "MGR", refresh_manager},
    {"WAIT", "", wait_for_replicat, running, "REPLICAT group [, TIMEOUT seconds]",
     "Returns once all that the source had committed is applied. It fails after the timeout (600), "
     "or if a group of this home on the way has abended and will not restart."},
    {"SWITCHOVER", "", switch_over, running, "REPLICAT group [, TIMEOUT seconds]",
     "Makes the replicat's target the live side, and replicates back. It backs out if writes would "
     "pause for longer than the timeout (30). Given the reverse replicat, it fails back."},

    {"LOAD", "", load_replicat, mending,
     "REPLICAT group [, TABLE schema.table] [, REPLACE] [, NEW] [, TIMEOUT seconds]",
     "Copies tables from the source, and creates the missing ones, while everything runs."},
    {"VERIFY", "", verify_replicat, mending,
     "REPLICAT group [, TABLE schema.table] [, REPAIR] [, TIMEOUT seconds]",
     "Compares the target with the source, while everything runs."},
    {"REAPPLY", "", reapply_discards, mending,
     "REPLICAT group [, TABLE schema.table] [, TIMEOUT seconds]",
     "Has a running replicat try its discarded changes again. It fails if any still does."},
    {"UNDO", "", undo_changes, mending,
     "{EXTRACT | REPLICAT} group, {BEGIN time [, END time] | CSN csn} [, TABLE schema.table] [, "
     "APPLY]",
     "Takes changes back on an extract's source, and so on its targets, or on a replicat's target "
     "alone. Without APPLY it only shows them."},
    {"SET", "INSTANTIATION", set_instantiation, mending, "CSN csn FOR schema.table",
     "Says, on a target, that its copy of these source tables holds the transactions up to that "
     "one."},
    {"CLEAR", "INSTANTIATION", clear_instantiation, mending, "CSN FOR schema.table",
     "Undoes the SET of that spelling."},

    {"INFO", "ALL", info_all, looking, "",
     "Shows a line per process: STARTING, RUNNING, STOPPED or ABENDED, its lag, and the time since "
     "its checkpoint."},
    {"INFO", "MANAGER", info_manager, looking, "", "Shows whether it runs, and its port."},
    {"INFO", "MGR", info_manager},
    {"INFO", "", info_groups, looking, "groups [, DETAIL] [, SHOWCH] [, TASKS]",
     "Adds the process id, the checkpoint, and why a group abended or what it is busy with. DETAIL "
     "adds its trails, its last heartbeat and the log that its source retains. SHOWCH adds every "
     "checkpoint."},
    {"INFO", "EXTTRAIL", info_trails, looking, "[trails]",
     "Shows each trail's writer, end and file size."},
    {"INFO", "RMTTRAIL", info_trails, looking, "[trails]", "The same for remote trails."},
    {"INFO", "TRANDATA", info_trandata, looking, "schema.table",
     "Shows whether the tables are logged, and with which old values."},
    {"INFO", "SCHEMATRANDATA", info_schema_trandata, looking, "schema", "The same for schema.*."},
    {"INFO", "CHECKPOINTTABLE", info_checkpoint_table, looking, "[table]",
     "Lists the checkpoints that replicats keep in the DBLOGIN database."},
    {"INFO", "DISCARDS", info_discards, looking, "group",
     "Counts the changes that REAPPLY would try, and lists the first 100 with their errors."},
    {"INFO", "HEARTBEATTABLE", info_heartbeat, looking, "",
     "Shows the frequency, and each group's last heartbeat."},
    {"INFO", "PEERS", info_peers, looking, "", "Lists the homes that may send trails here."},
    {"STATUS", "ALL", info_all},
    {"STATUS", "MANAGER", info_manager},
    {"STATUS", "MGR", info_manager},
    {"STATUS", "", status_of_groups, looking, "groups [, TASKS]", "Shows only the state."},
    {"LAG", "", lag, looking, "groups",
     "Shows the lag and the last heartbeat, and the log that an extract's source retains."},
    {"STATS", "", statistics, looking,
     "groups [, TOTAL] [, DAILY] [, HOURLY] [, LATEST] [, TABLE schema.table] [, TOTALSONLY "
     "schema.table] [, REPORTRATE {HR | MIN | SEC}] [, RESET]",
     "Shows the operations per table since the process started, since midnight, since the full "
     "hour and since the last RESET. The rows of a LOAD are not among them."},
    {"VIEW", "REPORT", view_report, looking, "{group | MGR}", "Shows a process's latest report."},
    {"VIEW", "PARAMS", view_parameters, looking, "{group | MGR | GLOBALS}",
     "Shows a parameter file, without its passwords."},
    {"VIEW", "PARAM", view_parameters},
    {"VIEW", "GGSEVT", view_event_log, looking, "", "Shows the event log."},
    {"VERSIONS", "", versions, looking, "", "Shows the manager's release."},

    {"ADD", "CREDENTIALSTORE", add_credential_store, secrets, "",
     "Creates the store for users and passwords. Optional."},
    {"ALTER", "CREDENTIALSTORE", alter_credential_store, secrets,
     "{ADD | REPLACE | DELETE} USER user[@database] [, PASSWORD password] [, ALIAS alias] [, "
     "DOMAIN domain]",
     "Stores a login for USERIDALIAS. It asks for the password, unless that or NOPASSWORD is "
     "given.",
     true},
    {"INFO", "CREDENTIALSTORE", info_credential_store, secrets, "[DOMAIN domain]",
     "Lists the aliases and their users."},
    {"ENCRYPT", "PASSWORD", encrypt_password, secrets, "password",
     "Prints it encrypted with the store's key, for a parameter file of this home.", true},
    {"CREATE", "WALLET", create_wallet, secrets, "",
     "Creates the folder for master keys. Optional."},
    {"OPEN", "WALLET", open_wallet, secrets, "", "Has no effect."},
    {"ADD", "MASTERKEY", add_master_key, secrets, "", "Creates the key that ENCRYPTTRAIL needs."},
    {"RENEW", "MASTERKEY", renew_master_key, secrets, "",
     "Adds a newer one, which writers use from their next file or start."},
    {"INFO", "MASTERKEY", info_master_key, secrets, "", "Lists them."},

    {"EDIT", "PARAMS", in_ggsci, session, "{group | MGR | GLOBALS}",
     "Opens the file in VISUAL, else EDITOR, else vi."},
    {"OBEY", "", in_ggsci, session, "file", "Runs its commands, and goes on after one that fails."},
    {"SHELL", "", in_ggsci, session, "command",
     "Runs the rest of the line in /bin/sh, from ggsci and never from the manager. It fails if "
     "that does."},
    {"HISTORY", "", in_ggsci, session, "[n]", "Lists the last 10, or n, commands of this session."},
    {"HELP", "", help, session, "[command]", "Lists the commands, or those that begin so."},
    {"EXIT", "", in_ggsci, session, "", "Ends the session."},

    {"DELETE", "", delete_groups, removing, "groups [!]",
     "Deletes stopped groups, with an extract's registration and a replicat's checkpoint. Indexes "
     "that an unfinished load has dropped are built again. Trail files stay. A wildcard needs !."},
    {"UNREGISTER", "EXTRACT", unregister_extract, removing, "group",
     "Drops the slot and the logging that REGISTER implied, or the shadow of a SQLite source."},
    {"DELETE", "EXTTRAIL", delete_trail, removing, "trails",
     "Unlinks them from their stopped writers. Their files stay."},
    {"DELETE", "RMTTRAIL", delete_trail, removing, "trails", "The same for remote trails."},
    {"DELETE", "TRANDATA", delete_trandata, removing, "schema.table",
     "Undoes the ADD TRANDATA of that spelling."},
    {"DELETE", "SCHEMATRANDATA", delete_schema_trandata, removing, "schema",
     "Undoes ADD SCHEMATRANDATA."},
    {"DELETE", "CHECKPOINTTABLE", delete_checkpoint_table, removing, "[table] [!]",
     "Removes the checkpoints in the DBLOGIN database, unless one is of this home's replicats."},
    {"DELETE", "DISCARDS", delete_discards, removing, "group",
     "Gives up the changes that a replicat keeps for REAPPLY."},
    {"DELETE", "HEARTBEATTABLE", delete_heartbeat, removing, "", "Switches heartbeats off."},
    {"DELETE", "CREDENTIALSTORE", delete_credential_store, removing, "",
     "Removes every stored login, and the key."},
    {"DELETE", "PEER", delete_peer, removing, "name", "Shuts a paired home out at once."},
    {"CLEANUP", "", clean_up_groups, removing, "groups", "Has no effect: no run history is kept."},
});

// Null if the next word is no verb.
const CommandEntry* accept_verb(params::Cursor& in) {
  const auto found = std::ranges::find_if(
      kCommands, [&](const CommandEntry& each) { return in.accept(each.verb); });
  return found != kCommands.end() ? &*found : nullptr;
}

// The one whose noun comes next, else the verb's plain one, else null.
const CommandEntry* accept_noun(params::Cursor& in, std::string_view verb) {
  const CommandEntry* plain = nullptr;
  for (const CommandEntry& entry : kCommands) {
    if (entry.verb != verb) continue;
    if (entry.noun.empty()) plain = &entry;
    if (!entry.noun.empty() && in.accept(entry.noun)) return &entry;
  }
  return plain;
}

void help(Command& command) {
  params::Cursor& in = command.in;
  const CommandEntry* const verb = accept_verb(in);
  if (verb == nullptr && !in.at_end() && !in.accept("ALL")) throw in.unexpected("a command");
  const CommandEntry* const one =
      verb == nullptr || in.at_end() ? nullptr : accept_noun(in, verb->verb);
  std::string shown;
  for (const CommandEntry& entry : kCommands) {
    if (entry.help.empty() || (verb != nullptr && entry.verb != verb->verb) ||
        (one != nullptr && !one->help.empty() && &entry != one))
      continue;
    command.print(entry.usage());
    command.print(fmt::format("    {}", entry.help));
    shown += entry.syntax;
  }
  if (shown.find("groups") != std::string::npos)
    command.print(
        "Groups are named as [EXTRACT | REPLICAT | ER] name, and the name may hold * and ?.");
  if (shown.find("position") != std::string::npos)
    command.print(
        "A position is BEGIN NOW, BEGIN time, CSN csn, or in a trail EXTSEQNO n, EXTRBA n.");
}

}  // namespace

std::string CommandEntry::usage() const {
  const std::string words{trim(fmt::format("{} {}", verb, noun))};
  return std::string{trim(fmt::format("{} {}", words, syntax))};
}

std::span<const CommandEntry> commands() { return kCommands; }

const CommandEntry& find_command(params::Cursor& in) {
  const CommandEntry* const verb = accept_verb(in);
  if (verb == nullptr) throw in.unexpected("a command");
  if (const CommandEntry* entry = accept_noun(in, verb->verb)) return *entry;
  throw in.unexpected(fmt::format("what to {}", to_lower(verb->verb)));
}

}  // namespace trailspan::manager
