#include "replicat/ddl_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "replicat/apply.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kLongestShown = 500;

std::string shown(const std::string& sql) {
  std::string line = sql.substr(0, kLongestShown) + (sql.size() > kLongestShown ? " ..." : "");
  std::ranges::replace(line, '\n', ' ');
  return line;
}

}  // namespace

void report_omission(const DdlObject& object, std::string_view what) {
  log::warning(log::Event::ddl,
               fmt::format("Not carried over: {}: {}.", trim(object.title()), what));
}

std::vector<DdlTask> DdlRunner::run(std::vector<DdlTask> tasks) {
  std::ranges::stable_sort(tasks, {}, [](const DdlTask& task) { return task.step.order; });
  std::vector<DdlTask> failed;
  bool has_advanced = false;  // since the first of those was tried
  for (auto task = tasks.begin(); task != tasks.end(); ++task) {
    const bool ends_phase = task + 1 == tasks.end() || task[1].step.order != task->step.order;
    if (attempt(*task)) {
      has_advanced = !failed.empty();
    } else {
      failed.push_back(std::move(*task));
    }
    while (ends_phase && std::exchange(has_advanced, false)) {
      for (DdlTask& each : std::exchange(failed, {})) {
        attempt(each) ? void(has_advanced = true) : failed.push_back(std::move(each));
      }
    }
  }
  return failed;
}

bool DdlRunner::attempt(DdlTask& task) {
  if (task.step.sql.empty()) return false;
  task.sql = task.translate ? task.translate(task.step.sql) : task.step.sql;
  if (const auto rejection = target_.alter(task.sql)) {
    task.rejection = *rejection;
    return false;
  }
  log::info(log::Event::ddl, "DDL: " + shown(task.sql));
  return true;
}

void DdlRunner::judge(const DdlTask& task, const Origin& origin) const {
  using Need = DdlStep::Need;
  const std::string& state = task.rejection.sqlstate;
  const std::string& what = task.step.what;
  const std::string cause =
      task.sql.empty() ? what : fmt::format("{}: {}", shown(task.sql), task.rejection.error);
  const bool is_missing = std::ranges::count(mapping::missing_object_states(), state) > 0;
  if (task.step.need >= Need::optional || (task.step.need == Need::if_present && is_missing) ||
      (task.may_be_done && !task.sql.empty()) || mapping::ignores(rules_, state, task.subject)) {
    report_omission(*task.object, cause);
    return;
  }
  throw Rejected{{.failed = fmt::format("cannot follow the DDL of {}", task.object->title()),
                  .cause = cause,
                  .remedy = fmt::format("Mend the target and start the replicat again, or have it "
                                        "go on with DDLERROR {} IGNORE.",
                                        state.empty() ? "DEFAULT" : state)},
                 origin};
}

}  // namespace trailspan::replicat
