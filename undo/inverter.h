// Turns a change into the one that takes it back.
//
// An insert becomes a delete, and a delete an insert. An update's row before is the whole row that
// it left, and its row after has only the columns that it changed, so that later changes to other
// columns survive.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/model/record.h"

namespace trailspan::undo {

class Inverter {
 public:
  // Throws if the source did not log an old value that is needed. The result's rows last until the
  // next call or as long as those of `change`, and its table as long as the inverter.
  Change invert(const Change& change);

 private:
  const Table& with_old_values(const Table& table);
  void invert_update(const Change& change, Change& inverse);

  std::map<const Table*, Table> tables_;
  std::vector<Cell> old_cells_;
  std::vector<Cell> new_cells_;
  std::string before_;
  std::string after_;
};

}  // namespace trailspan::undo
