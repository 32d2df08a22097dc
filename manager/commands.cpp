#include "manager/commands.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "common/base/log.h"
#include "manager/handlers.h"

namespace trailspan::manager {
namespace {

// A person may be paging through the output.
constexpr Duration kClientTimeout = 1h;

struct Entry {
  std::string_view verb;
  std::string_view noun;  // an entry without one takes whatever its verb's others do not
  void (*run)(Command&);
  std::string_view syntax{};  // of what follows those words
  std::string_view help{};    // empty for a second spelling
  bool has_secret = false;
};

void help(Command& command);

// ggsci runs these itself. They are listed for HELP and for spelling suggestions.
void in_ggsci(Command& command) { throw command.in.unexpected("a command for the manager"); }

constexpr auto kCommands = std::to_array<Entry>({
    {"CREATE", "SUBDIRS", in_ggsci, "", "Makes the current home's folders."},
    {"DBLOGIN", "", log_in,
     "[SOURCEDB database] [, USERID user, PASSWORD password | USERIDALIAS alias]",
     "Names the database for the commands that follow.", true},
    {"ADD", "TRANDATA", add_trandata, "schema.table [, ALLCOLS]",
     "Has the source log a table's changes; with ALLCOLS, whole old rows."},
    {"ADD", "SCHEMATRANDATA", add_schema_trandata, "schema [, ALLCOLS]",
     "The same for all tables of a schema, and for later ones."},
    {"ADD", "EXTRACT", add_extract,
     "group, {TRANLOG | EXTTRAILSOURCE trail | SOURCEISTABLE} [, BEGIN NOW]",
     "Adds an extract, registering it if need be; a pump; or a task that sends a load."},
    {"ADD", "EXTTRAIL", add_local_trail, "trail, EXTRACT group [, MEGABYTES n]",
     "Links a trail in this home to its writer."},
    {"ADD", "RMTTRAIL", add_remote_trail, "trail, EXTRACT group [, MEGABYTES n]",
     "Links a trail in another home to its writer."},
    {"ADD", "REPLICAT", add_replicat,
     "group, {EXTTRAIL trail [, BEGIN NOW] | EXTFILE file | SPECIALRUN}",
     "Adds a replicat, or a task that takes a load."},
    {"ADD", "CREDENTIALSTORE", add_credential_store, "",
     "Creates the store for users and passwords."},
    {"ADD", "PEER", add_peer, "name [, RMTTRAIL trails]",
     "Invites another home to send trails here, and prints the code for PAIR."},
    {"ADD", "CHECKPOINTTABLE", add_checkpoint_table},
    {"ALTER", "CREDENTIALSTORE", alter_credential_store,
     "{ADD | REPLACE | DELETE} USER user[@database] [, PASSWORD password] [, ALIAS alias] [, "
     "DOMAIN domain]",
     "Stores a login for USERIDALIAS. Without PASSWORD it asks for one.", true},
    {"PAIR", "", pair, "RMTHOST host, MGRPORT port, CODE code",
     "Takes up another home's invitation.", true},
    {"REGISTER", "EXTRACT", register_extract, "group",
     "Has the source keep its log for an extract."},
    {"UNREGISTER", "EXTRACT", unregister_extract, "group", "Undoes REGISTER."},
    {"DELETE", "TRANDATA", delete_trandata, "schema.table", "Undoes ADD TRANDATA."},
    {"DELETE", "SCHEMATRANDATA", delete_schema_trandata, "schema", "Undoes ADD SCHEMATRANDATA."},
    {"DELETE", "CREDENTIALSTORE", delete_credential_store, "", "Removes every stored login."},
    {"DELETE", "PEER", delete_peer, "name", "Shuts a paired home out."},
    {"DELETE", "", delete_groups, "groups [!]",
     "Deletes stopped groups, with their slots and checkpoints. Trail files stay."},
    {"START", "MANAGER", in_ggsci, "", "Starts the manager in the background."},
    {"START", "", start_groups, "groups [, ACCEPTGAP]", "Starts groups, and waits until they run."},
    {"STOP", "MANAGER", stop_manager, "[!]", "Stops the manager. The groups go on running."},
    {"STOP", "", stop_groups, "groups", "Stops groups, and waits until they have ended."},
    {"KILL", "", kill_groups, "groups",
     "Ends groups at once, as a crash would, and calls off their restart."},
    {"WAIT", "", wait_for_replicat, "REPLICAT group [, TIMEOUT seconds]",
     "Returns once all that the source had committed is applied."},
    {"LOAD", "", load_replicat,
     "REPLICAT group [, TABLE schema.table] [, REPLACE] [, NEW] [, TIMEOUT seconds]",
     "Copies tables from the source, and creates the missing ones, while everything runs."},
    {"VERIFY", "", verify_replicat,
     "REPLICAT group [, TABLE schema.table] [, REPAIR] [, TIMEOUT seconds]",
     "Compares the target with the source, while everything runs."},
    {"SET", "INSTANTIATION", set_instantiation, "CSN csn FOR schema.table",
     "Says, on the target, up to which transaction a copy of your own is."},
    {"CLEAR", "INSTANTIATION", clear_instantiation, "CSN FOR schema.table",
     "Undoes SET INSTANTIATION CSN."},
    {"INFO", "ALL", info_all, "", "Shows one line per process."},
    {"INFO", "MANAGER", info_manager, "", "Shows whether the manager runs."},
    {"INFO", "MGR", info_manager},
    {"INFO", "PEERS", info_peers, "", "Lists the homes that may send trails here."},
    {"INFO", "CREDENTIALSTORE", info_credential_store, "[DOMAIN domain]",
     "Lists the aliases and their users."},
    {"INFO", "", info_groups, "groups [, TASKS]", "Shows state, lag and checkpoint."},
    {"STATUS", "ALL", info_all},
    {"STATUS", "MANAGER", info_manager},
    {"STATUS", "MGR", info_manager},
    {"STATUS", "", status_of_groups, "groups [, TASKS]", "Shows each group's state."},
    {"STATS", "", statistics, "groups",
     "Shows the operations per table since the process started."},
    {"VIEW", "REPORT", view_report, "{group | MGR}", "Shows a process's latest report."},
    {"VIEW", "PARAMS", view_parameters, "{group | MGR | GLOBALS}",
     "Shows a parameter file, without its passwords."},
    {"VIEW", "PARAM", view_parameters},
    {"VIEW", "GGSEVT", view_event_log, "", "Shows the event log."},
    {"EDIT", "PARAMS", in_ggsci, "{group | MGR | GLOBALS}",
     "Opens a parameter file in your editor."},
    {"OBEY", "", in_ggsci, "file", "Runs the commands in a file."},
    {"SHELL", "", in_ggsci, "command", "Runs a shell command, in ggsci."},
    {"HISTORY", "", in_ggsci, "[n]", "Lists the last commands of this session."},
    {"HELP", "", help, "[command]", "Lists the commands."},
    {"EXIT", "", in_ggsci, "", "Leaves ggsci."},
});

void help(Command& command) {
  const std::string verb = command.in.at_end() ? "" : to_upper(command.in.text("a command"));
  for (const Entry& entry : kCommands) {
    if (entry.help.empty() || !entry.verb.starts_with(verb)) continue;
    const std::string words{trim(fmt::format("{} {}", entry.verb, entry.noun))};
    command.print(std::string{trim(fmt::format("{} {}", words, entry.syntax))});
    command.print(fmt::format("    {}", entry.help));
  }
  command.print(
      "Groups are named as [EXTRACT | REPLICAT | ER] name, and the name may hold * and ?.");
}

const Entry& find_entry(params::Cursor& in) {
  std::string_view verb;
  for (const Entry& entry : kCommands) {
    if (verb.empty() && in.accept(entry.verb)) verb = entry.verb;
    if (entry.verb == verb && (entry.noun.empty() || in.accept(entry.noun))) return entry;
  }
  throw in.unexpected(verb.empty() ? "a command" : fmt::format("what to {}", to_lower(verb)));
}

// The socket admits only this user.
std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

// Returns whether the manager is to end.
bool run(protocol::CommandRequest& request, net::Channel& client, Supervisor& supervisor,
         const Daemon* daemon) {
  params::Cursor in{request.text};
  const Entry& entry = find_entry(in);
  log::info(log::Event::command,
            fmt::format("GGSCI command ({}): {}", user_name(),
                        entry.has_secret ? entry.verb : without_passwords(trim(request.text))));
  home::Catalog catalog;
  Command command{in, request.login, catalog, supervisor, daemon, client};
  entry.run(command);
  return command.leave_afterwards;
}

}  // namespace

void serve_command(Descriptor connection, Supervisor& supervisor, const Daemon* daemon) {
  net::Channel client = net::Channel::local(std::move(connection), "ggsci", kClientTimeout);
  const net::Message message = client.receive();
  protocol::CommandRequest request;
  bool leave = false;
  try {
    protocol::expect(protocol::Kind::command, message);
    request = protocol::CommandRequest::decode(protocol::payload_of(message));
    leave = run(request, client, supervisor, daemon);
  } catch (const std::exception& failure) {
    protocol::send_failure(client, Error{{.failed = failure.what()}});
  }
  std::string login;
  request.login.encode(ByteWriter{login});
  protocol::send(client, protocol::Kind::done, login);
  if (leave) daemon->leave();
}

}  // namespace trailspan::manager
