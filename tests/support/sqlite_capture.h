// A SQLite source that a test steps by hand, and a replica in memory that follows its records.
#pragma once

#include <map>
#include <set>

#include "common/trail/local_store.h"
#include "engines/api/source.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {

// Rows by table. Each value is written with its kind, and a real with all its bits.
using TypedTables = std::map<std::string, std::multiset<std::string>>;

// By SELECT. It leaves out empty tables, and virtual columns.
TypedTables typed_tables(SqliteDatabase& database);

class Replica final : public RecordSink {
 public:
  // Throws if a change names an old row that is not there.
  void write(const Record& record) override;

  TypedTables tables;
  // Of the transactions that held something: the operations, as in "UUI", with "~" for a net one.
  std::vector<std::string> transactions;

 private:
  std::string open_;
};

class SteppedCapture {
 public:
  // Capture begins here, and the replica starts equal.
  explicit SteppedCapture(SqliteDatabase& database, bool takes_replicated = true);

  // One turn of extract's loop, starting it if need be. The replica then reads the trail.
  void step();
  void stop() { session_.reset(); }
  // Reads what is new in the trail, which a crash must never take back.
  void follow();

  FaultyDisk files;
  Replica replica;
  RecordSink* follower = &replica;

 private:
  struct Session {
    explicit Session(SteppedCapture& owner);
    trail::LocalStore store;
    trail::Writer writer;
    std::unique_ptr<Source> source;
  };

  TemporaryFolder folder_;
  SourceOptions options_;
  trail::Name trail_{folder_.path() / "aa"};
  std::optional<Session> session_;
  std::optional<trail::Position> read_;
};

}  // namespace trailspan::test
