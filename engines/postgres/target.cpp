#include "engines/postgres/target.h"

#include <fmt/core.h>

#include <map>

#include "engines/postgres/dialect.h"
#include "engines/postgres/discards.h"
#include "engines/postgres/instantiations.h"
#include "engines/postgres/obstacles.h"
#include "engines/postgres/orphans.h"
#include "engines/postgres/position.h"
#include "engines/postgres/transaction.h"

namespace trailspan::postgres {
namespace {

// Less than a deadlock takes to be found, so that it is the twin that gives way.
constexpr const char* kPatienceOfTwin = "SET lock_timeout = '500ms'";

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
    connection_.execute("SET synchronous_commit = off; SET trailspan.replicat = on");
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

  [[nodiscard]] bool can_leave_to_twin() const override { return !transaction_.is_open(); }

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
    std::map<std::string, std::uint64_t> counts;
    transaction_.with_scans([&] { counts = postgres::count_orphans(connection_, tables); });
    return counts;
  }

  std::optional<Error> find_obstacle(const TableName& table) override {
    auto obstacle = find_target_obstacle(connection_, table);
    return obstacle || !sequences_ ? obstacle : sequences_->find_obstacle(table);
  }

  std::optional<Rejection> apply(std::span<const RowSet> sets) override {
    return transaction_.apply(sets);
  }

  LockedRows lock(const Route& route, std::vector<RowChange> keys) override {
    return transaction_.lock(route, std::move(keys));
  }

  std::string site() override { return site_of(connection_); }

  void pass_version(Version version) override {
    if (!keeps_versions()) return;
    transaction_.connection().execute(
        "SELECT setval('trailspan.passed', greatest(last_value, $1)) FROM trailspan.passed",
        {std::to_string(static_cast<std::int64_t>(version))});
  }

  void forget_versions(Version before) override {
    if (!keeps_versions()) return;
    transaction_.connection().execute("SELECT trailspan.forget_versions($1)",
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
    return postgres::drop_indexes(transaction_.connection(), table);
  }

  void run(std::span<const std::string> statements) override {
    names_are_fresh_until_ = {};
    try {
      transaction_.connection().execute("SAVEPOINT script");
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
    std::optional<Rejection> rejection;
    transaction_.with_scans([&] {
      try {
        run(std::array<std::string, 2>{"SET LOCAL check_function_bodies = off", sql});
      } catch (const DatabaseError& error) {
        if (error.recovery() == Recovery::retry) throw;
        rejection = {.error = error.explanation().cause, .sqlstate = error.state()};
      }
    });
    return rejection;
  }

  void forget_routes() override {
    names_.clear();
    names_are_fresh_until_ = {};
    statements_.clear();
  }

  bool advance_sequence(const TableName& sequence, std::int64_t value) override {
    return postgres::advance_sequence(transaction_.connection(), sequence, value);
  }

  Dialect dialect() override { return make_dialect(connection_, sequences_.has_value()); }

  std::vector<Instantiation> instantiations(const std::string& owner) override {
    if (!checkpoint_.tables_exist()) return {};
    return read_instantiations(connection_, owner);
  }

  void save(const std::string& owner, const Instantiation& instantiation) override {
    if (!checkpoint_.is_claimed() && !transaction_.is_open()) checkpoint_.create_missing_tables();
    write_instantiation(transaction_.connection(), owner, instantiation);
  }

  std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) override {
    if (!checkpoint_.tables_exist()) return {};
    return read_discards(connection_, owner, after);
  }

  void save(const std::string& owner, const StoredDiscard& discard) override {
    write_discard(transaction_.connection(), owner, discard);
  }

  std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) override {
    if (!checkpoint_.is_claimed() && !checkpoint_.tables_exist()) return 0;
    return delete_discards(transaction_.connection(), owner, filter);
  }

  void commit(const trail::Position& position, std::string_view csn,
              Durability durability) override {
    transaction_.commit(position, csn, durability);
  }
  void commit_set_up() override { transaction_.commit_set_up(); }
  void roll_back() override { transaction_.roll_back(); }

 private:
  bool keeps_versions() {
    return connection_.execute("SELECT to_regclass('trailspan.passed') IS NOT NULL").flag();
  }

  Connection connection_;
  StatementCache statements_{connection_};
  CheckpointRow checkpoint_{connection_};
  std::optional<Sequences> sequences_;
  Transaction transaction_{connection_, statements_, checkpoint_, sequences_};

  std::map<TableName, std::vector<TableName>> names_;  // by their lower case
  Instant names_are_fresh_until_;  // or each of many missing tables would read them again
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseAddress& address) {
  return std::make_unique<PostgresTarget>(address);
}

}  // namespace trailspan::postgres
