// Statements of a parameter file, put to a table with no database behind it.
#pragma once

#include <string>
#include <vector>

#include "common/mapping/mapper.h"
#include "common/params/settings.h"

namespace trailspan::test {

// The rest of the file is made up, on one line before the statements.
params::Settings parse_table_statements(const std::string& statements);
params::Settings parse_map_statements(const std::string& statements);

// Table s.t, with columns of text encoding. The first is its key.
Table make_table(const std::vector<std::pair<std::string, ValueType>>& columns,
                 bool logs_whole_rows = true);

// Rows are written as "1|ada|NULL|?", where ? is a cell that is not sent.
std::string encode_cells(std::string_view cells);
std::string spell_row(const Table& table, Row row);

// "insert 1|a", "update 1|? > 2|a" or "delete 1|?"; an update may lack its old row.
class SpeltChange {
 public:
  SpeltChange(const Table& table, std::string_view text);
  SpeltChange(const SpeltChange&) = delete;
  SpeltChange& operator=(const SpeltChange&) = delete;

  Change change;

 private:
  std::string before_;
  std::string after_;
};
std::string spell_change(const Change& change);

}  // namespace trailspan::test
