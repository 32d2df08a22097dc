// The log of what replicats have written to a database, for extracts that are to leave that out.
//
// An extract that follows commit by commit needs only to see that the log has grown. One that has
// to send a net transaction needs every row, to tell the application's part from the replicats'.
// The log is kept only while such an extract has a file in the folder beside the database, which
// says how far it has read. So a database that no replicat writes to is not written at all. The
// last entry is never removed, and the numbers only grow.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "common/base/time.h"
#include "common/mapping/replicated.h"
#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

using EntryNumber = std::int64_t;

// The extracts' side.
void register_log_reader(const Path& database, const std::string& capture);
void unregister_log_reader(const Path& database, const std::string& capture);
// The capture needs no entry up to that one again.
void report_log_read(const Path& database, const std::string& capture, EntryNumber read);

struct LogEntry {
  EntryNumber number = 0;
  std::string_view tag{};
  std::string_view table{};
  // Of the stored columns, and empty where there was no row. Both are for DDL.
  Row before{};
  Row after{};
};

// Reads the log from states of the database, which must come in order.
class LogReader {
 public:
  struct Last {
    EntryNumber number = 0;  // zero if there is none
    std::string tag{};
  };

  Last last(const Pages& pages);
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
  LogWriter(SqliteFile& database, const Path& path);

  void set_tag(const std::string& tag) { tag_ = tag; }
  // At the start of a write transaction.
  void begin();
  // In a write transaction, after any change of the schema and any rollback.
  void reset();
  // In a write transaction, before the table is written.
  void watch(const std::string& table);
  // Logs which tables `run` changes the definitions of.
  void watch_ddl(const std::function<void()>& run);

 private:
  SqliteFile& database_;
  Path readers_;
  std::string tag_{mapping::kUsualTag};
  bool is_kept_ = false;
  std::set<std::string> watched_;
  Interval shortening_{5s};
};

}  // namespace trailspan::sqlite
