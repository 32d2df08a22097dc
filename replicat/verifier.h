// Runs a VERIFY. When replicat reaches the announcement of the source's snapshot, it takes one of
// the target. The two then show the same moment, so nothing is in flight between them and every
// difference is real. Both are read on other threads, while replicat goes on applying.
//
// It keeps nothing durable: after a crash it starts again.
#pragma once

#include <list>
#include <set>

#include "replicat/loader.h"
#include "snapshot/comparer.h"
#include "snapshot/reader.h"

namespace trailspan::replicat {

class Verifier {
 public:
  Verifier(const Session& session, Loader& loader, Job job)
      : session_{session}, loader_{loader}, job_{std::move(job)} {}

  // As for Loader.
  bool take(const Answer& answer);
  // Returns false once the job is done.
  bool tend();
  void cancel();
  [[nodiscard]] std::optional<trail::Position> needs_trail_from() const {
    return round_ && job_.may_overwrite ? round_->compared_at : std::nullopt;
  }

  // Turns readable when tend() has something to do.
  [[nodiscard]] int descriptor() const { return ready_.descriptor(); }

 private:
  // A table of the source's snapshot.
  struct Listed {
    const Table* table = nullptr;
    std::uint64_t rows = 0;
    mapping::Lineage lineage{};
  };
  // And one of its targets. The lineage includes the MAP's part.
  struct Chosen : Listed {
    const Destination* destination = nullptr;
  };

  // One pair of snapshots.
  struct Round {
    explicit Round(const trail::Name& input) : source{input} {}

    RemoteSnapshot source;
    std::optional<snapshot::Reader> target{};
    std::optional<trail::Position> compared_at{};
    std::optional<std::vector<Listed>> listed{};
    std::string lost{};  // why a snapshot is gone
    std::list<snapshot::Comparison> comparisons{};
    std::map<const snapshot::Comparison*, Chosen> chosen{};
    snapshot::Comparer comparer{[this](snapshot::Side side, Question question) {
      side == snapshot::kSource ? source.ask(std::move(question))
                                : target->ask(std::move(question));
    }};
  };

  // A source table and one of its targets.
  using Pair = std::pair<TableName, TableName>;
  struct Tally {
    bool is_settled = false;
    std::size_t repaired = 0;
    int fruitless_rounds = 0;
  };

  void advance(Round& round);
  void report_progress(const Round& round);
  void begin_comparing(Round& round);
  static snapshot::Pairing pair_up(const Chosen& chosen, const Table& target);
  std::vector<Chosen> choose(const Round& round);
  std::optional<Chosen> next_target(const Listed& listed,
                                    const std::map<TableName, int>& sources_of,
                                    std::set<Pair>& present);
  [[nodiscard]] std::size_t settled() const;
  void conclude(snapshot::Comparison& comparison, const Chosen& chosen);
  void mend(const snapshot::Comparison& comparison, const Chosen& chosen, const Pair& pair);
  void fail(const Pair& pair, const std::string& why);

  const Session& session_;
  Loader& loader_;
  Job job_;
  Wakeup ready_;
  std::optional<Round> round_;
  std::map<Pair, Tally> tallies_;
  bool is_refused_ = false;
  int lost_rounds_ = 0;
  Job::Outcome outcome_;
  Interval reporting_{1s};
};

}  // namespace trailspan::replicat
