// What the commands share that wait for a group to get somewhere.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "manager/command.h"

namespace trailspan::manager {

// Looks again soon at first, and then less and less often.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : pause_{first}, longest_{longest} {}
  Duration next() { return std::exchange(pause_, std::min(pause_ * 5 / 4, longest_)); }

 private:
  Duration pause_;
  Duration longest_;
};

Error abended(const Group& group);
Error not_running(const GroupView& view, std::string remedy = "Start it first.");
void refuse_retired(const Group& group);

// Looks until it is true, or that time has passed.
bool await(const Command& command, Duration timeout, const std::function<bool()>& condition);
// For a running extract, until it has captured all that its source has committed by now. For any
// other group, until it has passed the present end of its input.
bool await_log_end(const Command& command, const Group& group, Duration timeout);

// A replicat, then the groups of this home that feed it.
std::vector<GroupName> chain_of(const Command& command, Group group);
// Looks at a replicat and the groups of this home that feed it. Throws if one will not go on by
// itself. Returns what else holds them up, or what the replicat is busy with.
std::string check_chain(const Command& command, const GroupName& replicat);

}  // namespace trailspan::manager
