#include "tools/trailspan/preflight.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "common/mapping/selector.h"
#include "engines/api/matching.h"

namespace trailspan::tool {
namespace {

class Preflight {
 public:
  Preflight(const Operands& operands, const Intent& intent)
      : operands_{operands}, source_{operands.source}, target_{operands.target}, intent_{intent} {}

  Plan run() {
    plan_.request = {source_.address, target_.address, intent_.captured};
    attempt([&] { check_source(); });
    attempt([&] { check_target(); });
    if (!snapshot_) return plan_;

    check_names();
    for (const ListedTable& each : snapshot_->tables()) attempt([&] { check_maps(each.table); });
    plan_.tables = sources_.size();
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
      if (target_.engine->open_setup(target_.address)->identity() == identity_) {
        throw Error{
            {.failed = "the source and the target are one database", .remedy = "Name two."}};
      }
      connection_ = target_.engine->open_target(target_.address);
      if (intent_.is_new) connection_->advance_sequences();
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
    if (operands_.is_one_engine() && name == table.name) {
      plan_.request.missing.push_back(name);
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
  Plan plan_;

  std::string identity_;
  std::unique_ptr<Snapshot> snapshot_;
  std::unique_ptr<Target> connection_;  // null for a file that is yet to be made
  bool reaches_target_ = false;
  std::map<std::string, TableName> sources_;  // by their targets' names
};

}  // namespace

Plan preflight(const Operands& operands, const Intent& intent) {
  return Preflight{operands, intent}.run();
}

}  // namespace trailspan::tool
