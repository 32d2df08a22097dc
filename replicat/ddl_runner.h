// Runs the steps of one Ddl record on the target, and deals with those that fail.
//
// The source's order is only a good guess at what depends on what. So a step that fails is tried
// again after others have run, and is judged only when no more can succeed.
#pragma once

#include <functional>
#include <vector>

#include "common/mapping/ddl_rules.h"
#include "engines/api/target.h"
#include "replicat/batch.h"

namespace trailspan::replicat {

struct DdlTask {
  DdlStep step{};
  const DdlObject* object = nullptr;
  mapping::DdlSubject subject{};
  // Puts the target's names into the source's SQL, as they are when it runs. Null if it has them.
  std::function<std::string(const std::string&)> translate{};
  bool may_be_done = false;  // so it is no fault if it meets its own result

  std::string sql{};  // as it was last tried
  Rejection rejection{};
};

class DdlRunner {
 public:
  DdlRunner(Target& target, std::span<const mapping::DdlErrorRule> rules)
      : target_{target}, rules_{rules} {}

  // Returns the tasks that have failed.
  std::vector<DdlTask> run(std::vector<DdlTask> tasks);
  // Reports one of those, or throws Rejected.
  void judge(const DdlTask& task, const Origin& origin) const;

 private:
  bool attempt(DdlTask& task);

  Target& target_;
  std::span<const mapping::DdlErrorRule> rules_;
};

void report_omission(const DdlObject& object, std::string_view what);

}  // namespace trailspan::replicat
