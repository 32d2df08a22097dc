// PURGEOLDEXTRACTS. A file goes only once every group that reads its trail has durably moved past
// it. A trail that no group here reads is kept whole, since nothing says that it has been read.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "common/home/group.h"
#include "common/params/settings.h"

namespace trailspan::manager {

class Purger {
 public:
  Purger(std::vector<params::PurgeRule> rules, Duration default_interval);

  // Does what is due. `groups` is asked for only then.
  void run(const std::function<std::vector<Group>()>& groups);

 private:
  void purge(const trail::Name& trail, const params::PurgeRule& rule,
             const std::vector<Group>& groups);
  void warn_of_backlog(const trail::Name& trail, const Group& reader, std::size_t unread_files);

  std::vector<params::PurgeRule> rules_;
  std::vector<Interval> schedule_;
  std::map<GroupName, std::size_t> warned_at_;
};

}  // namespace trailspan::manager
