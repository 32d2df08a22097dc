// The changes between two states of a database, for the tables that an extract takes.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "common/mapping/rules.h"
#include "common/model/record.h"
#include "engines/sqlite/layout.h"
#include "engines/sqlite/page_map.h"
#include "engines/sqlite/schema_diff.h"

namespace trailspan::sqlite {

class DatabaseDiff {
 public:
  // Reads all of those tables in `start`, to learn which pages they have.
  DatabaseDiff(mapping::Rules rules, const Pages& start);

  // `before` is the last call's `after`, and `written` has every page that may differ between them.
  // `is_net`: they are more than one commit apart.
  void diff(const Pages& before, const Pages& after, std::span<const PageNumber> written,
            bool is_net, RecordSink& sink);

  // As of the last `after`. The table must be one that is taken.
  [[nodiscard]] const Table& definition(const std::string& table) const;
  [[nodiscard]] const PageMap& map() const { return map_; }

 private:
  struct Captured {
    SchemaEntry entry;
    const Layout* layout = nullptr;
  };
  using Tables = std::map<TreeId, Captured>;

  Tables read_tables(const Pages& pages, const FileHeader& header);
  SchemaChange diff_schema(const Pages& before, const Pages& after, const FileHeader& header,
                           const Tables& tables);
  void report_gaps(const Tables& tables, RecordSink& sink);

  mapping::Rules rules_;
  FileHeader header_;
  Tables tables_;
  std::uint32_t trees_ = 0;
  PageMap map_;
  std::deque<Layout> layouts_;     // every version that was handed out
  std::set<std::string> vacated_;  // the lower-case names of tables that were dropped or renamed
};

}  // namespace trailspan::sqlite
