// LAGCRITICAL, LAGINFO and DOWNREPORT: what the manager logs of groups that lag or are down.
#pragma once

#include "manager/supervisor.h"

namespace trailspan::manager {

class GroupAlerts {
 public:
  explicit GroupAlerts(const params::GroupAlerts& rules = {}) : rules_{rules} {}

  // Does what is due.
  void run(Supervisor& supervisor);

 private:
  enum class Trouble : std::uint8_t { none, lagging, critical, down };

  [[nodiscard]] Trouble trouble_of(const GroupView& view, Duration lag) const;

  params::GroupAlerts rules_;
  Interval looking_{500ms};
  std::map<GroupName, std::pair<Trouble, Instant>> last_logged_;
};

}  // namespace trailspan::manager
