// The transactions that take back a range of a trail: the last first, and each from its last row to
// its first. They keep their commit times and CSNs.
//
// Invariant: a Reversal exists only if every change in its range can be taken back, so nobody is
// handed half of an undo. It reads the range once to prove that, and again, backwards, to write.
// Markers and Answers are not changes of the source, and are left out.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "common/mapping/pattern.h"
#include "common/mapping/rules.h"
#include "common/trail/search.h"
#include "undo/inverter.h"
#include "undo/summary.h"

namespace trailspan::undo {

// Begin::origin of what it writes. That is new work, and no copy of what some site has already.
inline constexpr std::string_view kReversalOrigin = "reversal";

// One unbroken run of transactions, even where commit times are slightly out of order: from the
// first that reaches one bound, up to the first that passes the other.
struct Selection {
  std::optional<trail::Moment> begin{};
  std::optional<trail::Moment> end{};
  std::vector<mapping::TablePattern> tables{};  // all if empty
  std::optional<mapping::Rules> rules{};        // which must take them too
  std::optional<trail::Location> limit{};       // nothing from here on is meant
};

class Reversal {
 public:
  // Throws, with the change and its place, if the range cannot be reversed.
  Reversal(trail::FileSet files, Selection selection);

  [[nodiscard]] const Summary& summary() const { return summary_; }
  // No Commit has a position, since there is nowhere to resume. The tables that it hands out last
  // as long as this object.
  void write_to(RecordSink& sink, std::uint64_t most_changes = UINT64_MAX);
  // Whether any of it was read from an encrypted frame.
  [[nodiscard]] bool is_encrypted() const { return is_encrypted_; }

 private:
  void seek_to_range(trail::Order order);
  void check_range(trail::Order order);
  void check(const trail::Entry& entry, const std::optional<Summary::Stamp>& transaction);
  void check(const Change& change);
  void check(const Ddl& ddl);
  bool selects(const Record& record);

  trail::Browser browser_;
  Selection selection_;
  Inverter inverter_;
  Summary summary_;
  bool is_encrypted_ = false;
  std::optional<trail::Location> start_;  // of the first change
  trail::Location end_;                   // of the last
  std::map<TableName, bool> selected_;
  std::map<TableName, const Table*> definitions_;  // the latest of each
};

}  // namespace trailspan::undo
