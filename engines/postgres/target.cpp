#include "engines/postgres/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engines/postgres/checkpoint.h"
#include "engines/postgres/dialect.h"
#include "engines/postgres/discards.h"
#include "engines/postgres/instantiations.h"
#include "engines/postgres/obstacles.h"
#include "engines/postgres/orphans.h"
#include "engines/postgres/position.h"
#include "engines/postgres/row_data.h"
#include "engines/postgres/sequences.h"
#include "engines/postgres/statement_cache.h"

namespace trailspan::postgres {
namespace {

constexpr std::size_t kMostStatementsInFlight = 1000;
// Of two sessions in a deadlock, the one that has waited for a second is ended. That must not be
// the application's.
constexpr const char* kPatienceWithLocks = "SET LOCAL lock_timeout = '100ms'";
constexpr const char* kPatienceOfTwin = "SET lock_timeout = '500ms'";

// The right plan follows from the kind of key, whatever the table's statistics say.
std::string planner_settings(KeyKind kind) {
  const auto set = [](const char* name, bool on) {
    return fmt::format("set_config('enable_{}', '{}', false)", name, on ? "on" : "off");
  };
  const bool probing = kind == KeyKind::unique;
  return fmt::format("SELECT {}, {}, {}, {}, {}, {}, set_config('plan_cache_mode', '{}', false)",
                     set("seqscan", !probing), set("bitmapscan", !probing),
                     set("hashjoin", !probing), set("mergejoin", !probing),
                     set("memoize", !probing), set("nestloop", kind != KeyKind::whole_row),
                     probing ? "force_generic_plan" : "force_custom_plan");
}

class PostgresTarget final : public Target {
 public:
  explicit PostgresTarget(const DatabaseAddress& address) : connection_{address, "trailspan"} {
    try {
      // Triggers and foreign keys had their effects at the source, and those come in the trail.
      connection_.execute("SET session_replication_role = replica");
    } catch (const DatabaseError& error) {
      if (error.state() != sqlstate::kInsufficientPrivilege) throw;
      throw Error{
          {.failed = fmt::format("cannot apply to {}", connection_.name()),
           .cause = "this user may not keep triggers from firing a second time",
           .remedy = fmt::format("Run GRANT SET ON PARAMETER session_replication_role TO {}.",
                                 connection_.execute("SELECT current_user::regrole").text())}};
    }
    // The triggers that keep versions look at the last.
    connection_.execute("SET synchronous_commit = off; SET trailspan.replicat = on; " +
                        planner_settings(planned_for_));
  }

  std::optional<Claim> claim(const ClaimRequest& request) override {
    return checkpoint_.claim(request);
  }

  std::unique_ptr<Target> open_twin() override {
    auto twin = std::make_unique<PostgresTarget>(connection_.address());
    twin->connection_.execute(kPatienceOfTwin);
    twin->set_tag(checkpoint_.tag());
    twin->checkpoint_.share(checkpoint_);
    if (sequences_) twin->advance_sequences();
    return twin;
  }

  [[nodiscard]] bool can_leave_to_twin() const override { return !in_transaction_; }

  void forget_checkpoint(const std::string& group, trail::TrailId trail) override {
    checkpoint_.forget(group, trail);
  }

  std::vector<StoredCheckpoint> checkpoints() override { return checkpoint_.list(); }

  void set_tag(const std::string& tag) override {
    if (tag.empty() && !checkpoint_.tag().empty()) connection_.execute("RESET trailspan.replicat");
    checkpoint_.set_tag(tag);
  }

  void advance_sequences() override { sequences_.emplace(connection_); }

  // No index serves a search in any letter case, so all names are read at once.
  std::vector<TableName> find_tables(const TableName& name) override {
    const auto folded = [](const TableName& each) {
      return TableName{to_lower(each.schema), to_lower(each.name)};
    };
    if (!names_.contains(folded(name)) && now() > names_are_fresh_until_) {
      names_.clear();
      names_are_fresh_until_ = now() + 100ms;
      const Result rows = connection_.execute(
          "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
          "WHERE relkind IN ('r', 'p')");
      for (int row = 0; row < rows.rows(); ++row) {
        const TableName found{rows.text(row, 0), rows.text(row, 1)};
        names_[folded(found)].push_back(found);
      }
    }
    const auto found = names_.find(folded(name));
    return found == names_.end() ? std::vector<TableName>{} : found->second;
  }

  TargetTable describe(const TableName& table) override {
    const TableDetails& details = statements_.describe(table);
    if (sequences_) sequences_->describe(table);
    TargetTable described{
        .unique_keys = details.unique_keys, .reacts = details.reacts, .versions = details.versions};
    for (const auto& each : details.attributes)
      described.columns.push_back({each.name, each.generated});
    return described;
  }

  bool has_partition(const TableName& table, const std::string& partition) override {
    return find_partition(connection_, table, partition).has_value();
  }

  bool holds_rows(const TableName& table) override {
    return connection_
               .execute(fmt::format("SELECT FROM {} LIMIT 1", only_itself(connection_, table)))
               .rows() > 0;
  }

  std::map<std::string, std::uint64_t> count_orphans(std::span<const TableName> tables) override {
    begin();
    plan_for(KeyKind::whole_row);
    auto counts = postgres::count_orphans(in_transaction(), tables);
    plan_for(KeyKind::unique);
    collect();
    return counts;
  }

  std::optional<Error> find_obstacle(const TableName& table) override {
    auto obstacle = find_target_obstacle(connection_, table);
    return obstacle || !sequences_ ? obstacle : sequences_->find_obstacle(table);
  }

  std::optional<Rejection> apply(std::span<const RowSet> sets) override {
    // Nothing can be prepared while statements are in flight.
    statements_.forget_if_too_many();
    std::vector<const Prepared*> statements;
    statements.reserve(sets.size());
    for (const RowSet& set : sets) statements.push_back(&statements_.find(set));

    begin();
    if (std::exchange(has_savepoint_, true)) queue("RELEASE before_sets");
    queue("SAVEPOINT before_sets");
    std::optional<Rejection> rejection;
    for (std::size_t i = 0; i < sets.size() && !rejection; ++i) {
      try {
        rejection = send(*statements[i], sets[i], i);
      } catch (Rejection& unfit) {
        unfit.set = i;
        rejection = collect().value_or(unfit);  // an earlier set comes first
      }
    }
    if (!rejection) {
      plan_for(KeyKind::unique);
      rejection = collect();
    }
    if (rejection) {
      connection_.execute("ROLLBACK TO before_sets");
      name_column(*rejection, statements[rejection->set]->statement, sets[rejection->set]);
      // The settings and the guards' locks went with it.
      planned_for_ = KeyKind::unique;
      ++stage_;
    } else if (sequences_) {
      for (const RowSet& set : sets) sequences_->note(set);
    }
    return rejection;
  }

  LockedRows lock(const Route& route, std::vector<RowChange> keys) override {
    const RowSet set{&route, {.operation = Operation::remove, .only_locks = true}, std::move(keys)};
    const auto& [statement, name, guard] = statements_.find(set);
    begin();
    if (!std::exchange(yields_, true)) queue(kPatienceWithLocks);
    in_transaction().queue_prepared(name, encode_parameters(statement, set), Format::binary);
    const Result found = std::move(connection_.run_queue().at(0));
    if (found.failed())
      fail(found.error(fmt::format("cannot read the rows of {}", route.target.text())));

    const ColumnList read = route.copied_columns();
    LockedRows locked{std::vector<Column>(route.target_columns.size()),
                      {set.rows.size(), std::nullopt}};
    for (const std::size_t i : read)
      locked.columns[i] = statement.types[i]->column(route.target_columns[i], Encoding::text);
    std::vector<Cell> cells(locked.columns.size());
    for (int row = 0; row < found.rows(); ++row) {
      int place = 0;
      for (const std::size_t i : read) cells[i] = found.cell(row, ++place);
      if (std::string* const room = locked.add(static_cast<std::size_t>(found.integer(row)) - 1))
        encode_row(cells, *room);
    }
    return locked;
  }

  std::string site() override { return site_of(connection_); }

  void pass_version(Version version) override {
    if (!keeps_versions()) return;
    in_transaction().execute(
        "SELECT setval('trailspan.passed', greatest(last_value, $1)) FROM trailspan.passed",
        {std::to_string(static_cast<std::int64_t>(version))});
  }

  void forget_versions(Version before) override {
    if (!keeps_versions()) return;
    in_transaction().execute("SELECT trailspan.forget_versions($1)",
                             {std::to_string(static_cast<std::int64_t>(before))});
  }

  void truncate(std::span<const Truncate> tables) override {
    std::vector<std::string> names;
    for (const Truncate& each : tables) {
      names.push_back(each.partition.empty()
                          ? only_itself(connection_, each.table)
                          : find_partition(connection_, each.table, each.partition).value());
    }
    try {
      run(std::array{"TRUNCATE " + join(names, ", ")});
    } catch (const DatabaseError& error) {
      // Another table refers to one of them, which does not hinder a DELETE in the replica role.
      if (error.state() != sqlstate::kNotSupported) throw;
      for (const std::string& name : names) connection_.execute("DELETE FROM " + name);
    }
  }

  std::vector<std::string> drop_indexes(const TableName& table) override {
    return postgres::drop_indexes(in_transaction(), table);
  }

  void run(std::span<const std::string> statements) override {
    names_are_fresh_until_ = {};
    try {
      in_transaction().execute("SAVEPOINT script");
      connection_.execute(fmt::format("{}\n; RELEASE script", join(statements, "\n;")));
    } catch (const DatabaseError& error) {
      if (error.recovery() != Recovery::retry)
        connection_.execute("ROLLBACK TO script; RELEASE script");
      throw;
    }
  }

  // A function may be made before what it uses. Checking a foreign key reads whole tables.
  std::optional<Rejection> alter(const std::string& sql) override {
    names_.clear();
    begin();
    plan_for(KeyKind::whole_row);
    std::optional<Rejection> rejection;
    try {
      run(std::array<std::string, 2>{"SET LOCAL check_function_bodies = off", sql});
    } catch (const DatabaseError& error) {
      if (error.recovery() == Recovery::retry) throw;
      rejection = {.error = error.explanation().cause, .sqlstate = error.state()};
    }
    plan_for(KeyKind::unique);
    collect();
    return rejection;
  }

  void forget_routes() override {
    names_.clear();
    names_are_fresh_until_ = {};
    statements_.clear();
  }

  bool advance_sequence(const TableName& sequence, std::int64_t value) override {
    return postgres::advance_sequence(in_transaction(), sequence, value);
  }

  Dialect dialect() override { return make_dialect(connection_, sequences_.has_value()); }

  std::vector<Instantiation> instantiations(const std::string& owner) override {
    if (!checkpoint_.tables_exist()) return {};
    return read_instantiations(connection_, owner);
  }

  void save(const std::string& owner, const Instantiation& instantiation) override {
    if (!checkpoint_.is_claimed() && !in_transaction_) checkpoint_.create_missing_tables();
    write_instantiation(in_transaction(), owner, instantiation);
  }

  std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) override {
    if (!checkpoint_.tables_exist()) return {};
    return read_discards(connection_, owner, after);
  }

  void save(const std::string& owner, const StoredDiscard& discard) override {
    write_discard(in_transaction(), owner, discard);
  }

  std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) override {
    if (!checkpoint_.is_claimed() && !checkpoint_.tables_exist()) return 0;
    return delete_discards(in_transaction(), owner, filter);
  }

  void commit(const trail::Position& position, std::string_view csn,
              Durability durability) override {
    if (!in_transaction_) queue("BEGIN");
    if (durability == Durability::durable) queue("SET LOCAL synchronous_commit = on");
    checkpoint_.queue_move(position, csn);
    awaited_.push_back({.kind = Awaited::Kind::checkpoint});
    // Otherwise it wrote nothing, or has held the checkpoint's row since its first statement.
    if (has_stand_in_) collect();
    queue_commit();
    collect();
    checkpoint_.moved(position);
    end();
  }

  void commit_set_up() override {
    in_transaction().execute("SET LOCAL synchronous_commit = on");
    queue_commit();
    collect();
    end();
  }

  void roll_back() override {
    connection_.execute("ROLLBACK");
    planned_for_ = KeyKind::unique;
    end();
  }

 private:
  using Prepared = StatementCache::Prepared;

  // What the result of a queued statement is checked for.
  struct Awaited {
    enum class Kind : std::uint8_t { success, checkpoint, guard, rows };
    Kind kind = Kind::success;
    const RowSet* set = nullptr;
    std::size_t index = 0;
    bool counts_itself = false;
  };

  std::optional<Rejection> send(const Prepared& prepared, const RowSet& set, std::size_t index) {
    const Statement& statement = prepared.statement;
    if (std::exchange(prepared.guard->last_run, stage_) != stage_) {
      connection_.queue_prepared(prepared.guard->name, {}, Format::text);
      awaited_.push_back({Awaited::Kind::guard, &set, index});
    }
    const Awaited awaited{Awaited::Kind::rows, &set, index, statement.counts_itself};
    if (statement.copy && is_worth_copying(set)) {
      if (auto rejection = collect()) return rejection;
      CopyEncoder data{statement, set};
      return check(awaited, connection_.copy_in(statement.copy->sql, [&] { return data.next(); }));
    }
    if (set.shape.operation != Operation::insert) plan_for(set.route->key_kind);
    connection_.queue_prepared(prepared.name, encode_parameters(statement, set), Format::binary);
    awaited_.push_back(awaited);
    return awaited_.size() < kMostStatementsInFlight ? std::nullopt : collect();
  }

  void name_column(Rejection& rejection, const Statement& statement, const RowSet& set) {
    if (!std::exchange(rejected_a_value_, false) || set.rows.size() != 1) return;
    const std::string column = find_unfit_column(connection_, statement, set);
    connection_.execute("ROLLBACK TO before_sets");
    if (!column.empty())
      rejection.error = fmt::format("column {} cannot hold its value: {}", column, rejection.error);
  }

  void plan_for(KeyKind kind) {
    if (std::exchange(planned_for_, kind) != kind) queue(planner_settings(kind));
  }

  void begin() {
    if (std::exchange(in_transaction_, true)) return;
    if (!checkpoint_.is_claimed()) {
      connection_.execute("BEGIN; " + checkpoint_.stand_in());
      return;
    }
    queue("BEGIN");
    has_stand_in_ = checkpoint_.is_shared();
    if (has_stand_in_) return awaited_.resize(awaited_.size() + checkpoint_.queue_stand_in());
    checkpoint_.queue_hold();
    awaited_.push_back({.kind = Awaited::Kind::checkpoint});
  }

  bool keeps_versions() {
    return connection_.execute("SELECT to_regclass('trailspan.passed') IS NOT NULL").flag();
  }

  [[noreturn]] void fail(DatabaseError error) const {
    if (yields_ && (error.state() == sqlstate::kLockNotAvailable || error.state() == "40P01"))
      throw Yielded{"another session of the target has locked the same rows"};
    throw std::move(error);
  }

  // For statements that are run at once.
  Connection& in_transaction() {
    begin();
    collect();
    return connection_;
  }

  void queue_commit() {
    if (sequences_) awaited_.resize(awaited_.size() + sequences_->queue_advances());
    queue("COMMIT");
  }

  void end() {
    if (sequences_) sequences_->forget();
    in_transaction_ = has_stand_in_ = has_savepoint_ = yields_ = false;
    ++stage_;
  }

  void queue(const std::string& sql) {
    connection_.queue(sql);
    awaited_.emplace_back();
  }

  std::optional<Rejection> collect() {
    const std::vector<Result> results = connection_.run_queue();
    const std::vector<Awaited> awaited = std::exchange(awaited_, {});
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (auto rejection = check(awaited[i], results[i])) return rejection;
    }
    return std::nullopt;
  }

  std::optional<Rejection> check(const Awaited& awaited, const Result& result) {
    if (awaited.kind == Awaited::Kind::checkpoint) checkpoint_.verify(result);
    if (result.failed()) {
      DatabaseError error = result.error(fmt::format("cannot write to {}", connection_.name()));
      if (awaited.kind == Awaited::Kind::guard && error.state() == sqlstate::kNotSupported) {
        throw Error{Recovery::retry,
                    {.failed = fmt::format("table {} has been altered",
                                           awaited.set->route->target.text())}};
      }
      if (awaited.set == nullptr || error.recovery() == Recovery::retry) fail(std::move(error));
      rejected_a_value_ = error.state().starts_with("22");
      return Rejection{
          .set = awaited.index, .error = error.explanation().cause, .sqlstate = error.state()};
    }
    if (awaited.kind != Awaited::Kind::rows) return std::nullopt;
    const std::uint64_t wanted = awaited.set->must_be_absent ? 0 : awaited.set->rows.size();
    const auto count = [&](int column) {
      return awaited.counts_itself ? static_cast<std::uint64_t>(result.integer(0, column))
                                   : result.affected();
    };
    if (count(0) == wanted && count(1) == wanted) return std::nullopt;
    return Rejection{.set = awaited.index, .matched = count(0)};
  }

  Connection connection_;
  StatementCache statements_{connection_};
  CheckpointRow checkpoint_{connection_};
  std::optional<Sequences> sequences_;

  std::map<TableName, std::vector<TableName>> names_;  // by their lower case
  Instant names_are_fresh_until_;  // or each of many missing tables would read them again
  std::vector<Awaited> awaited_;

  bool in_transaction_ = false;
  bool has_stand_in_ = false;
  bool has_savepoint_ = false;
  bool yields_ = false;
  bool rejected_a_value_ = false;
  std::uint64_t stage_ = 1;                // grows whenever locks are given up
  KeyKind planned_for_ = KeyKind::unique;  // and so again whenever apply() returns
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseAddress& address) {
  return std::make_unique<PostgresTarget>(address);
}

}  // namespace trailspan::postgres
