// The run of transactions that a group takes: from BEGIN, ATCSN or AFTERCSN, up to END.
//
// It is one unbroken run, even where commit times are slightly out of order. Transactions with no
// CSN are not the source's, and always lie inside.
#pragma once

#include "common/process/worker.h"
#include "common/trail/search.h"

namespace trailspan::process {

class Window {
 public:
  enum class Side : std::uint8_t { before, inside, past };

  // A pump's or replicat's input must exist.
  explicit Window(const Worker& worker);

  // For each transaction in turn.
  Side locate(const Begin& transaction);
  // Spares a reader the files before the window.
  [[nodiscard]] trail::Position skip_ahead(const trail::Position& from) const;
  [[nodiscard]] bool is_open() const { return is_open_ || openings_.empty(); }
  // For a reader that goes back.
  void rewind() { is_open_ = false; }
  // Call it once a checkpoint lies durably inside: a later start need skip no more.
  void settle();

  [[nodiscard]] bool has_end() const { return closing_.has_value() || worker_.settings.end; }
  // True about once a second after the end has come. Only a later transaction proves that none is
  // still on its way, so the caller then asks for a marker.
  bool needs_proof_of_end() { return closing_ && wall_clock() > *closing_ && asking_.due(); }

 private:
  const Worker& worker_;
  trail::Order order_ = trail::Order::oldest_first;
  std::vector<trail::Bound> openings_;
  bool is_open_ = false;  // a transaction has reached them all
  std::optional<Timestamp> closing_;
  bool is_stored_ = false;
  Interval asking_{1s};
};

// Passes a trail's writer what lies in the window.
class WindowedSink final : public RecordSink {
 public:
  // `position` is where the output stands.
  WindowedSink(Window& window, RecordSink& output, SourcePosition position)
      : window_{window}, output_{output}, position_{std::move(position)} {}

  void write(const Record& record) override;
  // Call it after each sync.
  void synced();
  // It then passes nothing more.
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  Window& window_;
  RecordSink& output_;
  SourcePosition position_;  // of the last commit
  bool is_skipping_ = false;
  bool has_commit_inside_ = false;
  bool is_closed_ = false;
};

}  // namespace trailspan::process
