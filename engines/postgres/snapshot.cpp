#include "engines/postgres/snapshot.h"

#include <fmt/format.h>

#include <map>

#include "engines/postgres/outline.h"
#include "engines/postgres/range_reader.h"
#include "engines/postgres/slot.h"
#include "engines/postgres/target_table.h"

namespace trailspan::postgres {
namespace {

constexpr int kFirstToLogGeneratedColumns = 180000;

constexpr const char* kRelations = R"(
  SELECT c.oid, n.nspname, c.relname, c.relkind = 'r', c.relpersistence = 'p',
         root.oid, rn.nspname, root.relname
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_class root ON c.relispartition AND root.oid = pg_partition_root(c.oid)
  LEFT JOIN pg_namespace rn ON rn.oid = root.relnamespace
  WHERE (c.relkind = 'r' OR c.relkind = 'p' AND NOT c.relispartition)
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  ORDER BY 2, 3)";

// The statistics tell only how many rows a page holds; the table may have grown since.
constexpr const char* kSizes = R"(
  SELECT oid, pages, (pages * CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages
                                   ELSE 60 END)::bigint
  FROM pg_class, LATERAL (
    SELECT pg_relation_size(oid) / current_setting('block_size')::int) AS size (pages)
  WHERE oid = ANY ($1::oid[]))";

constexpr const char* kColumns = R"(
  SELECT attrelid, attname, attnum, atttypid, atttypmod, NOT attnotnull, attgenerated,
         array_position(conkey, attnum)
  FROM pg_attribute
  LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' AND NOT condeferrable
  WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped
  ORDER BY attrelid, attnum)";

constexpr const char* kLogsOnlyKey = R"(
  SELECT EXISTS (SELECT FROM pg_class WHERE relkind = 'r' AND relreplident = 'd' AND oid IN (
    SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid))))";

template <typename Map>
std::string oid_array(const Map& by_oid) {
  std::vector<Oid> ids;
  ids.reserve(by_oid.size());
  for (const auto& each : by_oid) ids.push_back(each.first);
  return fmt::format("{{{}}}", fmt::join(ids, ","));
}

class PostgresSnapshot final : public Snapshot {
 public:
  PostgresSnapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                   std::optional<Duration> patience)
      : holder_{address, "trailspan snapshot"} {
    std::optional<LogSnapshot> anchor;
    if (patience) anchor.emplace(holder_, *patience);
    holder_.execute(join_snapshot(anchor ? anchor->name() : ""));
    if (anchor) csn_ = anchor->csn();
    name_ = holder_.execute("SELECT pg_export_snapshot()").text();
    anchor.reset();
    list(rules);
  }

  [[nodiscard]] std::string csn() const override { return csn_; }
  [[nodiscard]] std::string shared_name() const override { return name_; }
  [[nodiscard]] const std::vector<ListedTable>& tables() const override { return tables_; }

  void scan(const Table& table, const std::function<void(RowRun)>& take) override {
    reader_.read(plans_.at(table.name), take);
  }

  Outline outline(const Table& table) override { return read_outline(holder_, types_, table); }

  bool logs_only_key(const Table& table) override {
    return holder_.execute(kLogsOnlyKey, {std::to_string(table.id)}).flag();
  }

 private:
  void list(const mapping::Rules& rules) {
    std::map<Oid, ListedTable> listed;
    std::map<Oid, std::pair<Oid, TableName>> parts;  // each with its owner in `listed`
    const Result relations = holder_.execute(kRelations);
    for (int row = 0; row < relations.rows(); ++row) {
      const auto id = static_cast<Oid>(relations.integer(row, 0));
      const TableName own{relations.text(row, 1), relations.text(row, 2)};
      const auto root_id = static_cast<Oid>(relations.integer(row, 5));
      std::optional<TableName> root;
      if (root_id != 0) root = {relations.text(row, 6), relations.text(row, 7)};
      const auto name = rules.taken_as(own, root);
      // A wildcard does not mean an UNLOGGED table, which cannot be captured.
      if (!name || (!relations.flag(row, 4) && rules.matching(*name).front()->source.is_wildcard()))
        continue;
      const Oid owner = name == root ? root_id : id;
      listed[owner].table = {.name = *name, .engine = std::string{kEngineName}, .id = owner};
      if (relations.flag(row, 3)) parts[id] = {owner, own};
    }

    const Result sizes = holder_.execute(kSizes, {oid_array(parts)});
    for (int row = 0; row < sizes.rows(); ++row) {
      const auto id = static_cast<Oid>(sizes.integer(row, 0));
      const auto& [owner, name] = parts.at(id);
      listed[owner].rows += static_cast<std::uint64_t>(sizes.integer(row, 2));
      plans_[listed[owner].table.name].parts.push_back(
          {id, quote_table(name), static_cast<std::uint64_t>(sizes.integer(row, 1))});
    }
    add_columns(listed);
    for (auto& [id, each] : listed) {
      plans_[each.table.name].name = each.table.name;
      tables_.push_back(std::move(each));
    }
    std::ranges::sort(tables_, {}, [](const ListedTable& each) { return each.table.name; });
  }

  void add_columns(std::map<Oid, ListedTable>& listed) {
    const bool logs_stored = holder_.server_version() >= kFirstToLogGeneratedColumns;
    const Result rows = holder_.execute(kColumns, {oid_array(listed)});
    for (int row = 0; row < rows.rows(); ++row) {
      Table& table = listed.at(static_cast<Oid>(rows.integer(row, 0))).table;
      const Type& type = types_.find(static_cast<Oid>(rows.integer(row, 3)),
                                     static_cast<std::int32_t>(rows.integer(row, 4)));
      if (const auto place = static_cast<std::size_t>(rows.integer(row, 7))) {
        table.key.resize(std::max(table.key.size(), place));
        table.key[place - 1] = table.columns.size();
      }
      Column& column = table.columns.emplace_back(type.column(rows.text(row, 1), Encoding::binary));
      column.id = static_cast<std::uint32_t>(rows.integer(row, 2));
      column.nullable = rows.flag(row, 5);
      column.withheld = rows.text(row, 6) == "v" || (rows.text(row, 6) == "s" && !logs_stored);
      column.old_value_logged = !column.withheld;
      plans_[table.name].add(column, type);
    }
    for (auto& [id, each] : listed) {
      const auto is_withheld = [&, &table = each.table](std::size_t i) {
        return table.columns[i].withheld;
      };
      if (std::ranges::any_of(each.table.key, is_withheld)) each.table.key.clear();
    }
  }

  Connection holder_;
  Types types_{holder_};
  std::string csn_;
  std::string name_;
  std::vector<ListedTable> tables_;
  std::map<TableName, ReadPlan> plans_;
  RangeReader reader_{holder_.address(), name_};
};

}  // namespace

std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor anchor) {
  if (anchor == Snapshot::Anchor::log) return make_anchored_snapshot(address, rules, 30s);
  return std::make_unique<PostgresSnapshot>(address, rules, std::nullopt);
}

std::unique_ptr<Snapshot> make_anchored_snapshot(const DatabaseAddress& address,
                                                 const mapping::Rules& rules, Duration patience) {
  return std::make_unique<PostgresSnapshot>(address, rules, patience);
}

}  // namespace trailspan::postgres
