// Serves snapshots to the target's side, in between the changes.
//
// Invariant: a snapshot is announced behind every transaction that it holds, and ahead of every
// other. So a replicat that reaches the announcement has applied just what the snapshot shows.
// After a crash: the snapshots are gone, and whoever asks about one is told so.
#pragma once

#include <list>
#include <map>
#include <set>

#include "engines/api/source.h"
#include "extract/answer_writer.h"

namespace trailspan {

// The source's records pass through it on their way to the trail.
class SnapshotServer final : public RecordSink {
 public:
  SnapshotServer(Source& source, const SourceOptions& options, RecordSink& output)
      : source_{source},
        options_{options},
        output_{output},
        answers_{output},
        position_{options.start} {}

  void write(const Record& record) override;
  // Only while all that the source has passed on is synced and acknowledged.
  void serve(const UpstreamRequest& request);
  // Writes the answers that are ready. False if there were none; descriptor() tells of more.
  bool tend();
  [[nodiscard]] int descriptor() const { return ready_.descriptor(); }

 private:
  struct Served {
    Served(std::unique_ptr<Snapshot> snapshot, const Wakeup& ready, Ticket asked_as)
        : reader{std::move(snapshot), ready}, ticket{asked_as} {}

    snapshot::Reader reader;
    Ticket ticket;
    bool is_announced = false;
    Instant last_wanted = now();
    std::set<std::uint64_t> asked{};  // the hashes of the questions
  };
  struct Notice {
    Answer answer;
    std::string text;
  };

  void open(Ticket ticket);
  void ask(const AskSnapshot& request);
  void list_tables();
  void refuse(Ticket ticket, std::string why);

  Source& source_;
  const SourceOptions& options_;
  RecordSink& output_;
  AnswerWriter answers_;
  SourcePosition position_;  // of the last commit; empty inside a transaction
  Wakeup ready_;
  std::list<Served> served_;
  std::map<Ticket, Instant> blocked_since_;
  std::map<std::uint64_t, Notice> notices_;  // by ticket or snapshot
  bool owes_listing_ = false;
};

}  // namespace trailspan
