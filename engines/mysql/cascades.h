// InnoDB does not log what foreign keys do to children. This says what they must have done.
#pragma once

#include <string>
#include <vector>

#include "common/model/cascade.h"
#include "engines/mysql/history.h"
#include "engines/mysql/layout.h"

namespace trailspan::mysql {

class Cascades {
 public:
  // Those that start at a table and may reach one that is wanted.
  Cascades(History& history, const Definition& parent);

  [[nodiscard]] bool empty() const { return all_.empty(); }
  // Of an update, or of a delete if `after` is null.
  void note(const Layout& layout, const StoredRow& before, const StoredRow* after);
  // Tells of what has been noted since the last time.
  void flush(RecordSink& sink);

 private:
  struct Start {
    Cascade cascade{};
    ColumnList columns{};              // the parent's
    std::vector<TableName> reached{};  // those that are wanted, in the order of the links
    bool lacks_values = false;
  };

  std::vector<Start> all_;
};

}  // namespace trailspan::mysql
