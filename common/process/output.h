// The trail that an extract or a pump writes, with its counts and checkpoints.
#pragma once

#include <memory>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/process/worker.h"
#include "common/protocol/outlet.h"
#include "common/trail/writer.h"

namespace trailspan::process {

// Opens the trail that the group's parameters name, here or in another home.
std::unique_ptr<protocol::Outlet> open_outlet(const Worker& worker);

class Output final : public RecordSink {
 public:
  // `start` is where the source is read from if the trail is new.
  Output(const Worker& worker, trail::Store& store, trail::ProducerId producer,
         SourcePosition start);

  void write(const Record& record) override;
  [[nodiscard]] bool has_unsynced_commit() const { return writer_.has_unsynced_commit(); }
  const trail::DurablePosition& sync();
  [[nodiscard]] const trail::DurablePosition& durable() const { return writer_.durable(); }

 private:
  void report();
  Statistics::Line line_for(const Table& table);
  Statistics::Line line_for(const TableName& table);

  const Worker& worker_;
  trail::Writer writer_;
  Progress open_;       // names the transaction being written
  Progress committed_;  // and the last whole one
  bool in_transaction_ = false;
  boost::unordered_flat_map<const Table*, Statistics::Line> lines_;
};

}  // namespace trailspan::process
