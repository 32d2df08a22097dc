#include "engines/postgres/transaction.h"

#include <fmt/core.h>

#include "engines/postgres/row_data.h"

namespace trailspan::postgres {
namespace {

constexpr std::size_t kMostStatementsInFlight = 1000;
// Of two sessions in a deadlock, the one that has waited for a second is ended. That must not be
// the application's.
constexpr const char* kPatienceWithLocks = "SET LOCAL lock_timeout = '100ms'";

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

}  // namespace

Transaction::Transaction(Connection& connection, StatementCache& statements,
                         CheckpointRow& checkpoint, std::optional<Sequences>& sequences)
    : connection_{connection},
      statements_{statements},
      checkpoint_{checkpoint},
      sequences_{sequences} {
  connection_.execute(planner_settings(planned_for_));
}

void Transaction::with_scans(const std::function<void()>& work) {
  begin();
  plan_for(KeyKind::whole_row);
  collect();
  work();
  plan_for(KeyKind::unique);
  collect();
}

std::optional<Rejection> Transaction::apply(std::span<const RowSet> sets) {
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

LockedRows Transaction::lock(const Route& route, std::vector<RowChange> keys) {
  const RowSet set{&route, {.operation = Operation::remove, .only_locks = true}, std::move(keys)};
  const auto& [statement, name, guard] = statements_.find(set);
  begin();
  if (!std::exchange(yields_, true)) queue(kPatienceWithLocks);
  connection().queue_prepared(name, encode_parameters(statement, set), Format::binary);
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

void Transaction::commit(const trail::Position& position, std::string_view csn,
                         Durability durability) {
  if (!is_open_) queue("BEGIN");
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

void Transaction::commit_set_up() {
  connection().execute("SET LOCAL synchronous_commit = on");
  queue_commit();
  collect();
  end();
}

void Transaction::roll_back() {
  connection_.execute("ROLLBACK");
  planned_for_ = KeyKind::unique;
  end();
}

std::optional<Rejection> Transaction::send(const Prepared& prepared, const RowSet& set,
                                           std::size_t index) {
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

void Transaction::name_column(Rejection& rejection, const Statement& statement, const RowSet& set) {
  if (!std::exchange(rejected_a_value_, false) || set.rows.size() != 1) return;
  const std::string column = find_unfit_column(connection_, statement, set);
  connection_.execute("ROLLBACK TO before_sets");
  if (!column.empty())
    rejection.error = fmt::format("column {} cannot hold its value: {}", column, rejection.error);
}

void Transaction::plan_for(KeyKind kind) {
  if (std::exchange(planned_for_, kind) != kind) queue(planner_settings(kind));
}

void Transaction::begin() {
  if (std::exchange(is_open_, true)) return;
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

void Transaction::fail(DatabaseError error) const {
  if (yields_ && (error.state() == sqlstate::kLockNotAvailable || error.state() == "40P01"))
    throw Yielded{"another session of the target has locked the same rows"};
  throw std::move(error);
}

Connection& Transaction::connection() {
  begin();
  collect();
  return connection_;
}

void Transaction::queue_commit() {
  if (sequences_) awaited_.resize(awaited_.size() + sequences_->queue_advances());
  queue("COMMIT");
}

void Transaction::end() {
  if (sequences_) sequences_->forget();
  is_open_ = has_stand_in_ = has_savepoint_ = yields_ = false;
  ++stage_;
}

void Transaction::queue(const std::string& sql) {
  connection_.queue(sql);
  awaited_.emplace_back();
}

std::optional<Rejection> Transaction::collect() {
  const std::vector<Result> results = connection_.run_queue();
  const std::vector<Awaited> awaited = std::exchange(awaited_, {});
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (auto rejection = check(awaited[i], results[i])) return rejection;
  }
  return std::nullopt;
}

std::optional<Rejection> Transaction::check(const Awaited& awaited, const Result& result) {
  if (awaited.kind == Awaited::Kind::checkpoint) checkpoint_.verify(result);
  if (result.failed()) {
    DatabaseError error = result.error(fmt::format("cannot write to {}", connection_.name()));
    if (awaited.kind == Awaited::Kind::guard && error.state() == sqlstate::kNotSupported) {
      throw Error{
          Recovery::retry,
          {.failed = fmt::format("table {} has been altered", awaited.set->route->target.text())}};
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

}  // namespace trailspan::postgres
