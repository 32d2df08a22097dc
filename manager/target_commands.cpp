// Commands for what replicats keep on a target: checkpoints and discarded changes.
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "engines/registry.h"
#include "manager/handlers.h"
#include "manager/listing.h"
#include "manager/replicat_target.h"

namespace trailspan::manager {
namespace {

// Whatever it is called, there is one.
void skip_table_name(params::Cursor& in) {
  if (!in.at_end() && !is(in.peek(), "!")) in.text("a table");
}

constexpr std::uint64_t kMostDiscardsListed = 100;

Group read_replicat(Command& command) {
  command.in.accept("REPLICAT");
  return command
      .fresh_views({.extracts = false, .name = params::read_group_name(command.in).text()})
      .front()
      .group;
}

std::unique_ptr<Target> logged_in_target(const Command& command) {
  const DatabaseAddress& database = command.logged_in_database();
  return engine_for(database).open_target(database);
}

}  // namespace

void add_checkpoint_table(Command& command) {
  skip_table_name(command.in);
  command.in.expect_end();
  command.print("Nothing to add: a replicat creates its checkpoint table when it first starts.");
}

void info_checkpoint_table(Command& command) {
  skip_table_name(command.in);
  command.in.expect_end();
  Listing listing{command, "checkpoints"};
  for (const StoredCheckpoint& each : logged_in_target(command)->checkpoints()) {
    listing.add({fmt::format("{:<10}Seqno {}, RBA {}{}", each.group, each.location.file,
                             each.location.offset, each.csn.empty() ? "" : ", CSN " + each.csn)},
                {{"group", each.group},
                 {"seqno", each.location.file},
                 {"rba", each.location.offset},
                 {"csn", each.csn}});
  }
  listing.finish("This database holds no checkpoint.");
}

void delete_checkpoint_table(Command& command) {
  skip_table_name(command.in);
  const bool confirmed = command.in.accept("!");
  command.in.expect_end();
  const auto target = logged_in_target(command);
  const std::vector<StoredCheckpoint> checkpoints = target->checkpoints();
  for (const Group& group : command.catalog.groups()) {
    const auto read = group.read_position();
    const auto is_its = [&](const StoredCheckpoint& each) {
      return read && each.group == group.name.text() && each.trail == read->trail;
    };
    if (std::ranges::none_of(checkpoints, is_its)) continue;
    throw Error{{.failed = fmt::format("{} keeps its checkpoint there", group.title()),
                 .remedy = "Delete the group, which removes its checkpoint."}};
  }
  if (!checkpoints.empty() && !confirmed) {
    throw Error{{.failed = fmt::format("it holds {}, which other homes may still need",
                                       counted(checkpoints.size(), "checkpoint")),
                 .remedy = "See INFO CHECKPOINTTABLE, and end the command with ! if none does."}};
  }
  for (const StoredCheckpoint& each : checkpoints)
    target->forget_checkpoint(each.group, each.trail);
  command.print(fmt::format("Deleted {}.", counted(checkpoints.size(), "checkpoint")));
}

void info_discards(Command& command) {
  const auto [owner, target] = ReplicatTarget{read_replicat(command)};
  command.in.expect_end();
  Listing listing{command, "discards"};
  std::uint64_t count = 0;
  for_each_discard(*target, owner, [&](const StoredDiscard& each) {
    if (++count > kMostDiscardsListed) return;
    listing.add({fmt::format("{}, CSN {}: {}", each.source, each.csn, each.error)},
                {{"table", each.source}, {"csn", each.csn}, {"error", each.error}});
  });
  listing.add_text(fmt::format("{} can be reapplied.", counted(count, "discarded change")));
  listing.finish({}, {{"count", count}});
}

void delete_discards(Command& command) {
  const auto [owner, target] = ReplicatTarget{read_replicat(command)};
  command.in.expect_end();
  const std::uint64_t count = target->remove_discards(owner, {});
  target->commit_set_up();
  command.print(
      fmt::format("Deleted {}. The discard file stays.", counted(count, "discarded change")));
}

}  // namespace trailspan::manager
