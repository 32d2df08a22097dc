#include "engines/sqlite/database_diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/mapping/ddl_selection.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/table_diff.h"

namespace trailspan::sqlite {

DatabaseDiff::DatabaseDiff(mapping::Rules rules, const Pages& start)
    : rules_{std::move(rules)}, header_{FileHeader::read(start)} {
  tables_ = read_tables(start, header_);
  map_.begin(start.page_count());
  for (const auto& [id, table] : tables_)
    map_.walk_new({start, header_, id}, {table.entry.root}, false);
  map_.finish();
}

void DatabaseDiff::diff(const Pages& before, const Pages& after,
                        std::span<const PageNumber> written, bool is_net, RecordSink& sink) {
  map_.begin(after.page_count());
  std::string old_buffer;
  std::string new_buffer;
  for (const PageNumber page : written) {
    if (page > std::min(before.page_count(), after.page_count())) continue;
    if (before.read(page, old_buffer) != after.read(page, new_buffer)) map_.touch(page);
  }
  for (PageNumber page = before.page_count(); page > after.page_count(); --page) map_.touch(page);

  const bool wrote_header = std::ranges::count(written, PageNumber{1}) > 0;
  const FileHeader header = wrote_header ? FileHeader::read(after) : header_;
  // A file that took the database's place may have the same cookie by chance.
  if (header.schema_cookie == header_.schema_cookie && !is_net) {
    for (const auto& [id, parts] : map_.changed_subtrees()) {
      const Layout& layout = *tables_.at(id).layout;
      diff_table(TableState{{before, header_, id}, layout, parts},
                 {{after, header, id}, layout, parts}, false, map_, sink);
    }
    map_.finish();
    return;
  }

  const auto state = [](const Pages& pages, const FileHeader& of_file, TreeId id,
                        const Captured& table) {
    return TableState{{pages, of_file, id}, *table.layout, {{table.entry.root}}};
  };
  Tables tables = read_tables(after, header);
  SchemaChange change = diff_schema(before, after, header, tables);
  const auto write_ddl = [&](std::vector<DdlObject>& objects) {
    if (!objects.empty())
      sink.write(Ddl{.engine = std::string{kEngineName}, .objects = std::move(objects)});
  };
  const auto is_rebuilt = [&](const Captured& table) {
    return change.rebuilt.contains(table.entry.name);
  };
  // Row by row, since a target's table may hold other rows too.
  for (const auto& [id, table] : tables) {
    if (!is_rebuilt(table)) continue;
    const Captured& old = tables_.at(id);
    for_each_row(before, *old.layout, old.entry.root,
                 [&](Row row) { sink.write(Change::between(old.layout->table, row, {})); });
  }
  write_ddl(change.before_rows);
  report_gaps(tables, sink);
  for (const auto& [id, table] : tables) {
    std::optional<TableState> old_state;
    if (tables_.contains(id) && !is_rebuilt(table))
      old_state.emplace(state(before, header_, id, tables_.at(id)));
    diff_table(old_state, state(after, header, id, table),
               header.schema_cookie != header_.schema_cookie, map_, sink);
  }
  for (const auto& [id, table] : tables_) {
    if (!tables.contains(id) || is_rebuilt(tables.at(id)))
      map_.walk_old({before, header_, id}, {table.entry.root});
  }
  write_ddl(change.after_rows);
  map_.finish();
  tables_ = std::move(tables);
  header_ = header;
}

const Table& DatabaseDiff::definition(const std::string& table) const {
  const auto found =
      std::ranges::find(tables_, table, [](const auto& each) { return each.second.entry.name; });
  ENSURE(found != tables_.end());
  return found->second.layout->table;
}

// A table continues the one of its name, so that the rebuilds of ORMs show only the rows that they
// changed. Failing that, it is a renamed one if it has that one's row in the schema and its root.
DatabaseDiff::Tables DatabaseDiff::read_tables(const Pages& pages, const FileHeader& header) {
  std::vector<SchemaEntry> entries = read_schema(pages, header);
  std::erase_if(entries, [&](const SchemaEntry& each) {
    return !rules_.selects({std::string{kSchema}, each.name});
  });
  std::map<std::string, TreeId> unmatched;
  for (const auto& [id, table] : tables_) unmatched[to_lower(table.entry.name)] = id;

  Tables tables;
  const auto add = [&](TreeId id, SchemaEntry entry) {
    const auto old = tables_.find(id);
    const bool same = old != tables_.end() && old->second.entry.statements == entry.statements;
    const Layout* layout =
        same ? old->second.layout : &layouts_.emplace_back(describe_layout(entry));
    tables[id] = {std::move(entry), layout};
  };
  std::vector<SchemaEntry> new_names;
  for (SchemaEntry& entry : entries) {
    if (const auto old = unmatched.extract(to_lower(entry.name))) {
      add(old.mapped(), std::move(entry));
    } else {
      new_names.push_back(std::move(entry));
    }
  }
  for (SchemaEntry& entry : new_names) {
    const auto renamed = std::ranges::find_if(unmatched, [&](const auto& each) {
      const SchemaEntry& old = tables_.at(each.second).entry;
      return old.rowid == entry.rowid && old.root == entry.root;
    });
    add(renamed != unmatched.end() ? renamed->second : TreeId{++trees_}, std::move(entry));
  }
  return tables;
}

SchemaChange DatabaseDiff::diff_schema(const Pages& before, const Pages& after,
                                       const FileHeader& header, const Tables& tables) {
  if (rules_.ddl.empty()) return {};
  std::vector<TablePair> pairs;
  std::deque<Layout> departed;  // renamed to what is not taken
  const std::vector<SchemaEntry> entries = read_schema(after, header);
  for (const auto& [id, old] : tables_) {
    if (tables.contains(id)) continue;
    const auto renamed =
        std::ranges::find_if(entries, [&, &known = old.entry](const SchemaEntry& each) {
          return each.rowid == known.rowid && each.root == known.root &&
                 !rules_.selects({std::string{kSchema}, each.name});
        });
    pairs.push_back({old.layout, renamed == entries.end()
                                     ? nullptr
                                     : &departed.emplace_back(describe_layout(*renamed))});
  }
  for (const auto& [id, table] : tables)
    pairs.push_back(
        {tables_.contains(id) ? tables_.at(id).layout : nullptr, table.layout, table.entry.root});

  SchemaChange change =
      diff_schemas(read_objects(before, header_), read_objects(after, header), pairs, after);
  // A table whose DDL stays here has only its changed rows sent.
  for (const DdlObject& object : change.before_rows) {
    const auto selected = mapping::select_ddl(rules_, object);
    if (!selected || selected->place().outline.empty())
      change.rebuilt.erase(object.place().name.name);
  }
  return change;
}

void DatabaseDiff::report_gaps(const Tables& tables, RecordSink& sink) {
  for (const auto& [id, table] : tables) {
    const auto old = tables_.find(id);
    const bool is_reused = vacated_.erase(to_lower(table.entry.name)) > 0;
    if (old != tables_.end() && !equal_ignoring_case(old->second.entry.name, table.entry.name)) {
      sink.write(Gap{table.layout->table.name,
                     fmt::format("its rows were those of {} until a rename",
                                 old->second.layout->table.name.text()),
                     true});
    } else if (is_reused) {
      sink.write(
          Gap{table.layout->table.name, "it was replaced by a new table of the same name", true});
    }
  }
  for (const auto& [id, old] : tables_) {
    if (tables.contains(id) && equal_ignoring_case(tables.at(id).entry.name, old.entry.name))
      continue;
    vacated_.insert(to_lower(old.entry.name));
    if (!rules_.ddl.empty()) continue;
    log::warning(log::Event::capture,
                 fmt::format("Table {} was dropped or renamed. Its copies keep their rows.",
                             old.layout->table.name.text()));
  }
}

}  // namespace trailspan::sqlite
