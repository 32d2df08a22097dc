#include "engines/sqlite/schema_diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/sql_words.h"
#include "common/model/column_trace.h"
#include "common/model/dynamic.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/outline.h"
#include "engines/sqlite/table_diff.h"

namespace trailspan::sqlite {
namespace {

using Need = DdlStep::Need;

// Views and triggers go first and come last, since ALTER TABLE checks that they all still work.
enum Order : std::uint8_t {
  kDropTrigger = 1,
  kDropView,
  kDropIndex,
  kDropTable,
  kRenameColumn = DdlStep::kMove + 1,
  kAlterTable,
  kMakeTable,
  kMakeIndex,
  kMakeView,
  kMakeTrigger
};

class Schema {
 public:
  explicit Schema(const std::vector<SchemaObject>& objects) {
    for (const SchemaObject& each : objects) {
      by_name_[{each.type, to_lower(each.name)}] = &each;
      if (each.type == kIndexType || each.type == "TRIGGER")
        by_table_[to_lower(each.table)].push_back(&each);
    }
  }

  // Empty if there is none.
  [[nodiscard]] std::string sql(std::string_view type, const std::string& name) const {
    const auto found = by_name_.find({std::string{type}, to_lower(name)});
    return found != by_name_.end() ? found->second->sql : "";
  }
  // Indexes and triggers.
  [[nodiscard]] std::vector<const SchemaObject*> attached_to(const std::string& table) const {
    const auto found = by_table_.find(to_lower(table));
    return found != by_table_.end() ? found->second : std::vector<const SchemaObject*>{};
  }

 private:
  std::map<std::pair<std::string, std::string>, const SchemaObject*> by_name_;
  std::map<std::string, std::vector<const SchemaObject*>> by_table_;
};

const std::string& name_of(const Layout* layout) { return layout->table.name.name; }

DdlStep make(const SchemaObject& part) {
  return {part.sql,
          Need::if_present,
          part.type == kIndexType ? kMakeIndex : kMakeTrigger,
          to_lower(part.type) + " " + part.name,
          part.type,
          part.name,
          DdlAction::create};
}

DdlStep unmake(const SchemaObject& part) {
  DdlStep step = make(part);
  step.sql = fmt::format("DROP {} IF EXISTS {}", part.type, quote_name(part.name));
  step.order = part.type == kIndexType ? kDropIndex : kDropTrigger;
  step.action = DdlAction::drop;
  return step;
}

// What stands between the commas of a CREATE TABLE. The columns come first.
std::vector<std::string> clauses_of(const std::string& sql) {
  std::vector<std::string> clauses;
  int depth = 0;
  for (const SqlWord& word : split_sql(sql, SqlQuotes::brackets)) {
    if (word.text == "(") ++depth;
    if (word.text == ")") --depth;
    if (word.text == ")" && depth == 0) break;
    if (depth == 1 && (word.text == "(" || word.text == ",")) {
      clauses.emplace_back();
    } else if (depth > 0) {
      clauses.back() += word.text;
    }
  }
  for (std::string& clause : clauses) clause = std::string{trim(clause)};
  return clauses;
}

// The new name keeps the quotes, or the lack of them, that the source has given it.
std::vector<DdlStep> guess_alters(const Table& before, const Table& after, const std::string& sql) {
  const ColumnTrace trace = trace_columns(before, after);
  const std::vector<std::string> clauses = clauses_of(sql);
  std::vector<DdlStep> steps;
  const auto alter = [&](Order order, const std::string& words) {
    steps.push_back({.sql = fmt::format("ALTER TABLE {} {}", quote_name(after.name.name), words),
                     .order = order});
  };
  for (std::size_t now = 0; now < trace.size(); ++now) {
    const std::optional<std::size_t> old = trace[now];
    if (!old || before.columns[*old].name == after.columns[now].name) continue;
    const std::vector<SqlWord> words = split_sql(clauses.at(now), SqlQuotes::brackets);
    const std::string& name = after.columns[now].name;
    alter(kRenameColumn,
          fmt::format("RENAME COLUMN {} TO {}", quote_name(before.columns[*old].name),
                      words.front().text == name ? name : quote_name(name)));
  }
  for (std::size_t now = 0; now < trace.size(); ++now) {
    if (!trace[now]) alter(kAlterTable, "ADD COLUMN " + clauses.at(now));
  }
  for (std::size_t old = 0; old < before.columns.size(); ++old) {
    if (std::ranges::count(trace, old) == 0)
      alter(kAlterTable, "DROP COLUMN " + quote_name(before.columns[old].name));
  }
  return steps;
}

class SchemaDiff {
 public:
  SchemaDiff(const std::vector<SchemaObject>& before, const std::vector<SchemaObject>& after,
             const Pages& pages)
      : before_{before}, after_{after}, pages_{pages} {}

  // Altering one table may change the text of another, so all are tried before any is judged.
  void try_alters(std::span<const TablePair> tables) {
    std::vector<const TablePair*> changed;
    for (const TablePair& pair : tables) {
      if (pair.before == nullptr || pair.after == nullptr ||
          before_.sql(kTableType, name_of(pair.before)) ==
              after_.sql(kTableType, name_of(pair.after)))
        continue;
      changed.push_back(&pair);
      run_with_stubs(trial_, before_.sql(kTableType, name_of(pair.before)));
      for (const SchemaObject* part : before_.attached_to(name_of(pair.before))) {
        if (part->type == kIndexType && !after_.sql(kIndexType, part->name).empty())
          run_with_stubs(trial_, part->sql);
      }
    }
    for (const TablePair* pair : changed) {
      const std::string& name = name_of(pair->after);
      attempt(fmt::format("ALTER TABLE {} RENAME TO {}", quote_name(name_of(pair->before)),
                          quote_name(name)));
      for (DdlStep& step :
           guess_alters(pair->before->table, pair->after->table, after_.sql(kTableType, name))) {
        if (attempt(step.sql)) alters_[name].push_back(std::move(step));
      }
    }
    for (const TablePair* pair : changed) {
      const std::string& name = name_of(pair->after);
      if (tried(name) != after_.sql(kTableType, name) || !can_add_to_rows(*pair))
        change.rebuilt.insert(name);
    }
  }

  void add_table(const TablePair& pair) {
    DdlObject object{std::string{kTableType}};
    if (pair.before != nullptr) object.before = {pair.before->table.name};
    if (pair.after == nullptr) {
      ENSURE(pair.before != nullptr);
      object.steps = {
          {.sql = "DROP TABLE IF EXISTS " + quote_name(name_of(pair.before)), .order = kDropTable}};
      change.before_rows.push_back(std::move(object));
      return;
    }
    const std::string& name = name_of(pair.after);
    object.after = {pair.after->table.name};
    object.creation = creation(kTableType, name, kMakeTable);
    if (pair.before != nullptr && !change.rebuilt.contains(name)) {
      add_alteration(pair, std::move(object));
      return;
    }
    if (pair.before != nullptr) {
      object.before.value().outline = outline(before_, *pair.before, 0).encode();
      // Other tables' foreign keys follow a renamed column.
      std::ranges::copy_if(alters_[name], std::back_inserter(object.steps),
                           [](const DdlStep& step) { return step.order == kRenameColumn; });
      object.steps.push_back({.sql = "DROP TABLE " + quote_name(name), .order = kAlterTable});
      for (const SchemaObject* part : before_.attached_to(name_of(pair.before)))
        object.steps.push_back(unmake(*part));
    }
    std::ranges::copy(object.creation, std::back_inserter(object.steps));
    object.after->outline = outline(after_, *pair.after, pair.root).encode();
    change.before_rows.push_back(std::move(object));
  }

  // A view, or a virtual table.
  void add_other(const SchemaObject& known) {
    const std::string old_sql = before_.sql(known.type, known.name);
    const std::string new_sql = after_.sql(known.type, known.name);
    DdlObject object{known.type};
    const DdlPlace place{{std::string{kSchema}, known.name}};
    if (!old_sql.empty()) object.before = place;
    if (!new_sql.empty()) object.after = place;
    if (old_sql == new_sql) {
      follow_parts(known.name, known.name, object.steps);
    } else if (known.type != "VIEW") {
      object.steps = {{.need = Need::optional, .what = "its definition"}};
    } else {
      if (object.after) object.steps = creation(known.type, known.name, kMakeView);
      if (object.before)
        object.steps.push_back(
            {.sql = "DROP VIEW IF EXISTS " + quote_name(known.name), .order = kDropView});
    }
    if (!object.steps.empty()) change.before_rows.push_back(std::move(object));
  }

  SchemaChange change;

 private:
  bool attempt(const std::string& sql) {
    try {
      run_with_stubs(trial_, sql);
      return true;
    } catch (const SqliteError&) {
      return false;
    }
  }

  std::string tried(const std::string& name) {
    return trial_.text(
        "SELECT sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type <> 'trigger'",
        {name});
  }

  // An empty table takes any column, and so does a rebuilt one. Old rows take only one that gives
  // them a constant, and that they cannot break.
  bool can_add_to_rows(const TablePair& pair) {
    const ColumnTrace trace = trace_columns(pair.before->table, pair.after->table);
    const std::vector<std::string> clauses =
        clauses_of(after_.sql(kTableType, name_of(pair.after)));
    for (std::size_t now = 0; now < trace.size(); ++now) {
      if (trace[now]) continue;
      try {
        SqliteFile filled = SqliteFile::temporary();
        filled.run_script("CREATE TABLE t (\"one row\"); INSERT INTO t VALUES (1)");
        run_with_stubs(filled, "ALTER TABLE t ADD COLUMN " + clauses.at(now));
      } catch (const SqliteError&) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<DdlStep> creation(std::string_view type, const std::string& name,
                                              Order order) const {
    std::vector<DdlStep> steps{{.sql = after_.sql(type, name), .order = order}};
    for (const SchemaObject* part : after_.attached_to(name)) steps.push_back(make(*part));
    return steps;
  }

  void follow_parts(const std::string& old_name, const std::string& name,
                    std::vector<DdlStep>& steps) {
    std::set<std::string> kept;
    for (const SchemaObject* part : before_.attached_to(old_name)) {
      const std::string altered = part->type == kIndexType ? tried(part->name) : "";
      if ((altered.empty() ? part->sql : altered) == after_.sql(part->type, part->name)) {
        kept.insert(after_.sql(part->type, part->name));
      } else {
        steps.push_back(unmake(*part));
      }
    }
    for (const SchemaObject* part : after_.attached_to(name)) {
      if (!kept.contains(part->sql)) steps.push_back(make(*part));
    }
  }

  void add_alteration(const TablePair& pair, DdlObject object) {
    const bool is_moved = object.before.value().name != object.after.value().name;
    object.steps = alters_[name_of(pair.after)];
    const ColumnTrace trace = trace_columns(pair.before->table, pair.after->table);
    const bool reads_rows = is_moved || std::ranges::count(trace, std::optional<std::size_t>{}) > 0;
    follow_parts(name_of(pair.before), name_of(pair.after), object.steps);
    if (object.steps.empty() && !is_moved) return;
    if (!is_moved) object.creation.clear();

    const Outline before = outline(before_, *pair.before, 0);
    const Outline after = outline(after_, *pair.after, reads_rows ? pair.root : 0);
    Outline between = after;
    std::erase_if(between.indexes, [&](const Outline::Index& now) {
      return std::ranges::none_of(before.indexes, [&](const Outline::Index& old) {
        return old.is_unique == now.is_unique && continues(trace, old.columns, now.columns);
      });
    });
    const auto is_later = [](const DdlStep& step) { return step.order == kMakeIndex; };
    DdlObject later{.type = object.type,
                    .before = DdlPlace{.name = after.table.name, .outline = between.encode()},
                    .after = DdlPlace{.name = after.table.name, .outline = after.encode()}};
    std::ranges::copy_if(object.steps, std::back_inserter(later.steps), is_later);
    std::erase_if(object.steps, is_later);
    std::erase_if(object.creation, [&](const DdlStep& step) {
      return std::ranges::count(later.steps, step.sql, &DdlStep::sql) > 0;
    });
    object.before->outline = before.encode();
    object.after->outline = between.encode();
    change.before_rows.push_back(std::move(object));
    if (!later.steps.empty()) change.after_rows.push_back(std::move(later));
  }

  // Without a root, the columns' types are those that their declarations suggest.
  Outline outline(const Schema& schema, const Layout& layout, PageNumber root) const {
    SqliteFile scratch = SqliteFile::temporary();
    run_with_stubs(scratch, schema.sql(kTableType, name_of(&layout)));
    for (const SchemaObject* part : schema.attached_to(name_of(&layout)))
      run_with_stubs(scratch, part->sql);
    return read_outline(scratch, layout.table, [&](const TakeValue& take) {
      if (root == 0) return;
      std::vector<Cell> cells(layout.table.columns.size());
      for_each_row(pages_, layout, root, [&](Row row) {
        decode_row(row, cells);
        for (std::size_t i = 0; i < cells.size(); ++i) {
          if (cells[i].has_value()) take(i, decode_dynamic(cells[i]));
        }
      });
    });
  }

  Schema before_;
  Schema after_;
  const Pages& pages_;
  SqliteFile trial_ = SqliteFile::temporary();
  std::map<std::string, std::vector<DdlStep>> alters_;  // those that the trial has taken
};

}  // namespace

SchemaChange diff_schemas(const std::vector<SchemaObject>& before,
                          const std::vector<SchemaObject>& after, std::span<const TablePair> tables,
                          const Pages& pages) {
  SchemaDiff diff{before, after, pages};
  diff.try_alters(tables);
  for (const TablePair& pair : tables) diff.add_table(pair);
  std::set<std::string> seen;
  for (const auto* objects : {&after, &before}) {
    for (const SchemaObject& each : *objects) {
      if ((each.type == "VIEW" || each.type == "VIRTUAL TABLE") &&
          seen.insert(each.type + to_lower(each.name)).second)
        diff.add_other(each);
    }
  }
  return std::move(diff.change);
}

}  // namespace trailspan::sqlite
