// Passes on what the TABLE statements of one trail take, as they shape it.
//
// Invariant: no value that they leave out gets past it, be it in a change, in a snapshot's rows or
// in a hash of those.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <deque>
#include <map>
#include <memory>

#include "common/mapping/mapper.h"

namespace trailspan::mapping {

// One definition of a table, as its TABLE statement hands it on.
struct Selection {
  // Throws if the statement does not fit the table. The rules must select it.
  Selection(const Rules& rules, const Table& source);

  const Rule& rule;
  std::unique_ptr<Mapper> mapper;  // null if the rows pass as they are
  Table table;
};

class Selector final : public RecordSink {
 public:
  Selector(const Rules& rules, RecordSink& output) : rules_{rules}, output_{output} {}

  void write(const Record& record) override;
  // A request from the trail's readers, in the terms of whatever feeds us.
  [[nodiscard]] UpstreamRequest for_source(UpstreamRequest request) const;

 private:
  void take(const Begin& begin);
  void take(const Change& change);
  void take(Truncate truncate);
  void take(Gap gap);
  void take(const Ddl& ddl);
  void take(const SequenceValue& reached);
  void take(Answer answer);
  void take(const auto& other) { output_.write(other); }

  // Null if no statement takes the table.
  const Selection* select(const Table& table);

  const Rules& rules_;
  RecordSink& output_;
  boost::unordered_flat_map<const Table*, const Selection*> known_;
  std::deque<Selection> selections_;
  std::map<TableName, TableName> source_names_;  // by the names that they have in the trail
  expression::Occasion occasion_;
  bool has_ddl_ = false;      // in this transaction
  bool is_excluded_ = false;  // by its tag
};

}  // namespace trailspan::mapping
