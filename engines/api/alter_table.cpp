#include "engines/api/alter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "common/mapping/pattern.h"
#include "common/model/column_trace.h"

namespace trailspan {
namespace {

using Need = DdlStep::Need;
using Kind = Attachment::Kind;

// Whether every value reads the same after a plain cast, on any target.
bool keeps_values(const Column& before, const Column& after) {
  if (before.native_type == after.native_type) return true;
  return (is_integer(before.type) && is_integer(after.type)) ||
         (before.type == ValueType::text && after.type == ValueType::text && !before.padded &&
          !after.padded);
}

// Whether the target would itself give old rows just the value that they have at the source.
bool fills_itself(const Column& column, const Outline::Details& details) {
  if (details.starts_otherwise || details.defaults_to_now || details.is_counter) return false;
  return !details.default_value || column.type == ValueType::boolean || is_integer(column.type) ||
         (column.type == ValueType::text && !column.padded);
}

class Planner {
 public:
  Planner(Target& target, const Dialect& dialect, const TableAlteration& change,
          const FindParent& find_parent)
      : dialect_{dialect},
        change_{change},
        present_{names_of(target.describe(change.from).columns)},
        attachments_{dialect.attachments(change.from)},
        sql_{dialect, change.to, change.after, find_parent} {}

  AlterationPlan plan() {
    for (const std::string& each : change_.after.omitted) {
      if (std::ranges::count(change_.before.omitted, each) == 0)
        sql_.steps.push_back(omission(each));
    }
    for (std::size_t old = 0; old < before_.columns.size(); ++old) {
      const auto now = std::ranges::find(trace_, old);
      if (!before_.columns[old].withheld &&
          (now == trace_.end() ||
           after_.columns[static_cast<std::size_t>(now - trace_.begin())].withheld))
        drop_column(old);
    }
    for (std::size_t now = 0; now < trace_.size(); ++now) {
      const std::optional<std::size_t> old = trace_[now];
      if (!old || (before_.columns[*old].withheld && !after_.columns[now].withheld)) {
        add_column(now);
      } else if (!after_.columns[now].withheld) {
        keep_column(*old, now);
      }
    }
    if (!change_.is_observed) follow_keys();
    if (!change_.is_observed && !change_.omits_indexes) follow_indexes();
    if (needs_new_table_) make_anew();
    return {std::move(sql_.steps), needs_new_rows_ || needs_new_table_};
  }

 private:
  [[nodiscard]] std::optional<std::string> on_target(const Column& column) const {
    const auto place = mapping::resolve({column.name}, present_);
    if (!place) return std::nullopt;
    return present_[*place];
  }

  void drop_column(std::size_t old) {
    const std::optional<std::string> name = on_target(before_.columns[old]);
    if (!name) return;
    drop_attachments([&](const Attachment& each) {
      return each.kind != Kind::referrer && std::ranges::count(each.columns, *name) > 0;
    });
    sql_.alter(TablePhase::drop, "DROP COLUMN " + quote_name(*name));
  }

  void add_column(std::size_t now) {
    const Column& column = after_.columns[now];
    if (!change_.is_observed || !on_target(column)) sql_.add_column(now);
    if (column.withheld) return;
    needs_new_rows_ = needs_new_rows_ || change_.is_observed || trace_[now] ||
                      !fills_itself(column, change_.after.details[now]);
  }

  void keep_column(std::size_t old, std::size_t now) {
    const Column& before = before_.columns[old];
    const Column& after = after_.columns[now];
    std::string name = on_target(before).value_or(before.name);
    if (before.name != after.name) {
      // Without ids, it may as well be another column in the same place.
      needs_new_rows_ = needs_new_rows_ || change_.is_observed;
      if (!change_.is_observed || on_target(before)) rename_column(name, after.name);
      name = after.name;
    }
    if (dialect_.restates_columns) return restate(old, now);
    if (before.native_type != after.native_type) retype(quote_name(name), old, now);
    if (change_.is_observed) return;

    if (before.nullable != after.nullable) {
      needs_new_table_ = needs_new_table_ || (after.nullable && !dialect_.alters_in_place);
      alter_column(name, after.nullable ? "DROP NOT NULL" : "SET NOT NULL", Need::required);
    }
    const std::string value = sql_.default_clause(change_.after, now);
    if (value != sql_.default_clause(change_.before, old))
      alter_column(name, value.empty() ? "DROP DEFAULT" : "SET" + value, Need::optional);
  }

  // Its type on the target may change by itself, as when it gets an index.
  void restate(std::size_t old, std::size_t now) {
    const auto facts = [&](const Outline& outline, std::size_t place) {
      return std::tuple{dialect_.column_type(outline, place), outline.table.columns[place].nullable,
                        outline.details[place].is_counter, sql_.default_clause(outline, place)};
    };
    const Column& before = before_.columns[old];
    const Column& after = after_.columns[now];
    needs_new_rows_ = needs_new_rows_ || !keeps_values(before, after) ||
                      (change_.is_observed && before.native_type != after.native_type);
    if (facts(change_.before, old) != facts(change_.after, now)) sql_.restate_column(now);
  }

  // Two columns may have swapped their names.
  void rename_column(std::string from, const std::string& to) {
    const auto rename = [&](TablePhase phase, const std::string& name) {
      sql_.alter(phase, fmt::format("RENAME COLUMN {} TO {}", quote_name(from), quote_name(name)));
      from = name;
    };
    if (from == to) return;
    if (mapping::resolve({to}, present_))
      rename(TablePhase::set_aside, fmt::format("trailspan_{}", sql_.steps.size()));
    rename(TablePhase::rename, to);
  }

  void retype(const std::string& name, std::size_t old, std::size_t now) {
    const bool is_plain =
        !change_.is_observed && keeps_values(before_.columns[old], after_.columns[now]);
    const std::string type = dialect_.column_type(change_.after, now);
    needs_new_rows_ = needs_new_rows_ || !is_plain;
    if (!dialect_.alters_in_place) {
      needs_new_table_ = needs_new_table_ || type != dialect_.column_type(change_.before, old);
    } else if (is_plain) {
      sql_.alter(TablePhase::add, fmt::format("ALTER COLUMN {} TYPE {}", name, type));
    } else {
      const std::string value = sql_.default_clause(change_.after, now);
      const bool has_default = !sql_.default_clause(change_.before, old).empty();
      if (has_default)
        sql_.alter(TablePhase::add, fmt::format("ALTER COLUMN {} DROP DEFAULT", name));
      sql_.alter(TablePhase::add, fmt::format("ALTER COLUMN {} TYPE {} USING NULL", name, type));
      if (has_default && !value.empty())
        sql_.alter(TablePhase::add, fmt::format("ALTER COLUMN {} SET{}", name, value),
                   Need::optional);
    }
  }

  void alter_column(const std::string& name, const std::string& change, Need need) {
    if (dialect_.alters_in_place) {
      // A key that goes in the same breath must go first.
      sql_.alter(TablePhase::index, fmt::format("ALTER COLUMN {} {}", quote_name(name), change),
                 need);
    } else {
      sql_.steps.push_back(omission(fmt::format("{} on column {}", change, name)));
    }
  }

  void follow_keys() {
    if (!continues(trace_, before_.key, after_.key)) {
      needs_new_table_ = needs_new_table_ || !dialect_.alters_in_place;
      drop_attachments([](const Attachment& each) { return each.kind == Kind::key; });
      if (!after_.key.empty()) sql_.add_key();
    }
    const auto is_same = [&](const ForeignKey& old, const ForeignKey& now) {
      return continues(trace_, old.columns, now.columns) &&
             std::tie(old.on_update, old.on_delete) == std::tie(now.on_update, now.on_delete);
    };
    compare(
        before_.foreign_keys, after_.foreign_keys, is_same,
        [&](const ForeignKey& old) { drop_attachment(Kind::foreign_key, old.columns); },
        [&](const ForeignKey& now) { sql_.add_foreign_key(now); });
  }

  void follow_indexes() {
    using Index = Outline::Index;
    const auto is_same = [&](const Index& old, const Index& now) {
      return old.is_unique == now.is_unique && continues(trace_, old.columns, now.columns);
    };
    compare(
        change_.before.indexes, change_.after.indexes, is_same,
        [&](const Index& old) {
          drop_attachment(old.is_unique ? Kind::unique : Kind::index, old.columns);
        },
        [&](const Index& now) { sql_.add_index(now); });
  }

  // There may be several alike, so each is paired once.
  template <typename Part>
  static void compare(const std::vector<Part>& before, std::vector<Part> after, auto is_same,
                      auto drop, auto add) {
    for (const Part& old : before) {
      const auto kept =
          std::ranges::find_if(after, [&](const Part& now) { return is_same(old, now); });
      kept == after.end() ? drop(old) : void(after.erase(kept));
    }
    for (const Part& now : after) add(now);
  }

  void drop_attachment(Kind kind, const ColumnList& columns) {
    bool is_first = true;
    drop_attachments([&](const Attachment& each) {
      const auto is_named = [&](std::size_t old, const std::string& name) {
        return on_target(before_.columns[old]) == name;
      };
      return each.kind == kind && std::ranges::equal(columns, each.columns, is_named) &&
             std::exchange(is_first, false);
    });
  }

  // Before any table is renamed, since the statements hold today's names.
  void drop_attachments(const std::function<bool(const Attachment&)>& is_meant) {
    std::erase_if(attachments_, [&](const Attachment& each) {
      if (!is_meant(each)) return false;
      needs_new_table_ = needs_new_table_ || each.drop.empty();
      sql_.steps.push_back({.sql = each.drop, .order = DdlStep::kMove - 1});
      return true;
    });
  }

  void make_anew() {
    for (const std::string& name : present_) {
      if (std::ranges::any_of(before_.columns,
                              [&](const Column& each) { return on_target(each) == name; }))
        continue;
      throw Error{
          {.failed = fmt::format("cannot make table {} anew, as its source's change needs",
                                 change_.from.text()),
           .cause = fmt::format("its own column {} would be lost", name),
           .remedy = "Change the table yourself, and leave it out with DDL EXCLUDE OBJNAME."}};
    }
    sql_.steps = {step_at(TablePhase::clear, "DROP TABLE " + dialect_.name(change_.to))};
    sql_.create();
    for (const Attachment& each : attachments_) {
      if (each.kind == Kind::trigger)
        sql_.steps.push_back(step_at(TablePhase::refer, each.make, Need::optional));
    }
  }

  const Dialect& dialect_;
  const TableAlteration& change_;
  const Table& before_ = change_.before.table;
  const Table& after_ = change_.after.table;
  const ColumnTrace trace_ = trace_columns(before_, after_);
  std::vector<std::string> present_;  // the target's columns
  std::vector<Attachment> attachments_;
  TableSql sql_;
  bool needs_new_rows_ = false;
  bool needs_new_table_ = false;
};

}  // namespace

AlterationPlan plan_alteration(Target& target, const Dialect& dialect, TableAlteration alteration,
                               const FindParent& find_parent) {
  if (alteration.omits_indexes) alteration.after.indexes.clear();
  return Planner{target, dialect, alteration, find_parent}.plan();
}

std::vector<DdlStep> plan_drop(const Dialect& dialect, const TableName& table) {
  std::vector<DdlStep> steps;
  if (dialect.find(table) != Occupant::relation) return steps;
  for (const Attachment& each : dialect.attachments(table)) {
    if (each.kind == Kind::referrer)
      steps.push_back({.sql = each.drop, .need = Need::if_present, .order = 1});
  }
  steps.push_back({.sql = "DROP TABLE " + dialect.name(table), .order = DdlStep::kMove - 1});
  return steps;
}

}  // namespace trailspan
