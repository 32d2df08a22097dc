// Passes on what the TABLE statements of one trail take, as they shape it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <deque>

#include "common/mapping/rules.h"
#include "common/model/record.h"

namespace trailspan::mapping {

class Selector final : public RecordSink {
 public:
  Selector(const Rules& rules, RecordSink& output) : rules_{rules}, output_{output} {}

  void write(const Record& record) override;

 private:
  // Null if no statement takes the table.
  const Table* shaped(const Table& table);

  const Rules& rules_;
  RecordSink& output_;
  boost::unordered_flat_map<const Table*, const Table*> shapes_;
  std::deque<Table> own_tables_;
};

}  // namespace trailspan::mapping
