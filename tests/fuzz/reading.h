#pragma once

#include "common/model/record.h"
#include "common/model/value_text.h"

namespace trailspan::test {

// Reads every value, as a replicat would.
class Reading final : public RecordSink {
 public:
  void write(const Record& record) override {
    const auto* change = std::get_if<Change>(&record);
    if (change == nullptr) return;
    std::vector<Cell> cells(change->table->columns.size());
    for (const Row row : {change->before, change->after}) {
      decode_row(row, cells);
      for (std::size_t i = 0; i < cells.size(); ++i) describe(change->table->columns[i], cells[i]);
    }
  }
};

}  // namespace trailspan::test
