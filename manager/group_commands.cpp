// Commands that add, alter and delete groups.
#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/params/parser.h"
#include "common/process/outputs.h"
#include "common/trail/local_store.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/handlers.h"
#include "manager/positioning.h"
#include "manager/replicat_target.h"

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

void forget_checkpoint(const Command& command, const Group& replicat, const trail::Position& read) {
  const auto [owner, target] = ReplicatTarget{replicat};
  if (const std::uint64_t count = target->remove_discards(owner, {}))
    command.print(fmt::format("WARNING: {} can no longer be reapplied. The discard file stays.",
                              counted(count, "discarded change")));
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
      Capture capture{command, group.name};
      capture.unregister();
      if (const auto fence = capture.fence(); fence && fence->remove())
        command.print("Its source is no longer fenced, and takes the application's writes again.");
    } else if (const auto read = group.read_position();
               read && group.kind != GroupKind::pump && group.status.started != Timestamp{}) {
      forget_checkpoint(command, group, *read);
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

// Unless it is told just where to start, a group that is added again resumes where the last one of
// its name had got to.
void add_group(const Command& command, Group& group, const Placement& placement) {
  place(command, group, placement);
  group.is_moved = group.kind != GroupKind::extract && placement.is_exact();
  command.catalog.add(group);
  command.print(fmt::format("{} added.", type_word(group.kind)));
}

struct Alteration {
  Placement placement{};
  std::optional<trail::Name> input{};
  bool rolls_over = false;
};

void move(const Command& command, Group& group, const Alteration& alteration) {
  const Group before = group;
  if (alteration.input) {
    group.input = *alteration.input;
    group.start = {};
    group.status.checkpoint.read.reset();
  }
  place(command, group, alteration.placement);
  group.is_moved = group.is_moved || group.kind != GroupKind::extract;
  if (group.input.text() != before.input.text()) clean_database(command, before);
  command.catalog.save(group);

  const auto from = before.status.checkpoint.read;
  const auto to = group.read_position();
  if (from && to && from->trail == to->trail && to->location < from->location) {
    command.print("WARNING: the transactions from there on are passed a second time.");
  } else if (!before.status.checkpoint.csn.empty() && !alteration.input && (from != to || !from)) {
    command.print(
        "WARNING: any transactions up to there are left out. VERIFY and LOAD can make up for "
        "them.");
  }
}

void alter(const Command& command, Group group, const Alteration& alteration) {
  const bool is_replicat = group.kind == GroupKind::replicat;
  if (group.is_task || (is_replicat ? alteration.rolls_over : alteration.input.has_value())) {
    throw Error{{.failed = fmt::format("{} cannot be altered in that way", group.title()),
                 .remedy = "ETROLLOVER is for a trail's writer, and EXTTRAIL for a replicat. A "
                           "task has neither."}};
  }
  if (alteration.placement.is_given() || alteration.input) move(command, group, alteration);
  if (alteration.rolls_over) {
    process::roll_trails_over(group,
                              home::load_parameters(group.name.text(), params::role_of(group.kind)),
                              command.catalog);
    command.print("Rollover performed. Readers follow into the new file by themselves.");
  }
  command.print(fmt::format("{} altered.", type_word(group.kind)));
}

}  // namespace

void add_extract(Command& command) {
  params::Cursor& in = command.in;
  Group group = read_new_group(command, GroupKind::extract);
  Placement placement;
  do {
    in.options({{"TRANLOG"},
                {"EXTTRAILSOURCE",
                 [&] {
                   group.kind = GroupKind::pump;
                   group.input = in.trail_name();
                 }},
                {"SOURCEISTABLE", [&] { group.is_task = true; }},
                without_effect(command, "DESC", "a description"),
                without_effect(command, "INTEGRATED"),
                without_effect(command, "THREADS", "a number")});
  } while (placement.accept(in));
  in.refuse({"EXTFILESOURCE", "PARAMS", "REPORT"});
  if (group.is_task) group.kind = GroupKind::extract;
  in.expect_end();
  add_group(command, group, placement);
  // Scripts register pumps and loads too, and a slot that nothing reads would keep the log for
  // ever.
  if ((group.kind == GroupKind::pump || group.is_task) && !command.login.database.url.empty())
    Capture{command, group.name}.unregister();
}

void add_replicat(Command& command) {
  params::Cursor& in = command.in;
  Group group = read_new_group(command, GroupKind::replicat);
  Placement placement;
  do {
    in.options({{"EXTTRAIL", [&] { group.input = in.trail_name(); }},
                {"EXTFILE",
                 [&] {
                   group.input = in.trail_name();
                   group.is_task = true;
                 }},
                {"SPECIALRUN", [&] { group.is_task = true; }},
                without_effect(command, "CHECKPOINTTABLE", "a table"),
                without_effect(command, "NODBCHECKPOINT"),
                without_effect(command, "DESC", "a description"),
                without_effect(command, "INTEGRATED"),
                without_effect(command, "PARALLEL")});
  } while (placement.accept(in));
  in.refuse({"PARAMS", "REPORT"});
  if (group.is_task && group.input.text().empty()) group.input = params::task_trail(group.name);
  if (group.input.text().empty()) throw in.unexpected("EXTTRAIL and the trail to read");
  in.expect_end();
  add_group(command, group, placement);
}

void alter_groups(Command& command) {
  params::Cursor& in = command.in;
  const GroupPattern pattern = params::read_group_pattern(in);
  Alteration alteration;
  if (in.at_end()) throw in.unexpected("what to change");
  do {
    in.options({{"ETROLLOVER", [&] { alteration.rolls_over = true; }},
                {"EXTTRAIL", [&] { alteration.input = in.trail_name(); }},
                {"TRANLOG"},
                without_effect(command, "DESC", "a description"),
                without_effect(command, "INTEGRATED"),
                without_effect(command, "THREAD", "a number"),
                without_effect(command, "THREADS", "a number")});
  } while (alteration.placement.accept(in));
  in.refuse({"EXTTRAILSOURCE", "PARAMS", "REPORT"});
  in.expect_end();
  command.for_each_group(pattern, [&](const GroupView& view) {
    alter(command, command.stopped_group(view), alteration);
  });
}

void delete_groups(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  const bool confirmed = command.in.accept("!");
  command.in.expect_end();
  if (has_wildcard(pattern.name) && !confirmed) {
    throw Error{{.failed = "this would delete every group that matches",
                 .remedy = "End the command with ! if that is what you want."}};
  }
  command.for_each_group(pattern, [&](const GroupView& view) {
    const Group group = command.stopped_group(view);
    clean_database(command, group);
    trail::remove_trail(disk(), home::journal(group.name.text()));
    command.catalog.remove(group.name);
    command.print(fmt::format("Deleted {}.", group.title()));
  });
}

void clean_up_groups(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  command.in.options({{"SAVE", [&] { command.in.number("a count", params::kCounts); }}});
  command.in.expect_end();
  command.for_each_group(pattern, [&](const GroupView& view) {
    command.print(fmt::format("{} keeps no history to clean up.", view.group.title()));
  });
}

}  // namespace trailspan::manager
