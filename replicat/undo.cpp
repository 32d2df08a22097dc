#include "replicat/undo.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/base/text.h"
#include "common/home/catalog.h"
#include "common/home/home.h"
#include "common/model/csn.h"
#include "common/params/parser.h"
#include "common/process/child.h"
#include "common/process/worker.h"
#include "common/protocol/messages.h"
#include "common/trail/head.h"
#include "engines/registry.h"
#include "replicat/applier.h"
#include "undo/preview.h"
#include "undo/request.h"

namespace trailspan::replicat {
namespace {

constexpr std::uint64_t kChangesShown = 20;

// What a group's trail is taken back on.
struct Side {
  trail::Name trail{};
  mapping::Rules rules{};
  std::optional<trail::Location> limit{};
  const mapping::Rules* statements = nullptr;  // the group's own
};

// The first trail that lies in this home, and takes the tables.
Side source_side(const Group& extract, const params::Settings& settings,
                 const undo::Selection& selection) {
  const auto is_here = [&](const params::Output& output) {
    const std::optional<trail::Head> head = trail::read_head(disk(), output.trail.name);
    const auto is_that = [&](const WrittenTrail& each) {
      return each.end.trail == head->end.trail;
    };
    return head && std::ranges::any_of(extract.status.checkpoint.written, is_that);
  };
  const auto takes_all = [&](const params::Output& output) {
    return settings.outputs.size() == 1 ||
           std::ranges::any_of(output.tables.included, [&](const mapping::Rule& rule) {
             return std::ranges::all_of(
                 selection.tables.empty() ? std::vector{mapping::TablePattern::everything()}
                                          : selection.tables,
                 [&](const mapping::TablePattern& each) {
                   return rule.source.matches({each.schema.text, each.table.text});
                 });
           });
  };
  for (const params::Output& output : settings.outputs) {
    if (!is_here(output) || !takes_all(output)) continue;
    const auto all = mapping::TablePattern::everything();
    return {output.trail.name,
            {.included = {{.source = all, .target = all, .compares = true}}},
            {},
            &output.tables};
  }
  throw Error{{.failed = fmt::format("this home has no trail of {} with all of these tables",
                                     extract.title()),
               .remedy = "UNDO needs one EXTTRAIL that holds them. Of several, TABLE picks one."}};
}

Side target_side(const Group& replicat, const params::Settings& settings) {
  const std::optional<trail::Position> applied = replicat.status.checkpoint.read;
  if (!applied)
    throw Error{{.failed = fmt::format("{} has applied nothing since it was added or moved",
                                       replicat.title())}};
  Side side{replicat.input, settings.tables, applied->location, &settings.tables};
  for (mapping::Rule& rule : side.rules.included) {
    rule.compares = true;
    rule.handles_collisions = rule.inserts_missing_updates = false;
  }
  return side;
}

// What a statement has left out or computed cannot be worked out backwards.
void require_plain(const mapping::Rules& statements, const undo::Summary& summary, bool is_source) {
  for (const auto& [name, operations] : summary.tables()) {
    for (mapping::Rule rule : statements.included) {
      rule.tokens.clear();
      const bool renames_it = is_source && rule.has_target() && rule.target.matches(name);
      if (!renames_it && (rule.is_plain() || !rule.source.matches(name))) continue;
      throw rule.error(
          {.failed = fmt::format("cannot undo changes of {}", name.text()),
           .cause = "this statement filters or changes them",
           .remedy = is_source ? "Leave the table out, or capture it whole into another trail."
                               : "Leave the table out, or undo on the source."});
    }
  }
}

std::vector<home::Restoration> restorations_of(const undo::Summary& summary) {
  std::vector<home::Restoration> found;
  for (const auto& [name, operations] : summary.tables()) {
    if (!operations.has_key && operations.inserts > 0)
      found.push_back({name.text(), summary.first().csn, summary.last().csn});
  }
  return found;
}

// Anything else that is undone twice no longer finds the rows as it expects them.
void require_first_time(const undo::Summary& summary,
                        const std::vector<home::Restoration>& earlier) {
  for (const home::Restoration& wanted : restorations_of(summary)) {
    for (const home::Restoration& done : earlier) {
      if (done.table != wanted.table || is_later_csn(done.first_csn, wanted.last_csn) ||
          is_later_csn(wanted.first_csn, done.last_csn))
        continue;
      throw Error{{.failed = fmt::format("deleted rows of {} could come back twice", wanted.table),
                   .cause = fmt::format("it has no key, and CSN {} to {} has been undone before",
                                        done.first_csn, done.last_csn),
                   .remedy = "Choose a range or tables without them."}};
    }
  }
}

class Undoer final : public RecordSink {
 public:
  Undoer(const mapping::Rules& rules, Target& target)
      : target_{target}, router_{rules, target, statistics_} {}

  void run(undo::Reversal& reversal) {
    std::vector<TableName> tables;
    for (const auto& [source, operations] : reversal.summary().tables()) {
      for (const MappedTable& each : router_.targets(source)) tables.push_back(each.target);
    }
    auto orphans = target_.count_orphans(tables);
    try {
      reversal.write_to(*this);
      applier_.flush();
    } catch (const Rejected& rejected) {
      Explanation explanation = rejected.explanation();
      explanation.remedy =
          "Undo the later work first, or choose a range or tables without this row.";
      throw Error{std::move(explanation)};
    }
    for (const auto& [key, count] : target_.count_orphans(tables)) {
      if (count <= orphans[key]) continue;
      throw Error{{.failed = fmt::format("{} would be broken", key),
                   .cause = fmt::format("{} would be left with no parent",
                                        counted(count - orphans[key], "row")),
                   .remedy = "Undo the work that depends on these rows too."}};
    }
  }

  void write(const Record& record) override {
    if (const auto* begin = std::get_if<Begin>(&record)) applier_.begin(*begin, {});
    if (const auto* change = std::get_if<Change>(&record)) applier_.take(*change);
  }

 private:
  Target& target_;
  process::Statistics statistics_;
  Router router_;
  Applier applier_{target_, router_, statistics_, Method::net_change};
};

void run_undo(undo::Request request, const Print& print) {
  home::Catalog catalog;
  const Group group = catalog.find(request.group).value();
  const bool is_source = group.kind == GroupKind::extract;
  const params::Settings settings =
      home::load_parameters(group.name.text(), params::role_of(group.kind));
  process::set_environment(settings);
  const DatabaseAddress database = home::locate_database(settings.login);
  std::unique_ptr<Target> target;
  std::optional<undo::Reversal> reversal;
  try {
    const Side side =
        is_source ? source_side(group, settings, request.selection) : target_side(group, settings);
    request.selection.rules = side.rules;
    request.selection.limit = side.limit;
    const undo::Summary& summary =
        reversal.emplace(trail::FileSet{disk(), side.trail}, request.selection).summary();
    if (summary.transactions() == 0) {
      throw Error{{.failed = "there is nothing to undo",
                   .cause = fmt::format("the range holds no change of these tables that {} has {}",
                                        group.title(), is_source ? "captured" : "applied"),
                   .remedy = "Look for the transactions with logdump."}};
    }
    require_plain(*side.statements, summary, is_source);
    require_first_time(summary, catalog.restorations(group.name));
    print(fmt::format("{} to take back on {}:", counted(summary.transactions(), "transaction"),
                      database.text()));
    for (const std::string& line : summary.lines()) print("  " + line);
    if (!request.applies) {
      for (const std::string& line : preview(*reversal, kChangesShown)) print("    " + line);
      print(
          "Nothing was changed. Add APPLY to do it; that stops if later work has touched these "
          "values.");
      return;
    }
    target = engine_for(database).open_target(database);
    if (target->publisher() != nullptr) {
      throw Error{
          {.failed = fmt::format("{} has no rows to take changes back from", database.text()),
           .remedy = "Use UNDO EXTRACT, whose changes reach it like any others."}};
    }
    target->set_tag(is_source ? "" : settings.tag);
    Undoer{side.rules, *target}.run(*reversal);
  } catch (Error& error) {
    error.add_context("nothing was changed");
    throw;
  }
  target->commit_set_up();
  const undo::Summary& summary = reversal->summary();
  for (const home::Restoration& each : restorations_of(summary)) catalog.save(group.name, each);
  log::info(log::Event::undo, fmt::format("Took back CSN {} to {} on {}.", summary.first().csn,
                                          summary.last().csn, database.text()));
  print(fmt::format("Undone: {}. {}", counted(summary.changes(), "change"),
                    is_source ? "They reach the targets like any others."
                              : "The target now differs from its source."));
}

}  // namespace

int serve_undo(const Arguments& arguments) {
  stop_on_signals();
  home::enter(home::locate(arguments));
  log::open({.component = "Undo", .event_log = home::event_log()});
  net::Channel manager = process::channel_to_parent("the manager");
  try {
    const net::Message request = manager.receive();
    run_undo(undo::Request::decode(protocol::payload_of(request)), [&](const std::string& line) {
      protocol::send(manager, protocol::Kind::output_line, line);
    });
    protocol::send(manager, protocol::Kind::done);
    return 0;
  } catch (const std::exception& failure) {
    protocol::send_failure(manager, Error{{.failed = failure.what()}});
    return 1;
  }
}

}  // namespace trailspan::replicat
