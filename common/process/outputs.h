// The trails that an extract or a pump writes, with their counts and checkpoints.
//
// Each holds its own position, so a crash may leave some ahead of others. The caller then goes on
// from the earliest, and the others join in when their own position comes by.
#pragma once

#include "common/process/worker.h"
#include "common/protocol/outlet.h"
#include "common/trail/writer.h"

namespace trailspan::process {

// Begins a new file in each trail of a group that is not running.
void roll_trails_over(const Group& group, const params::Settings& settings, home::Catalog& catalog);

class Outputs final : public RecordSink {
 public:
  // Reaches the trails that the group's parameters name, here or in other homes.
  explicit Outputs(const Worker& worker);
  ~Outputs() override;
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  // Where the trails that exist stand in their source.
  std::vector<SourcePosition> tails();
  // The records to come follow `from`, where a new trail begins.
  void open(trail::ProducerId producer, const SourcePosition& from);
  [[nodiscard]] bool are_level() const;
  // Puts them all there, durably, if ALTER has asked for that. False if it has not.
  bool follow_move(const SourcePosition& position);

  void write(const Record& record) override;
  // From here on, write() puts what the trails take into one stream, and deliver() takes it back.
  void divert(RecordSink& detour) { detour_ = &detour; }
  void deliver(const Record& record);
  // For what was encrypted when it was read.
  void keep_encrypted();
  [[nodiscard]] bool has_unsynced_commit() const;
  const trail::DurablePosition& sync();
  void show_open_part();
  // Of the earliest.
  [[nodiscard]] const trail::DurablePosition& durable() const;

  // From the trails' readers and from SEND. Call it before each wait, and at least once a second.
  std::vector<UpstreamRequest> take_requests();
  // With these, those that turn readable when there are more.
  [[nodiscard]] std::vector<int> descriptors(std::vector<int> others) const;

 private:
  class Lane;

  void report();
  void take_selected(Lane& lane, const Record& record);
  void note(const Record& record);

  const Worker& worker_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  RecordSink* detour_ = nullptr;
  const Lane* diverted_for_ = nullptr;  // in the stream, table records follow a label of their lane
  std::string delivered_for_;
  Progress open_;       // names the transaction being written
  Progress committed_;  // and the last whole one
  std::vector<Marker> markers_;
  bool in_transaction_ = false;
};

}  // namespace trailspan::process
