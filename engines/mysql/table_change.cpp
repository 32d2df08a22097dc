#include "engines/mysql/table_change.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/model/column_trace.h"
#include "engines/mysql/scratch.h"

namespace trailspan::mysql {
namespace {

using Part = Definition::Part;
using Need = DdlStep::Need;

enum class Phase : std::uint8_t { unrefer = 1, unindex, columns, index, refer };

DdlPlace place_of(const Outline& outline) {
  return {.name = outline.table.name, .outline = outline.encode()};
}

class Differ {
 public:
  Differ(const Definition& before, const Definition& after, const Alteration& alteration)
      : before_{before}, after_{after}, trace_(after.fields.size()) {
    for (std::size_t old = 0; old < before.fields.size(); ++old) {
      std::string name = before.table().columns[old].name;
      const auto changed = std::ranges::find_if(alteration.columns, [&](const auto& each) {
        return equal_ignoring_case(each.first, name);
      });
      if (changed != alteration.columns.end()) name = changed->second;
      if (const std::size_t now = after.place_of(name); now < trace_.size()) trace_[now] = old;
    }
  }

  // The ids last only for this one change.
  DdlObject describe() {
    Outline before = before_.outline;
    Outline after = after_.outline;
    std::uint32_t last = 0;
    for (Column& column : before.table.columns) column.id = ++last;
    for (std::size_t i = 0; i < trace_.size(); ++i)
      after.table.columns[i].id = trace_[i] ? before.table.columns[*trace_[i]].id : ++last;
    change_columns();
    change_parts();
    if (!clauses_.empty()) add(Phase::columns, join(clauses_, ", "));
    if (before_.partitioning != after_.partitioning)
      add(Phase::index, after_.partitioning.empty() ? "REMOVE PARTITIONING" : after_.partitioning);
    return {.type = std::string{kTableType},
            .before = place_of(before),
            .after = place_of(after),
            .steps = std::move(steps_)};
  }

  // Whether the same change on a copy could leave other values.
  [[nodiscard]] bool rewrites(bool was_strict) const {
    for (std::size_t now = 0; now < trace_.size(); ++now) {
      const Definition::Field& field = after_.fields[now];
      const bool is_counter = after_.outline.details[now].is_counter;
      const std::optional<std::size_t> old = trace_[now];
      if (after_.table().columns[now].withheld) continue;
      // A name that now means another column looks the same to a copy that follows no DDL.
      if (old ? (is_counter && !before_.outline.details[*old].is_counter) ||
                    converts(*old, now, was_strict)
              : is_counter || field.computes_default ||
                    before_.place_of(after_.table().columns[now].name) < before_.fields.size())
        return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool converts(std::size_t old, std::size_t now, bool was_strict) const {
    const Type& before = before_.fields[old].type;
    const Type& after = after_.fields[now].type;
    const bool has_zone =
        before.kind == Type::Kind::timestamp || after.kind == Type::Kind::timestamp;
    if (after_.fields[now].is_generated) return before_.fields[old].sql != after_.fields[now].sql;
    if (before_.table().columns[old].nullable && !after_.table().columns[now].nullable &&
        (has_zone || !was_strict))
      return true;
    if (before.declared == after.declared) return false;
    const bool keeps_labels =
        before.kind == after.kind &&
        std::ranges::mismatch(before.labels, after.labels).in1 == before.labels.end();
    return !was_strict || has_zone || (!after.labels.empty() && !keeps_labels);
  }

  void change_columns() {
    const auto old_name = [&](std::size_t old) {
      return quote_name(before_.table().columns[old].name);
    };
    for (std::size_t old = 0; old < before_.fields.size(); ++old) {
      if (std::ranges::count(trace_, old) == 0) clauses_.push_back("DROP COLUMN " + old_name(old));
    }
    ColumnList kept;
    for (const std::optional<std::size_t>& old : trace_) {
      if (old) kept.push_back(*old);
    }
    const bool is_reordered = !std::ranges::is_sorted(kept);
    for (std::size_t now = 0; now < trace_.size(); ++now) {
      const Definition::Field& field = after_.fields[now];
      const std::string place =
          now == 0 ? " FIRST" : " AFTER " + quote_name(after_.table().columns[now - 1].name);
      if (const std::optional<std::size_t> old = trace_[now]; !old) {
        clauses_.push_back(fmt::format("ADD COLUMN {}{}", field.sql, place));
      } else if (is_reordered || field.sql != before_.fields[*old].sql ||
                 field.type.declared != before_.fields[*old].type.declared) {
        clauses_.push_back(fmt::format("CHANGE COLUMN {} {}{}", old_name(*old), field.sql,
                                       is_reordered ? place : ""));
      }
    }
    if (before_.options != after_.options) clauses_.push_back(after_.options);
  }

  // An index follows its columns' names by itself.
  [[nodiscard]] bool is_same(const Part& old, const Part& now) const {
    if (old.kind != now.kind || old.name != now.name ||
        !continues(trace_, old.columns, now.columns))
      return false;
    return old.sql == now.sql || std::ranges::any_of(now.columns, [&](std::size_t i) {
             return before_.table().columns[trace_[i].value()].name !=
                    after_.table().columns[i].name;
           });
  }

  void change_parts() {
    for (const Part& old : before_.parts) {
      if (std::ranges::none_of(after_.parts, [&](const Part& now) { return is_same(old, now); }))
        change(old, DdlAction::drop, old.drop_clause());
    }
    for (const Part& now : after_.parts) {
      if (std::ranges::none_of(before_.parts, [&](const Part& old) { return is_same(old, now); }))
        change(now, DdlAction::create, "ADD " + now.sql);
    }
  }

  void change(const Part& part, DdlAction action, std::string clause) {
    const bool drops = action == DdlAction::drop;
    if (part.kind == Part::Kind::key || part.kind == Part::Kind::other) {
      clauses_.push_back(std::move(clause));
      return;
    }
    const bool is_index = part.kind == Part::Kind::unique || part.kind == Part::Kind::index;
    DdlStep& step = is_index ? add(drops ? Phase::unindex : Phase::index, clause)
                             : add(drops ? Phase::unrefer : Phase::refer, clause);
    step.need = Need::if_present;
    if (!is_index) return;
    step.type = kIndexType;
    step.name = part.name;
    step.action = action;
  }

  DdlStep& add(Phase phase, const std::string& clause) {
    const TableName& name = after_.table().name;
    return steps_.emplace_back(DdlStep{
        .sql = redirect_references(fmt::format("ALTER TABLE {} {}", quote_table(name), clause),
                                   name.schema, name.schema),
        .order = DdlStep::kMove + static_cast<std::uint64_t>(phase),
        .what = clause});
  }

  const Definition& before_;
  const Definition& after_;
  ColumnTrace trace_;
  std::vector<std::string> clauses_;  // of the one statement that must be done as a whole
  std::vector<DdlStep> steps_;
};

}  // namespace

std::string create_statement(const TableName& name, std::string_view body) {
  return redirect_references(fmt::format("CREATE TABLE {} {}", quote_table(name), body),
                             name.schema, name.schema);
}

DdlObject created(const Definition& table, std::string_view body) {
  return {.type = std::string{kTableType},
          .after = place_of(table.outline),
          .steps = {{create_statement(table.table().name, body)}}};
}

DdlObject dropped(const Definition& table) {
  return {.type = std::string{kTableType},
          .before = place_of(table.outline),
          .steps = {{.sql = "DROP TABLE " + quote_table(table.table().name),
                     .need = Need::if_present,
                     .order = DdlStep::kMove - 1}}};
}

DdlObject renamed(const Definition& before, const Definition& after, std::string_view body) {
  return {.type = std::string{kTableType},
          .before = place_of(before.outline),
          .after = place_of(after.outline),
          .creation = created(after, body).steps};
}

DdlObject altered(const Definition& before, const Definition& after, const Alteration& alteration,
                  bool was_strict) {
  Differ differ{before, after, alteration};
  DdlObject object = differ.describe();
  object.is_rewritten = alteration.changes_rows || differ.rewrites(was_strict);
  return object;
}

}  // namespace trailspan::mysql
