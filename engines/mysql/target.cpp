#include "engines/mysql/target.h"

#include <fmt/format.h>

#include <ranges>

#include "engines/mysql/bookkeeping.h"
#include "engines/mysql/checkpoint.h"
#include "engines/mysql/dialect.h"
#include "engines/mysql/notes.h"
#include "engines/mysql/obstacles.h"
#include "engines/mysql/row_writer.h"
#include "engines/mysql/script.h"
#include "engines/mysql/statement.h"
#include "engines/mysql/target_table.h"
#include "engines/mysql/versions.h"

namespace trailspan::mysql {
namespace {

// For a server that does not sync each commit. MariaDB cannot be made to, but does so each second.
void await_disk(Connection& connection) {
  if (!connection.is_mariadb()) {
    connection.execute("FLUSH NO_WRITE_TO_BINLOG ENGINE LOGS");
    return;
  }
  const auto lsn = [&](const char* which) {
    const Result status =
        connection.execute(fmt::format("SHOW GLOBAL STATUS LIKE 'innodb_lsn_{}'", which));
    return parse_number(status.rows.at(0).at(1));
  };
  for (const auto written = lsn("current"); lsn("flushed") < written;) wait_readable(-1, 20ms);
}

class MysqlTarget final : public Target {
 public:
  explicit MysqlTarget(const DatabaseAddress& address) : connection_{address}, charsets_{address} {
    // It takes no locks between rows, so we meet the application's less often. A server that logs
    // statements cannot have it.
    const Result settings = connection_.execute(
        "SELECT @@log_bin, @@log_bin AND @@binlog_format = 'STATEMENT', "
        "@@innodb_flush_log_at_trx_commit, @@local_infile");
    may_upload_ = settings.rows[0][3] == "1";
    is_logged_ = settings.number() != 0;
    syncs_commits_ = settings.rows[0][2] == "1" || settings.rows[0][2] == "3";
    if (settings.rows[0][1] == "0")
      connection_.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    set_tag(std::string{mapping::kUsualTag});
  }

  std::optional<Claim> claim(const ClaimRequest& request) override {
    const std::optional<Claim> claim = checkpoint_.claim(request);
    has_tables_ = true;
    sync();
    return claim;
  }

  std::unique_ptr<Target> open_twin() override {
    auto twin = std::make_unique<MysqlTarget>(connection_.address());
    twin->connection_.execute("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
    twin->set_tag(tag_);
    twin->checkpoint_.share(checkpoint_);
    twin->has_tables_ = true;
    return twin;
  }

  [[nodiscard]] bool can_leave_to_twin() const override { return !in_transaction_; }

  void forget_checkpoint(const std::string& group, trail::TrailId trail) override {
    checkpoint_.forget(group, trail);
  }

  std::vector<StoredCheckpoint> checkpoints() override { return checkpoint_.list(); }

  void set_tag(const std::string& tag) override {
    tag_ = tag;
    connection_.execute(fmt::format("SET {} = {}", kReplicatVariable, tag.empty() ? "NULL" : "1"));
  }

  // AUTO_INCREMENT moves past any number that is written.
  void advance_sequences() override {}
  bool advance_sequence(const TableName& /*sequence*/, std::int64_t /*value*/) override {
    return false;
  }

  std::vector<TableName> find_tables(const TableName& name) override {
    return mysql::find_tables(connection_, name);
  }

  TargetTable describe(const TableName& table) override {
    std::erase_if(routes_, [&](const auto& each) { return each.second.target == table; });
    tables_.erase(table);
    TargetTable described = describe_table(connection_, definition(table));
    described.versions = find_versions(connection_, definition(table));
    return described;
  }

  bool has_partition(const TableName& /*table*/, const std::string& /*partition*/) override {
    return false;
  }

  bool holds_rows(const TableName& table) override {
    return !connection_.execute("SELECT 1 FROM " + quote_table(table) + " LIMIT 1").rows.empty();
  }

  std::map<std::string, std::uint64_t> count_orphans(std::span<const TableName> tables) override {
    return mysql::count_orphans(connection_, tables);
  }

  std::optional<Error> find_obstacle(const TableName& table) override {
    const Grants grants{connection_};
    if (auto lack = grants.find_lack({"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE"},
                                     {std::string{mapping::kOwnSchema}}))
      return lack;
    if (!read_table_body(connection_, table))
      return grants.find_lack({"CREATE", "ALTER", "INDEX", "REFERENCES", "TRIGGER"}, table);
    return grants.find_lack({"SELECT", "INSERT", "UPDATE", "DELETE", "TRIGGER"}, table);
  }

  std::optional<Rejection> apply(std::span<const RowSet> sets) override {
    begin();
    script_.add({"SAVEPOINT before_sets"});
    try {
      for (std::size_t i = 0; i < sets.size(); ++i) add(sets[i], i);
      yielding([&] { script_.send(); });
      return std::nullopt;
    } catch (const Rejection& rejection) {
      connection_.execute("ROLLBACK TO before_sets");
      return rejection;
    }
  }

  // InnoDB ends a deadlock at once, at the cost of the smaller transaction, so we never wait.
  LockedRows lock(const Route& route, std::vector<RowChange> keys) override {
    const RowSql& rows = sql_for(route);
    const Definition& table = definition(route.target);
    const RowSelection selection{table, rows.places(), charsets_};
    LockedRows locked{{}, {keys.size(), std::nullopt}};
    for (const std::size_t place : rows.places())
      locked.columns.push_back(place < table.fields.size() ? table.table().columns[place]
                                                           : Column{});
    begin();
    yields_ = true;
    const std::string select = selection.sql();
    const std::string ending = fmt::format(" LIMIT {}{};", LockedRows::kMostAlike,
                                           route.only_looks ? "" : " FOR UPDATE NOWAIT");
    for (std::size_t sent = 0, answered = 0; sent < keys.size();) {
      std::string script;
      while (sent < keys.size() && script.size() < kMostBytesAtOnce)
        script.append(select).append(where_or_never(rows, keys[sent++].before)).append(ending);
      yielding([&] {
        connection_.stream(
            script,
            [&](std::span<const Cell> cells) {
              if (std::string* const row = locked.add(answered)) selection.append(*row, cells);
            },
            [&](const Result&) { ++answered; });
      });
    }
    return locked;
  }

  std::string site() override { return make_site(connection_.identity()); }

  void pass_version(Version version) override { mysql::pass_version(in_transaction(), version); }

  void forget_versions(Version before) override {
    yielding([&] { mysql::forget_versions(in_transaction(), before); });
  }

  // TRUNCATE would commit.
  void truncate(std::span<const Truncate> tables) override {
    for (const Truncate& each : tables)
      in_transaction().execute("DELETE FROM " + quote_table(each.table));
  }

  std::vector<std::string> drop_indexes(const TableName& /*table*/) override { return {}; }

  void run(std::span<const std::string> statements) override {
    std::vector<TableName> created;
    for (const std::string& sql : statements) {
      const std::vector<Word> words = split_words(sql);
      const Statement statement = Statement::read(words, connection_.database());
      if (const std::optional<Rejection> rejection = alter(sql)) {
        for (const TableName& table : created)
          std::ignore = alter("DROP TABLE " + quote_table(table));
        throw Error{{.failed = fmt::format("cannot run {:.200}", sql), .cause = rejection->error}};
      }
      if (statement.kind == Statement::Kind::create_table) created.push_back(statement.names[0]);
    }
  }

  std::optional<Rejection> alter(const std::string& sql) override {
    ENSURE(!in_transaction_);
    if (checkpoint_.take_done(sql)) return std::nullopt;
    begin();
    checkpoint_.note_intent(sql);
    announce(tag_);
    commit_set_up();
    std::optional<Rejection> rejection;
    try {
      connection_.execute(sql);
    } catch (const DatabaseError& error) {
      if (error.recovery() == Recovery::retry) throw;
      rejection = {.error = error.explanation().cause, .sqlstate = error.state()};
    }
    begin();
    checkpoint_.note_outcome(sql, !rejection);
    announce("");
    end("COMMIT");
    return rejection;
  }

  void forget_ddl() override { checkpoint_.forget_journal(); }

  void forget_routes() override {
    routes_.clear();
    tables_.clear();
  }

  Dialect dialect() override { return make_dialect(connection_); }

  std::vector<Instantiation> instantiations(const std::string& owner) override {
    return read_instantiations(connection_, owner);
  }

  void save(const std::string& owner, const Instantiation& instantiation) override {
    write_instantiation(in_transaction(), owner, instantiation);
  }

  std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) override {
    return read_discards(connection_, owner, after);
  }

  void save(const std::string& owner, const StoredDiscard& discard) override {
    write_discard(in_transaction(), owner, discard);
  }

  std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) override {
    return delete_discards(in_transaction(), owner, filter);
  }

  void commit(const trail::Position& position, std::string_view csn,
              Durability durability) override {
    checkpoint_.move(position, csn);
    end("COMMIT");
    checkpoint_.moved(position);
    if (durability == Durability::durable) sync();
  }

  void commit_set_up() override {
    end("COMMIT");
    sync();
  }

  void roll_back() override {
    script_.clear();
    end("ROLLBACK");
    checkpoint_.rewind_journal();
  }

 private:
  static constexpr std::size_t kMostBytesAtOnce = 256 * kKilobyte;

  struct Routed {
    TableName target;
    RowSql sql;
  };

  const Definition& definition(const TableName& table) {
    const auto known = tables_.find(table);
    if (known != tables_.end()) return known->second;
    return tables_.emplace(table, read_definition(connection_, table)).first->second;
  }

  const RowSql& sql_for(const Route& route) {
    const auto known = routes_.find(&route);
    if (known != routes_.end()) return known->second.sql;
    return routes_
        .emplace(&route, Routed{route.target, {route, definition(route.target), may_upload_}})
        .first->second.sql;
  }

  // No row has a key that its column cannot hold.
  static std::string where_or_never(const RowSql& rows, const Cell* key) {
    try {
      return rows.where(key);
    } catch (const Rejection&) {
      return " WHERE FALSE";
    }
  }

  void add(const RowSet& set, std::size_t index) {
    bool is_sending = false;
    try {
      sql_for(*set.route).write(set, [&](const Request& request) {
        is_sending = true;
        yielding([&] { script_.add(request, index); });
        is_sending = false;
      });
    } catch (Rejection& rejection) {
      if (is_sending) throw;
      yielding([&] { script_.send(); });  // an earlier set comes first
      rejection.set = index;
      throw;
    }
  }

  template <typename Work>
  void yielding(Work work) {
    try {
      work();
    } catch (const DatabaseError& error) {
      if (!yields_ || !error.is_about_locks()) throw;
      throw Yielded{"another session of the target has locked the same rows"};
    }
  }

  // Tables of ours are made only outside a transaction.
  void begin() {
    if (std::exchange(in_transaction_, true)) return;
    if (!std::exchange(has_tables_, true)) create_missing_tables(connection_);
    connection_.execute(is_tagged() ? "BEGIN; " + Note{Note::Kind::tag, 0, tag_}.sql() : "BEGIN");
  }

  Connection& in_transaction() {
    begin();
    return connection_;
  }

  void end(const char* how) {
    if (std::exchange(in_transaction_, false)) connection_.execute(how);
    yields_ = false;
  }

  [[nodiscard]] bool is_tagged() const { return is_logged_ && !tag_.empty(); }

  void announce(const std::string& tag) {
    if (is_tagged())
      connection_.execute(Note{Note::Kind::announces, connection_.session(), tag}.sql());
  }

  void sync() {
    if (!syncs_commits_) await_disk(connection_);
  }

  Connection connection_;
  Charsets charsets_;
  CheckpointRow checkpoint_{connection_};
  Script script_{connection_};
  std::map<TableName, Definition> tables_;
  std::map<const Route*, Routed> routes_;
  std::string tag_;
  bool is_logged_ = false;
  bool may_upload_ = false;
  bool syncs_commits_ = true;
  bool has_tables_ = false;
  bool in_transaction_ = false;
  bool yields_ = false;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseAddress& address) {
  return std::make_unique<MysqlTarget>(address);
}

}  // namespace trailspan::mysql
