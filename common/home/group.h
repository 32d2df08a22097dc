// A group as the catalog knows it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/text.h"
#include "common/base/time.h"
#include "common/model/record.h"
#include "common/params/group_name.h"
#include "common/params/settings.h"
#include "common/trail/moment.h"
#include "common/trail/position.h"

namespace trailspan {

struct WrittenTrail {
  params::OutputTrail trail{};
  trail::Position end{};
};

// The last one that came through.
struct Heartbeat {
  Timestamp sent{};
  Duration period{};  // zero if no other is expected
  Duration lag{};
};

// A copy of a process's progress, up to a second old. The authority is the trail or the target.
struct Checkpoint {
  Timestamp updated{};
  Duration lag{};
  // Of the last transaction.
  std::string csn{};
  Timestamp commit_time{};
  // In its input trail. Earlier files are never needed again, whatever crashes.
  std::optional<trail::Position> read{};
  std::optional<trail::Position> reached{};  // later than that while a load holds changes back
  std::vector<WrittenTrail> written{};
  Heartbeat heartbeat{};

  // Of a running group. It grows once a heartbeat is overdue, even if the process is frozen.
  [[nodiscard]] Duration lag_at(Timestamp time) const;
};

// The numbers are stored in the catalog.
enum class Phase : std::uint8_t {
  stopped = 0,
  starting = 1,
  running = 2,
  abended = 3,
  abended_for_good = 4,  // restarting it will not help, or is not wanted
  retired = 5,           // SWITCHOVER has turned the flow round, so nothing starts it
};

// What a process last said of itself. One that was killed still claims to be running.
struct Status {
  Phase phase = Phase::stopped;
  std::int64_t process_id = 0;
  Timestamp started{};
  std::string note{};  // why it abended, or what it is waiting for
  Checkpoint checkpoint{};
  Checkpoint startup{};  // where this run began

  [[nodiscard]] std::string encode() const;
  static Status decode(std::string_view bytes);
};

struct Group {
  GroupName name{};
  GroupKind kind = GroupKind::extract;
  std::uint64_t id = 0;    // tells it from an earlier group of the same name
  trail::Name input{};     // pump and replicat
  SourcePosition start{};  // where BEGIN put it; if empty, at its input trail's beginning
  bool is_task = false;    // it sends or takes one load, and ends
  bool is_moved = false;   // `start` is to replace its checkpoint
  std::optional<trail::Bound> skips_to{};  // until it has checkpointed behind that
  Status status{};

  // How far a pump or replicat is known to have read; nothing if it has yet to find its trail.
  [[nodiscard]] std::optional<trail::Position> read_position() const {
    if (status.checkpoint.read || start.bytes.empty()) return status.checkpoint.read;
    return trail::Position::from_bytes(start.bytes);
  }

  [[nodiscard]] bool matches(const GroupPattern& pattern) const {
    return pattern.matches(kind, name) && (is_task == pattern.tasks || !has_wildcard(pattern.name));
  }

  // "REPLICAT REP"
  [[nodiscard]] std::string title() const {
    return std::string{type_word(kind)} + " " + name.text();
  }
};

}  // namespace trailspan
