// Commands that prepare a source database.
#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/params/conflict_clauses.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

mapping::TablePattern read_schema(params::Cursor& in) {
  return {in.name_pattern("a schema's name"), {"*"}};
}

void add_logging(Command& command, const mapping::TablePattern& tables) {
  BeforeImage image = BeforeImage::key;
  command.in.options(
      {{"ALLCOLS", [&] { image = BeforeImage::whole_row; }},
       // A source logs either the old key or the whole old row.
       {"COLS",
        [&] {
          params::read_column_list(command.in);
          image = BeforeImage::whole_row;
        }},
       {"KEYCOLSONLY"},
       // Every table that is logged can be given a CSN.
       {"PREPARECSN", [&] { command.in.options({{"WAIT"}, {"LOCK"}, {"NOWAIT"}, {"NONE"}}); }}});
  command.in.expect_end();
  logged_in_source(command)->add_trandata(tables, image, command.printer());
  command.print(fmt::format("Logging is added for {}.", tables.spelling()));
}

void delete_logging(Command& command, const mapping::TablePattern& tables) {
  command.in.expect_end();
  logged_in_source(command)->delete_trandata(tables, command.printer());
}

void show_logging(Command& command, const mapping::TablePattern& tables) {
  command.in.expect_end();
  Listing listing{command, "tables"};
  for (const auto& [name, image] : logged_in_source(command)->logging(tables)) {
    const char* const before = image == BeforeImage::key ? "key" : "whole row";
    listing.add(
        {image ? fmt::format("Logging of changes is enabled for table {} (before image: {}).",
                             name.text(), before)
               : fmt::format("Logging of changes is disabled for table {}.", name.text())},
        {{"schema", name.schema},
         {"table", name.name},
         {"before_image", image ? boost::json::value(before) : nullptr}});
  }
  listing.finish("No table matches.");
}

GroupName read_registration(params::Cursor& in) {
  GroupName name = params::read_group_name(in);
  // Oracle's words for which database is meant. Ours is the one that we connect to.
  in.options({{"WITH"}, {"LOGRETENTION"}, {"DATABASE", [&] {
                                             while (!in.at_end()) in.take();
                                           }}});
  in.expect_end();
  return name;
}

}  // namespace

void log_in(Command& command) {
  // After a failed login, later commands must not reach the database of an earlier one.
  command.login = {};
  params::Cursor& in = command.in;
  params::Login login;
  if (in.accept("SOURCEDB") || in.accept("TARGETDB")) {
    params::read_database(in, login);
  } else if (in.accept("USERIDALIAS")) {
    login.alias = params::read_alias(in);
  } else {
    in.expect("USERID");
    params::read_user(in, login);
  }
  in.expect_end();
  const DatabaseAddress database = home::locate_database(login);
  command.login = {database, engine_for(database).open_setup(database)->label()};
  command.print("Successfully logged into database.");
}

void add_trandata(Command& command) { add_logging(command, command.in.table_pattern()); }
void add_schema_trandata(Command& command) { add_logging(command, read_schema(command.in)); }
void delete_trandata(Command& command) { delete_logging(command, command.in.table_pattern()); }
void delete_schema_trandata(Command& command) { delete_logging(command, read_schema(command.in)); }

void info_trandata(Command& command) { show_logging(command, command.in.table_pattern()); }

void info_schema_trandata(Command& command) { show_logging(command, read_schema(command.in)); }

void register_extract(Command& command) {
  const GroupName name = read_registration(command.in);
  const std::optional<Group> group = command.catalog.find(name);
  if (group && (group->kind != GroupKind::extract || group->is_task)) {
    command.print(fmt::format("{} reads no log, and needs no registration.", group->title()));
    return;
  }
  Capture capture{command, name};
  capture.register_on_source();
  const std::optional<LogStart> start = capture.earliest();
  command.print(fmt::format("EXTRACT {} is registered. The source keeps its log from {} on.",
                            name.text(), start ? "CSN " + start->csn : "now"));
}

void unregister_extract(Command& command) {
  const GroupName name = read_registration(command.in);
  if (command.catalog.find(name) && command.supervisor.view(name).process_id) {
    throw Error{
        {.failed = fmt::format("EXTRACT {} is running", name.text()), .remedy = "Stop it first."}};
  }
  const bool was_registered = Capture{command, name}.unregister();
  command.print(fmt::format("EXTRACT {} {}.", name.text(),
                            was_registered ? "is unregistered" : "holds nothing on this database"));
}

}  // namespace trailspan::manager
