// The log of what replicats have written to a database, for extracts that are to leave that out.
//
// An extract that follows commit by commit needs only to see that the log has grown. One that has
// to send a net transaction needs every row, to tell the application's part from the replicats'.
// The log is kept only while such an extract is registered. Its last entry is never removed, so its
// numbers only grow.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

using EntryNumber = std::int64_t;

// The extracts' side, which writes only to start, shorten and end the log.
void register_log_reader(const Path& database, const std::string& capture);
void unregister_log_reader(const Path& database, const std::string& capture);
// The capture needs no entry up to that one again. False if the database was busy.
bool shorten_log(const Path& database, const std::string& capture, EntryNumber read);

struct LogEntry {
  EntryNumber number = 0;
  std::string_view table{};
  // Of the stored columns, and empty where there was no row.
  Row before{};
  Row after{};
};

// Reads the log from states of the database, which must come in order.
class LogReader {
 public:
  // Zero if there is none.
  EntryNumber last(const Pages& pages);
  void read(const Pages& pages, EntryNumber after,
            const std::function<void(const LogEntry&)>& take);

 private:
  FileHeader find(const Pages& pages);

  std::optional<std::uint32_t> schema_cookie_;
  PageNumber root_ = 0;
};

// The replicat's side: triggers that only its own connection has.
class LogWriter {
 public:
  explicit LogWriter(SqliteFile& database);

  // In a write transaction, after any change of the schema and any rollback.
  void reset();
  // In a write transaction, before the table is written.
  void watch(const std::string& table);
  void switch_off() { is_on_ = false; }

 private:
  SqliteFile& database_;
  bool is_kept_ = false;
  bool is_on_ = true;
  std::set<std::string> watched_;
};

}  // namespace trailspan::sqlite
