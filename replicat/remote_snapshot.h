// A snapshot that the extract holds for this replicat. Requests may be lost on their way up, so
// each is repeated until its answer comes down the trail.
#pragma once

#include <list>
#include <optional>

#include "common/base/bytes.h"
#include "common/base/time.h"
#include "common/model/request.h"
#include "common/trail/name.h"

namespace trailspan::replicat {

class RemoteSnapshot {
 public:
  // Asks for a new one, unless it is given the one to go on with.
  explicit RemoteSnapshot(trail::Name input, std::optional<SnapshotId> id = {})
      : input_{std::move(input)}, id_{id} {}

  // Call it for every answer in the trail. False if it is for another.
  bool take(const Answer& answer);
  void ask(Question question);
  // Sends what is due.
  void tend();
  void close();

 private:
  struct Pending {
    Question question;
    bool is_sent = false;
  };

  trail::Name input_;
  Ticket ticket_{random_number() | 1U};
  std::optional<SnapshotId> id_;
  std::list<Pending> pending_;
  Instant next_repeat_;
};

}  // namespace trailspan::replicat
