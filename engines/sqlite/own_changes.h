// Takes the replicats' part out of a net transaction, and leaves the application's.
//
// A row that replicats have written went from the shadow's value to the first one that they found,
// from each that they left to the next that they found, and from the last that they left to its
// present one. Those steps are the application's, even where they add up to no change at all.
// Without a key there is no such story, and the copies of each row are counted instead. DDL on a
// table is the replicats' if they have run any on it.
#pragma once

#include <map>
#include <set>

#include "common/mapping/rules.h"
#include "common/model/record.h"
#include "engines/sqlite/applied_log.h"

namespace trailspan::sqlite {

// The net transaction's records pass through it.
class OwnChanges final : public RecordSink {
 public:
  // `read` is the log's last entry in `before`.
  OwnChanges(const Pages& before, const Pages& after, LogReader& log, EntryNumber read,
             const mapping::Rules& rules, RecordSink& sink);

  void write(const Record& record) override;
  // Sends what was held back. The tables must outlive the sink, so it takes them from the caller.
  void finish(const std::function<const Table&(const std::string& name)>& definition);

 private:
  // In the order of one row's story.
  enum class Moment : std::uint8_t { shadow, found, left, present };

  struct Logged {
    Layout layout;
    std::string sql;
    bool is_usable = true;  // its columns have been the same throughout
  };

  void note_entry(Logged& logged, const LogEntry& entry);
  void write_ddl(Ddl ddl);
  void note_state(const Pages& pages, Moment moment);
  void note(const Table& table, const std::string& key, Row row, EntryNumber number, Moment moment);
  bool is_logged(const Table& table, Row row);
  std::string key_of(const Table& table, Row row);
  void tell_stories(const Table& table);
  void count_copies(const Table& table);
  void emit(const Table& table, Row before, Row after);

  RecordSink& sink_;
  std::map<std::string, Logged, std::less<>> tables_;
  std::set<std::string> altered_;  // by replicats
  SqliteFile rows_;
  SqliteStatement insert_;
  SqliteStatement lookup_;
  std::vector<Cell> cells_;
};

}  // namespace trailspan::sqlite
