// A database that takes changes. It decides nothing about order or grouping: it applies the sets
// of rows that it is given, in the order given, and says when one does not fit.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/home/group.h"
#include "common/model/record.h"
#include "common/model/value_text.h"
#include "common/trail/position.h"
#include "engines/api/dialect.h"

namespace trailspan {

struct TargetColumn {
  std::string name{};
  bool generated = false;
};

struct TargetTable {
  std::vector<TargetColumn> columns{};
  bool takes_any_columns = false;  // and so lists none
  // Those that the target enforces at once, on columns that are never NULL. The primary key first.
  std::vector<ColumnList> unique_keys{};
  // Our writes run code there, which may see their order and their number.
  bool reacts = false;
  // Holds the versions of its rows: the primary key as k1, k2 and so on; clock; site, which is NULL
  // for this one; and deleted.
  std::optional<TableName> versions{};
};

enum class KeyKind : std::uint8_t {
  unique,      // the target enforces it
  unenforced,  // each row must be checked to match exactly one
  whole_row,   // there is none: equal rows are interchangeable, and each change takes one of them
};

// How the rows of one source definition reach one target table. It outlives the Target's use of it.
struct Route {
  const Table* source = nullptr;
  TableName target{};
  std::vector<std::string> target_columns{};  // one per source column; empty if it is not written
  ColumnList key{};
  KeyKind key_kind = KeyKind::unique;
  // A row must also still hold the old values of what is overwritten or deleted.
  bool compares = false;
  bool only_looks = false;  // Target::lock() need not hold its rows

  [[nodiscard]] ColumnList copied_columns() const;
};

// What the rows of a set have in common, so that one statement serves them all.
struct Shape {
  Operation operation = Operation::insert;
  ColumnList written{};
  ColumnList null_keys{};   // the key columns that hold NULL
  ColumnList compared{};    // beside the key: those that must hold exactly their old values
  bool only_locks = false;  // see Target::lock()

  auto operator<=>(const Shape&) const = default;
};

// Each points at one cell per source column.
struct RowChange {
  const Cell* before = nullptr;  // the key cells find the row; null for an insert
  const Cell* after = nullptr;   // null for a delete
};

// Its rows are independent of each other, and each must affect exactly one row.
struct RowSet {
  const Route* route = nullptr;
  Shape shape{};
  std::vector<RowChange> rows{};
  bool must_be_absent = false;  // a delete that is only a check, and must affect no row
};

// Rows as the target holds them.
struct LockedRows {
  static constexpr std::size_t kMostAlike = 5000;

  std::vector<Column> columns{};  // the target's, one for each of the route's source
  std::vector<std::optional<std::string>> rows{};  // encoded; one for each that was asked for
  std::vector<std::string>
      alike{};  // more rows with those keys: all, or at least kMostAlike in all

  // The place for a row that has been found for a key. Null if there are enough.
  std::string* add(std::size_t key);
};

struct Rejection {
  std::size_t set = 0;
  std::string error{};        // the database's own words; empty if only the count was wrong
  std::uint64_t matched = 0;  // the count, then
  std::string sqlstate{};     // of the error

  static Rejection of(const Unfit& unfit, const std::string& column);
};

// Grows each time that a new process takes a checkpoint over, which shuts the earlier one out.
enum class Epoch : std::int64_t {};

struct Claim {
  trail::Position position{};
  Epoch epoch{};
};

struct ClaimRequest {
  std::string group{};
  trail::Position copy{};       // the home's copy of the checkpoint, or the group's start
  bool must_exist = false;      // the group has applied something before
  std::optional<Epoch> held{};  // by this process, before it lost its connection

  // What Target::claim() is to store and return, given the checkpoint that it has found.
  [[nodiscard]] std::optional<Claim> decide(const std::optional<Claim>& found,
                                            const std::string& database) const;
};

// As any replicat, of any home, has left it on a target.
struct StoredCheckpoint {
  std::string group{};
  trail::TrailId trail{};
  trail::Location location{};
  std::string csn{};
};

Error checkpoint_taken_over(const std::string& database, const std::string& group);

enum class Durability : std::uint8_t {
  lazy,     // a crash may take the transaction back, together with its checkpoint
  durable,  // it survives, and so do all before it
};

// What a replicat knows of how one source table came to be on the target.
struct Instantiation {
  TableName source{};
  std::string csn{};                   // the copy began with the transactions up to this one
  std::string state{};                 // of its load; only replicat can interpret it
  std::vector<std::string> rebuild{};  // what brings back the indexes that its load has dropped
};

// How a target stores `rebuild`.
std::string encode_texts(const std::vector<std::string>& texts);
std::vector<std::string> decode_texts(std::string_view bytes);

// Whose instantiations they are. A group that is given another trail starts without any, but a
// task has a new trail for each run, and must find what an unfinished one has left.
std::string instantiation_owner(const Group& group, trail::TrailId trail);
// Those that any replicat may choose to filter by.
inline const std::string kNoOwner;

// A change that a replicat has set aside, so that it can be applied later.
struct StoredDiscard {
  std::int64_t number = 0;  // given by the target, in order
  std::string source{};     // the table
  std::string target{};     // empty if the whole transaction was discarded, for every target
  std::int64_t key = 0;     // a hash of the row's; zero if it has none
  std::string csn{};
  std::string error{};
  std::string change{};  // only replicat can interpret it
};

// Each part that is given must hold. A discard for every target is one for `target` too.
struct DiscardFilter {
  std::optional<std::int64_t> number{};
  std::optional<std::string> source{};
  std::optional<std::int64_t> key{};
  std::optional<std::string> target{};

  // In the SQL that all engines share. `parameter` adds a text, and returns what stands for it.
  [[nodiscard]] std::string condition(
      const std::string& owner,
      const std::function<std::string(const std::string&)>& parameter) const;
};

// The target's own application wants the same rows, and must not be the one to lose a deadlock.
// After roll_back() the Target can be used again.
class Yielded : public Error {
 public:
  explicit Yielded(std::string what) : Error{Recovery::retry, {.failed = std::move(what)}} {}
};

class Publisher;

// Writes begin a transaction, which only commit() ends well. A passing fault throws an Error that
// may be retried, after which the Target is spent.
class Target {
 public:
  virtual ~Target() = default;

  // If there is one, changes go to it, and none of the calls on rows or DDL below is made.
  virtual Publisher* publisher() { return nullptr; }

  // Durably takes over the group's checkpoint. Nothing if it is missing and ought not to be.
  // Throws if a later process has it.
  virtual std::optional<Claim> claim(const ClaimRequest& request) = 0;

  // A second session with the same claim, for another thread. Both may write at once, but must
  // commit in turn. It waits only briefly for a lock.
  virtual std::unique_ptr<Target> open_twin() { return nullptr; }
  // False in a transaction, and if the engine has one writer at a time.
  [[nodiscard]] virtual bool can_leave_to_twin() const { return false; }

  virtual void forget_checkpoint(const std::string& group, trail::TrailId trail) = 0;
  virtual std::vector<StoredCheckpoint> checkpoints() = 0;
  // What capture knows our transactions by, in place of the usual tag. With none, it takes them
  // for the application's own. Call it first.
  virtual void set_tag(const std::string& tag) = 0;
  // From here on, what numbers a table's new rows is moved past the rows that we write to it.
  virtual void advance_sequences() = 0;

  // The tables of this name, in any letter case.
  virtual std::vector<TableName> find_tables(const TableName& name) = 0;
  virtual TargetTable describe(const TableName& table) = 0;

  virtual bool has_partition(const TableName& table, const std::string& partition) = 0;
  virtual bool holds_rows(const TableName& table) = 0;
  // For each foreign key from or to these tables, by its description: the rows that lack their
  // parent. Our writes do not check them.
  virtual std::map<std::string, std::uint64_t> count_orphans(std::span<const TableName> tables) = 0;
  // Why this user could not write to the table or, if it is missing, create it.
  virtual std::optional<Error> find_obstacle(const TableName& table) = 0;

  // All or nothing: after a rejection the transaction is as it was before the call.
  virtual std::optional<Rejection> apply(std::span<const RowSet> sets) = 0;
  // Reads the rows that have these keys, and keeps others from changing them until the commit. From
  // here to the commit, any call may throw Yielded.
  virtual LockedRows lock(const Route& route, std::vector<RowChange> keys) = 0;
  // See Begin::site.
  virtual std::string site() = 0;
  // For a target that keeps versions. Those that it gives from now on are above this one.
  virtual void pass_version(Version /*version*/) {}
  virtual void forget_versions(Version /*before*/) {}
  // Together, since they may refer to each other. The names are the target's.
  virtual void truncate(std::span<const Truncate> tables) = 0;

  // Drops the indexes that are better built after a load. Returns the statements that rebuild them.
  virtual std::vector<std::string> drop_indexes(const TableName& table) = 0;
  // Runs statements in this engine's SQL, all or none.
  virtual void run(std::span<const std::string> statements) = 0;
  // Runs DDL, or changes nothing. If it may have changed a table, call forget_routes() next.
  virtual std::optional<Rejection> alter(const std::string& sql) = 0;
  // If the dialect's DDL commits, alter() runs no statement that it had run before a crash or
  // roll_back(). That ends with the commit after this call, and with any that moves the checkpoint.
  virtual void forget_ddl() {}
  // Every table is described anew from here on, and no Route is used again.
  virtual void forget_routes() = 0;
  virtual Dialect dialect() = 0;
  // Moves it up to that number. False if there is no such sequence that this user may move.
  virtual bool advance_sequence(const TableName& sequence, std::int64_t value) = 0;

  virtual std::vector<Instantiation> instantiations(const std::string& owner) = 0;
  // One that says nothing is removed.
  virtual void save(const std::string& owner, const Instantiation& instantiation) = 0;

  // The first few after that number. Owners are those of instantiations.
  virtual std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) = 0;
  virtual void save(const std::string& owner, const StoredDiscard& discard) = 0;
  // Returns how many there were.
  virtual std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) = 0;

  // Commits the writes and the new checkpoint as one, if the old one is still ours.
  virtual void commit(const trail::Position& position, std::string_view csn,
                      Durability durability) = 0;
  // Durably, for a caller that has claimed no checkpoint.
  virtual void commit_set_up() = 0;
  virtual void roll_back() = 0;
};

void for_each_discard(Target& target, const std::string& owner,
                      const std::function<void(const StoredDiscard&)>& take);

}  // namespace trailspan
