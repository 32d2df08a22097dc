#include "tools/trailspan/preflight.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "common/mapping/selector.h"
#include "engines/api/matching.h"
#include "tools/trailspan/two_way_limits.h"

namespace trailspan::tool {
namespace {

// A user who may not write to it may not be able to tell.
bool is_fed(const Database& database) {
  try {
    return !database.engine->open_target(database.address)->checkpoints().empty();
  } catch (const Error&) {
    return false;
  }
}

class Preflight {
 public:
  Preflight(const Operands& operands, const Intent& intent)
      : operands_{operands}, source_{operands.source}, target_{operands.target}, intent_{intent} {}

  Plan run() {
    plan_.request = {source_.address, target_.address, intent_.captured};
    if (is_two_way_) attempt([&] { check_engines(); });
    if (!plan_.problems.empty()) return plan_;
    attempt([&] { check_source(); });
    attempt([&] { check_target(); });
    if (!snapshot_) return plan_;

    check_names();
    for (const ListedTable& each : snapshot_->tables()) attempt([&] { check_maps(each.table); });
    plan_.tables = sources_.size();
    if (is_two_way_) attempt([&] { check_way_back(); });
    if (reaches_target_ && !plan_.request.missing.empty())
      attempt([&] { plan_.schema = source_.engine->plan_schema_copy(plan_.request); });
    return plan_;
  }

 private:
  void note(const Error& problem) {
    if (std::ranges::count(plan_.problems, problem.what()) == 0)
      plan_.problems.emplace_back(problem.what());
  }

  template <typename Check>
  void attempt(Check check) {
    try {
      check();
    } catch (const Error& problem) {
      note(problem);
    }
  }

  void check_engines() {
    for (const Database* each : {&source_, &target_}) each->engine->check(intent_.captured);
    if (operands_.is_one_engine()) return;
    throw Error{{.failed = "--two-way needs the same engine at both sites",
                 .remedy = "Set up a pipeline each way, with RESOLVECONFLICT in the MAPs."}};
  }

  void check_way_back() {
    plan_.limits = describe_two_way_limits(*snapshot_);
    if (const std::string_view own = source_.engine->two_way_limit; !own.empty())
      plan_.limits.emplace_back(own);
    if (!intent_.is_new || !connection_) return;
    mapping::Rules captured = intent_.captured;
    captured.two_way_site = 2;
    for (const Error& problem :
         target_.engine->open_setup(target_.address)->find_obstacles(captured))
      note(problem);
    const auto theirs =
        target_.engine->open_snapshot(target_.address, intent_.captured, Snapshot::Anchor::none);
    for (const ListedTable& each : theirs->tables()) {
      if (sources_.contains(each.table.name.text())) continue;
      note(Error{{.failed = fmt::format("only the second site has {}", each.table.name.text()),
                  .remedy = "Create it at the first, or leave it out with --tables."}});
    }
  }

  // The extract is to take what replicats write to the source, as a copy must.
  void check_loop(const TableName& name) {
    if (!intent_.is_new || is_two_way_ || !source_is_fed_ || target_.engine->only_receives) return;
    const auto logged =
        target_.engine->open_setup(target_.address)->logging(mapping::TablePattern::exactly(name));
    if (logged.empty() || !logged.begin()->second) return;
    throw Error{{.failed = "this pipeline could form a loop",
                 .cause = "a replicat writes to the source, and the target's tables are logged",
                 .remedy = "For two sites, use --two-way or set both ways up by hand. Otherwise "
                           "remove the other pipeline, or have this one create its tables."}};
  }

  void check_source() {
    const auto setup = source_.engine->open_setup(source_.address);
    identity_ = setup->identity();
    plan_.schema_version = setup->schema_version();
    if (intent_.is_new) {
      for (const Error& problem : setup->find_obstacles(intent_.captured)) note(problem);
    }
    snapshot_ =
        source_.engine->open_snapshot(source_.address, intent_.captured, Snapshot::Anchor::none);
  }

  void check_target() {
    if (target_.is_missing_file() && intent_.is_new) {
      const Path folder = Path{target_.address.after_scheme()}.parent_path();
      if (access(folder.c_str(), W_OK) != 0)
        throw file_error("create a database in", folder, errno);
    } else {
      if (!target_.engine->only_receives &&
          target_.engine->open_setup(target_.address)->identity() == identity_) {
        throw Error{
            {.failed = "the source and the target are one database", .remedy = "Name two."}};
      }
      connection_ = target_.engine->open_target(target_.address);
      if (intent_.is_new) connection_->advance_sequences();
      source_is_fed_ = intent_.is_new && snapshot_ && is_fed(source_);
    }
    reaches_target_ = true;
  }

  void check_names() {
    for (const mapping::Rule& rule : intent_.captured.included) {
      const auto is_meant = [&](const ListedTable& each) {
        return rule.source.matches(each.table.name);
      };
      if (!intent_.is_new || std::ranges::any_of(snapshot_->tables(), is_meant)) continue;
      note(Error{{.failed = fmt::format("{} has no table that matches {}", source_.address.text(),
                                        rule.source.spelling()),
                  .remedy = "Check the database's name, and --tables."}});
    }
  }

  void check_maps(const Table& source) {
    const mapping::Selection selection{intent_.captured, source};
    for (const mapping::Rule* rule : intent_.mapped.matching(selection.table.name))
      attempt([&] { check_table(selection, *rule); });
  }

  void check_table(const mapping::Selection& selection, const mapping::Rule& rule) {
    const Table& table = selection.table;
    if (!reaches_target_) return;
    const auto found =
        connection_ ? find_table(*connection_, rule.target_for(table.name)) : std::nullopt;
    const TableName name = found.value_or(rule.new_target_for(table.name));
    // Another engine may not tell names apart by their letter case.
    const auto [first, is_first] = sources_.try_emplace(
        operands_.is_one_engine() ? name.text() : to_lower(name.text()), table.name);
    if (!is_first && (first->second == table.name || !intent_.is_new)) return;
    if (!is_first) {
      throw Error{{.failed = fmt::format("both {} and {} would become {}", first->second.text(),
                                         table.name.text(), name.text()),
                   .remedy = "Choose one of them with --tables."}};
    }
    if (const auto obstacle = connection_ ? connection_->find_obstacle(name) : std::nullopt)
      throw Error{*obstacle};
    if (!found && selection.rule.redefines()) {
      throw Error{{.failed = fmt::format("the target has no table {}", name.text()),
                   .cause = "its TABLE changes the source's definition, so that cannot be copied",
                   .remedy = "Create it yourself."}};
    }
    found ? check_existing(table, rule, name) : plan_creation(table, name);
  }

  void check_existing(const Table& table, const mapping::Rule& rule, const TableName& name) {
    check_loop(name);
    attempt([&] {
      const TargetTable target = connection_->describe(name);
      match_columns(mapping::Mapper{rule, table, writable_columns(target)}.output(), name, target);
    });
    if (!intent_.is_new || intent_.may_overwrite || !connection_->holds_rows(name)) return;
    throw Error{
        {.failed = fmt::format("the target's table {} already holds rows", name.text()),
         .remedy = "Empty it, leave it out with --tables, or have it overwritten with --replace."}};
  }

  void plan_creation(const Table& table, const TableName& name) {
    // One engine may have kinds that do not run each other's DDL.
    const bool is_alike =
        connection_ ? connection_->dialect().engine == table.engine : operands_.is_one_engine();
    const std::string& schema = table.name.schema;
    if (is_alike && name == TableName{schema == source_.schema() ? target_.schema() : schema,
                                      table.name.name}) {
      plan_.request.missing.push_back(table.name);
      return;
    }
    const NewTable& created =
        plan_.new_tables.emplace_back(NewTable{name, snapshot_->outline(table)});
    if (!operands_.is_one_engine()) created.outline.require_portable();
  }

  const Operands& operands_;
  const Database& source_;
  const Database& target_;
  const Intent& intent_;
  const bool is_two_way_ = intent_.captured.two_way_site != 0;
  Plan plan_;

  std::string identity_;
  std::unique_ptr<Snapshot> snapshot_;
  std::unique_ptr<Target> connection_;  // null for a file that is yet to be made
  bool reaches_target_ = false;
  bool source_is_fed_ = false;
  std::map<std::string, TableName> sources_;  // by their targets' names
};

}  // namespace

Plan preflight(const Operands& operands, const Intent& intent) {
  return Preflight{operands, intent}.run();
}

}  // namespace trailspan::tool
