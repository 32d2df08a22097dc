// What SWITCHOVER asks of the home whose database is live. It names no file, group or SQL of its
// own choosing, and reaches only the half that feeds its trail.
#pragma once

#include <memory>
#include <mutex>

#include "manager/way_back.h"

namespace trailspan::manager {

struct LiveFacts {
  std::string database{};  // without its password
  std::string engine{};
  bool can_be_fenced = false;
  GroupName extract{};
  bool is_retired = false;
  CaptureStyle style{};
  std::optional<GroupName> reverse{};  // the replicat
  std::optional<trail::TrailId> reverse_trail{};
};

class LiveSide {
 public:
  virtual ~LiveSide() = default;

  virtual LiveFacts describe() = 0;
  virtual Captured list_tables() = 0;
  // Adds the reverse replicat if it is missing.
  virtual void add_way_back(const WayBack& way) = 0;
  // Where the reverse replicat would put these tables.
  virtual TablePairs match_back(const std::vector<Table>& tables) = 0;
  // Builds an open fence around the originals, and starts the groups.
  virtual void get_ready(const TablePairs& tables) = 0;
  // Returns the sequences as they then are.
  virtual std::vector<SequenceValue> stop_writes(Duration patience) = 0;
  // The point of no return.
  virtual void retire_extract() = 0;
  // Throws once that has been passed.
  virtual void back_out() = 0;
  // Starts the reverse replicat, and releases the source's log.
  virtual void finish() = 0;
};

// For a half in this home. The command must outlive it.
std::unique_ptr<LiveSide> make_live_side(const Command& command, Half capturing);

// A home takes part in one SWITCHOVER at a time. Throws if another does not end soon.
std::unique_lock<std::timed_mutex> lock_switchover();

}  // namespace trailspan::manager
