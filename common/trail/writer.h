// Appends source transactions to a trail.
//
// Invariant: every byte before durable() is on disk, and the last of them ends a commit. Nothing
// later is acknowledged, or final for readers, because a source may discard what we acknowledge.
// After a crash: the next writer cuts off an unfinished transaction and resumes at the last commit.
// After a failed call: the files' contents are unknown, so every later call throws.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/model/record.h"
#include "common/trail/records.h"
#include "common/trail/store.h"

namespace trailspan::trail {

// A source position whose transactions are safely in the trail. Only a Writer makes one.
class DurablePosition {
 public:
  [[nodiscard]] const SourcePosition& source() const { return tail_.source; }
  [[nodiscard]] const Position& trail() const { return tail_.head.end; }

 private:
  friend class Writer;
  Tail tail_;
};

class Writer final : public RecordSink {
 public:
  struct Options {
    std::string name{};  // for messages
    ProducerId producer{};
    std::uint64_t file_size = 500 * kMegabyte;
    SourcePosition start{};             // where a new trail begins
    std::optional<Position> written{};  // how far this producer is known to have got before
    bool encrypts = false;
  };

  Writer(Store& store, Options options);

  void write(const Record& record) override;
  // Each holds from the next frame on. With nothing else to write, the next sync() starts the file.
  void encrypt();
  void roll_over();

  [[nodiscard]] bool has_unsynced_commit() const { return unsynced_ || progress_.has_value(); }
  // May be called in the middle of a transaction.
  const DurablePosition& sync();
  // Syncs if that lets readers look further into a large transaction.
  void show_open_part();
  [[nodiscard]] const DurablePosition& durable() const { return durable_; }

 private:
  struct Definition {
    std::string payload;
    std::optional<FileNumber> written_in{};
    bool in_frame = false;
  };

  void check_continuity(const std::optional<Tail>& tail) const;
  TableHandle handle_for(const Table& table);
  void commit(const Commit& commit);
  void write_progress();
  void finish_frame(FrameKind kind);
  void roll_over_for(std::size_t size);
  void start_file(FileNumber number);
  Frame emit(FrameKind kind, std::string_view payload);
  void flush();
  template <typename Call>
  void guarded(Call call);

  Store& store_;
  Options options_;
  DurablePosition durable_;
  Tail committed_;
  bool unsynced_ = false;
  bool failed_ = false;

  // Transactions that held nothing for us cost one small frame per sync, not one each.
  std::optional<SourcePosition> progress_;
  bool has_content_ = false;
  // Since the last commit that has a position. Readers could not take back anything but changes.
  bool has_only_changes_ = true;
  std::uint64_t open_size_ = 0;
  const std::uint64_t id_ = random_number();

  boost::unordered_flat_map<const Table*, TableHandle> handles_;
  std::vector<Definition> definitions_;
  std::vector<TableHandle> frame_tables_;
  std::string frame_;   // records of the frame being built
  std::string output_;  // whole frames that the store has not got yet
  Location end_;        // just after output_
  bool file_has_records_ = true;
  bool wants_new_file_ = false;
  std::optional<Encryptor> encryptor_;
};

}  // namespace trailspan::trail
