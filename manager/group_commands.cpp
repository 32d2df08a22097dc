// Commands that add and delete groups and their trails.
#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/trail/head.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/handlers.h"

namespace trailspan::manager {
namespace {

Group read_new_group(Command& command, GroupKind kind) {
  Group group{.name = params::read_group_name(command.in), .kind = kind, .id = random_number()};
  if (const auto existing = command.catalog.find(group.name)) {
    throw Error{{.failed = fmt::format("{} already exists", existing->title()),
                 .remedy = "Choose another name, or delete that group first."}};
  }
  return group;
}

// An option that other products need. `what` is its value, if it has one.
params::Option without_effect(Command& command, std::string_view name, std::string_view what = {}) {
  return {name, [&command, name, what] {
            if (!what.empty()) command.in.text(what);
            command.print(fmt::format("{} has no effect here.", name));
          }};
}

params::Option begin_now(params::Cursor& in, bool& given) {
  return {"BEGIN", [&] {
            in.expect("NOW");
            given = true;
          }};
}

void start_at_end_of_input(Group& group) {
  if (const auto head = trail::read_head(disk(), group.input)) group.start = {head->end.to_bytes()};
}

void add_trail(Command& command, bool remote) {
  params::Cursor& in = command.in;
  home::TrailLink link{.trail = {.name = in.trail_name(), .remote = remote}};
  in.options(
      {{"EXTRACT", [&] { link.writer = params::read_group_name(in); }},
       {"MEGABYTES", [&] { link.trail.megabytes = in.number("a size", params::kMegabytes); }}});
  if (link.writer.text().empty()) throw in.unexpected("EXTRACT and its name");
  in.expect_end();

  const Group writer =
      command.find_groups({.replicats = false, .name = link.writer.text()}).front().group;
  for (const auto& [owner, trail] : command.catalog.links()) {
    const bool same_trail = trail.name.canonical() == link.trail.name.canonical();
    // Until it has written something, a group may still be given another trail.
    if (owner == writer.name ? !same_trail && writer.status.checkpoint.written
                             : same_trail && !remote && !trail.remote) {
      throw Error{
          {.failed = fmt::format("EXTRACT {} already writes {}", owner.text(), trail.name.text()),
           .remedy = "Each group writes one trail of its own."}};
    }
  }
  command.catalog.link(link);
  command.print(remote ? "RMTTRAIL added." : "EXTTRAIL added.");
}

void forget_checkpoint(const Group& replicat, const trail::Position& read) {
  const auto settings = home::load_parameters(replicat.name.text(), params::Role::replicat);
  const DatabaseAddress database = home::locate_database(settings.login);
  const auto target = engine_for(database).open_target(database);
  const std::string owner = instantiation_owner(replicat, read.trail);
  for (const Instantiation& each : target->instantiations(owner)) {
    if (!each.rebuild.empty()) target->run(each.rebuild);  // its load will never end
    target->save(owner, {each.source});
  }
  target->commit_set_up();
  target->forget_checkpoint(replicat.name.text(), read.trail);
}

// A database that cannot be reached, perhaps for good, must not keep a group from being deleted.
void clean_database(const Command& command, const Group& group) {
  const bool is_extract = group.kind == GroupKind::extract;
  try {
    if (is_extract) {
      Capture{command, group.name}.unregister();
    } else if (const auto& read = group.status.checkpoint.read;
               read && group.kind != GroupKind::pump) {
      forget_checkpoint(group, *read);
    }
  } catch (const Error& error) {
    command.print(fmt::format("WARNING: {}", error.what()));
    command.print(is_extract
                      ? fmt::format("WARNING: the source keeps its log until you log in to it "
                                    "and run UNREGISTER {}.",
                                    group.title())
                      : "WARNING: the checkpoint stays on the target. A replicat of the same "
                        "name and trail would resume from it.");
  }
}

}  // namespace

void add_extract(Command& command) {
  params::Cursor& in = command.in;
  Group group = read_new_group(command, GroupKind::extract);
  bool from_now = false;
  in.options({{"TRANLOG"},
              {"EXTTRAILSOURCE",
               [&] {
                 group.kind = GroupKind::pump;
                 group.input = in.trail_name();
               }},
              {"SOURCEISTABLE", [&] { group.is_task = true; }},
              begin_now(in, from_now),
              without_effect(command, "INTEGRATED"),
              without_effect(command, "THREADS", "a number")});
  in.refuse({"EXTFILESOURCE", "EXTRBA", "EXTSEQNO", "SCN"});
  if (group.is_task) group.kind = GroupKind::extract;
  in.expect_end();

  if (group.kind == GroupKind::extract && !group.is_task) {
    Capture capture{command, group.name};
    capture.register_on_source();
    group.start = capture.position_now();
  } else {
    if (from_now) start_at_end_of_input(group);
    // Scripts register pumps and loads too, and a slot that nothing reads would keep the log for
    // ever.
    if (!command.login.database.url.empty()) Capture{command, group.name}.unregister();
  }
  command.catalog.add(group);
  command.print("EXTRACT added.");
}

void add_replicat(Command& command) {
  params::Cursor& in = command.in;
  Group group = read_new_group(command, GroupKind::replicat);
  bool from_now = false;
  in.options({{"EXTTRAIL", [&] { group.input = in.trail_name(); }},
              {"EXTFILE",
               [&] {
                 group.input = in.trail_name();
                 group.is_task = true;
               }},
              {"SPECIALRUN", [&] { group.is_task = true; }},
              begin_now(in, from_now),
              without_effect(command, "CHECKPOINTTABLE", "a table"),
              without_effect(command, "NODBCHECKPOINT"),
              without_effect(command, "INTEGRATED"),
              without_effect(command, "PARALLEL")});
  in.refuse({"EXTRBA", "EXTSEQNO"});
  if (group.is_task && group.input.text().empty()) group.input = params::task_trail(group.name);
  if (group.input.text().empty()) throw in.unexpected("EXTTRAIL and the trail to read");
  in.expect_end();
  if (from_now && !group.is_task) start_at_end_of_input(group);
  command.catalog.add(group);
  command.print("REPLICAT added.");
}

void add_local_trail(Command& command) { add_trail(command, false); }
void add_remote_trail(Command& command) { add_trail(command, true); }

void add_checkpoint_table(Command& command) {
  if (!command.in.at_end()) command.in.text("a table");
  command.in.expect_end();
  command.print("Nothing to add: a replicat creates its checkpoint table when it first starts.");
}

void delete_groups(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  const bool confirmed = command.in.accept("!");
  command.in.expect_end();
  if (has_wildcard(pattern.name) && !confirmed) {
    throw Error{{.failed = "this would delete every group that matches",
                 .remedy = "End the command with ! if that is what you want."}};
  }
  for (const GroupView& view : command.find_groups(pattern)) {
    const Group& group = view.group;
    if (view.process_id || command.supervisor.stop(group.name)) {
      command.report_failure(Error{
          {.failed = fmt::format("{} is running", group.title()), .remedy = "Stop it first."}});
      continue;
    }
    clean_database(command, group);
    command.catalog.remove(group.name);
    command.print(fmt::format("Deleted {}.", group.title()));
  }
}

}  // namespace trailspan::manager
