#include "engines/sqlite/target.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engines/sqlite/applied_log.h"
#include "engines/sqlite/checkpoint.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/dialect.h"
#include "engines/sqlite/discards.h"
#include "engines/sqlite/instantiations.h"
#include "engines/sqlite/row_writer.h"

namespace trailspan::sqlite {
namespace {

constexpr int kLongLog = 1000;
constexpr std::size_t kMostStatements = 5000;

// SQLite has one code for them all.
std::string sqlstate_of_ddl(std::string_view cause) {
  if (cause.starts_with("no such ")) return "42704";
  const bool exists = cause.ends_with("already exists") || cause.starts_with("duplicate column") ||
                      cause.starts_with("there is already");
  return exists ? "42710" : "42000";
}

// Every commit is durable, since it costs one sync for a whole group.
class SqliteTarget final : public Target {
 public:
  explicit SqliteTarget(const Path& path)
      : database_{open_database(path, SqliteFile::Access::write)},
        lock_holder_{open_database(path, SqliteFile::Access::write)},
        site_{site_of(path)},
        log_{database_, path} {
    // Triggers and cascades had their effects at the source, and those come in the trail.
    sqlite3_db_config(database_.raw(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    database_.run_script(
        "PRAGMA foreign_keys = OFF; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000");
    // It takes the place of the automatic checkpoint; see shorten_log().
    sqlite3_wal_hook(
        database_.raw(),
        [](void* frames, sqlite3*, const char*, int count) {
          *static_cast<int*>(frames) = count;
          return SQLITE_OK;
        },
        &log_frames_);
  }

  std::optional<Claim> claim(const ClaimRequest& request) override {
    begin();
    auto claim = checkpoint_.claim(request);
    database_.run_script(claim ? "COMMIT" : "ROLLBACK");
    return claim;
  }

  void forget_checkpoint(const std::string& group, trail::TrailId trail) override {
    begin();
    checkpoint_.forget(group, trail);

    database_.run_script("COMMIT");
  }

  std::vector<StoredCheckpoint> checkpoints() override { return checkpoint_.list(); }

  void set_tag(const std::string& tag) override { log_.set_tag(tag); }

  // SQLite itself picks a new row's number above all that the table holds.
  void advance_sequences() override {}

  std::vector<TableName> find_tables(const TableName& name) override {
    const std::string found = database_.text(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE",
        {name.name});
    if (found.empty() || is_internal(found) || !equal_ignoring_case(name.schema, kSchema))
      return {};
    return {{std::string{kSchema}, found}};
  }

  TargetTable describe(const TableName& table) override {
    auto& [layout, definition] = tables_[table.name];
    definition = definition_of(table.name);
    layout = describe_layout(database_, table.name);
    TargetTable described;
    for (std::size_t i = 0; i < layout.storage.size(); ++i) {
      described.columns.push_back({layout.table.columns[i].name, layout.storage[i].generated});
    }
    if (layout.rowid_column) described.unique_keys.push_back(layout.primary_key);
    for (const UniqueIndex& index : layout.unique_indexes) {
      const auto is_nullable = [&, &columns = layout.table.columns](std::size_t i) {
        return columns[i].nullable;
      };
      if (index.is_plain && std::ranges::none_of(index.columns, is_nullable)) {
        described.unique_keys.push_back(index.columns);
      }
    }
    return described;
  }

  bool has_partition(const TableName& /*table*/, const std::string& /*partition*/) override {
    return false;
  }

  bool holds_rows(const TableName& table) override {
    return !database_.text(fmt::format("SELECT 1 FROM main.{} LIMIT 1", quote_name(table.name)))
                .empty();
  }

  std::map<std::string, std::uint64_t> count_orphans(std::span<const TableName> tables) override {
    begin();
    std::set<std::string> children;
    for (const TableName& table : tables) {
      database_.run(
          R"(SELECT name FROM sqlite_schema, pragma_foreign_key_list(name) WHERE type = 'table' AND (name = ?1 OR "table" = ?1 COLLATE NOCASE))",
          {table.name}, [&](SqliteRow row) { children.insert(row.bytes()); });
    }
    std::map<std::string, std::uint64_t> counts;
    for (const std::string& child : children) {
      database_.run("SELECT parent FROM pragma_foreign_key_check(?)", {child}, [&](SqliteRow row) {
        ++counts[fmt::format("the foreign key of {} to {}", child, row.bytes())];
      });
    }
    return counts;
  }

  std::optional<Error> find_obstacle(const TableName& /*table*/) override {
    if (sqlite3_db_readonly(database_.raw(), "main") == 0) return std::nullopt;
    return Error{{.failed = fmt::format("cannot apply to {}", database_.name()),
                  .cause = "this user may not write it",
                  .remedy = "Run Trailspan as its owner."}};
  }

  std::optional<Rejection> apply(std::span<const RowSet> sets) override {
    begin();
    if (writers_.size() > kMostStatements) writers_.clear();
    for (const RowSet& set : sets) log_.watch(set.route->target.name);
    database_.run_script("SAVEPOINT before_sets");
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (auto rejection = writer_for(sets[i]).write(sets[i])) {
        database_.run_script("ROLLBACK TO before_sets; RELEASE before_sets");
        rejection->set = i;
        return rejection;
      }
    }
    database_.run_script("RELEASE before_sets");
    return std::nullopt;
  }

  // The transaction keeps every other writer out.
  LockedRows lock(const Route& route, std::vector<RowChange> keys) override {
    begin();
    const RowSet set{&route, {.operation = Operation::remove, .only_locks = true}, std::move(keys)};
    return writer_for(set).read(set);
  }

  std::string site() override { return site_; }

  void truncate(std::span<const Truncate> tables) override {
    begin();
    for (const Truncate& each : tables) {
      log_.watch(each.table.name);
      database_.run("DELETE FROM main." + quote_name(each.table.name));
    }
  }

  // Unique ones stay, since a route depends on them.
  std::vector<std::string> drop_indexes(const TableName& table) override {
    std::vector<std::string> drops;
    std::vector<std::string> rebuild;
    database_.run(
        R"(SELECT name, sql FROM pragma_index_list(?) JOIN sqlite_schema USING (name) WHERE NOT "unique")",
        {table.name}, [&](SqliteRow row) {
          drops.push_back("DROP INDEX main." + quote_name(row.bytes()));
          rebuild.push_back(row.bytes());
        });
    run(drops);
    return rebuild;
  }

  void run(std::span<const std::string> statements) override {
    begin();
    database_.run_script("SAVEPOINT script");
    try {
      log_.watch_ddl([&] {
        for (const std::string& statement : statements) database_.run(statement);
      });
    } catch (const Error&) {
      if (in_transaction()) database_.run_script("ROLLBACK TO script; RELEASE script");
      throw;
    }
    database_.run_script("RELEASE script");
  }

  std::optional<Rejection> alter(const std::string& sql) override {
    begin();
    log_.reset();  // its triggers name every column
    try {
      run(std::array{sql});
      return std::nullopt;
    } catch (const SqliteError& error) {
      if (!error.rejects_row()) throw;
      const std::string& cause = error.explanation().cause;
      return Rejection{.error = cause, .sqlstate = sqlstate_of_ddl(cause)};
    }
  }

  void forget_routes() override {
    writers_.clear();
    tables_.clear();
  }

  Dialect dialect() override { return make_dialect(database_); }

  bool advance_sequence(const TableName& /*sequence*/, std::int64_t /*value*/) override {
    return false;
  }

  std::vector<Instantiation> instantiations(const std::string& owner) override {
    return read_instantiations(database_, owner);
  }

  void save(const std::string& owner, const Instantiation& instantiation) override {
    begin();
    write_instantiation(database_, owner, instantiation);
  }

  std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) override {
    return read_discards(database_, owner, after);
  }

  void save(const std::string& owner, const StoredDiscard& discard) override {
    begin();
    write_discard(database_, owner, discard);
  }

  std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) override {
    begin();
    return delete_discards(database_, owner, filter);
  }

  // There is one writer at a time, so the checkpoint need not be held from the start.
  void commit(const trail::Position& position, std::string_view csn,
              Durability /*durability*/) override {
    begin();
    checkpoint_.move(position, csn);
    commit_set_up();
  }

  void commit_set_up() override {
    begin();
    database_.run_script("COMMIT");
    if (log_frames_ >= kLongLog) shorten_log();
  }

  void roll_back() override {
    if (in_transaction()) database_.run_script("ROLLBACK");
    schema_version_.clear();
  }

 private:
  struct Described {
    Layout layout;
    std::string definition;
  };

  RowWriter& writer_for(const RowSet& set) {
    const Layout& table = tables_.at(set.route->target.name).layout;
    return writers_.try_emplace({set.route, set.shape}, database_, table, *set.route, set.shape)
        .first->second;
  }

  [[nodiscard]] bool in_transaction() const { return sqlite3_get_autocommit(database_.raw()) == 0; }

  void begin() {
    if (in_transaction()) return;
    if (was_replaced(database_)) {
      throw Error{Recovery::retry,
                  {.failed = fmt::format("{} was replaced or removed", database_.name())}};
    }
    database_.run_script("BEGIN IMMEDIATE");
    std::string version = database_.text("PRAGMA schema_version");
    const bool is_altered = std::exchange(schema_version_, version) != version;
    if (is_altered) log_.reset();
    log_.begin();
    if (!is_altered) return;
    for (const auto& [name, table] : tables_) {
      if (definition_of(name) == table.definition) continue;
      throw Error{Recovery::retry,
                  {.failed = fmt::format("table {}.{} has been altered", kSchema, name)}};
    }
  }

  std::string definition_of(const std::string& table) {
    return database_.text("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?",
                          {table});
  }

  // In SQLite before 3.51.3, a checkpoint that races another connection's commit can damage the
  // database. So ours runs while a second connection keeps every writer out.
  void shorten_log() {
    lock_holder_.run_script("BEGIN IMMEDIATE");
    sqlite3_wal_checkpoint_v2(database_.raw(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
    lock_holder_.run_script("ROLLBACK");
  }

  SqliteFile database_;
  SqliteFile lock_holder_;
  std::string site_;
  LogWriter log_;
  CheckpointRow checkpoint_{database_};
  std::map<std::string, Described> tables_;
  std::map<std::pair<const Route*, Shape>, RowWriter> writers_;
  std::string schema_version_;
  int log_frames_ = 0;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseAddress& address) {
  return std::make_unique<SqliteTarget>(locate(address));
}

}  // namespace trailspan::sqlite
