#include "manager/group_alerts.h"

#include <fmt/core.h>

#include "common/base/log.h"

namespace trailspan::manager {

void GroupAlerts::run(Supervisor& supervisor) {
  if ((!rules_.critical_lag && !rules_.lag_to_report && !rules_.down_interval &&
       !rules_.stopped_is_down) ||
      !looking_.due())
    return;
  for (const GroupView& view : supervisor.views({})) {
    const Checkpoint& checkpoint = view.group.status.checkpoint;
    const Duration lag = checkpoint.lag_at(wall_clock());
    const Trouble trouble = trouble_of(view, lag);
    auto& [last, next] = last_logged_[view.group.name];
    if ((std::exchange(last, trouble) == trouble && now() < next) || trouble == Trouble::none)
      continue;
    next = now() + std::max<Duration>(trouble == Trouble::down ? rules_.down_interval.value_or(1h)
                                                               : rules_.lag_interval,
                                      1s);
    const std::string lag_text =
        fmt::format("Lag for {} is {} (checkpoint updated {} ago).", view.group.title(),
                    format_duration(lag), format_duration(wall_clock() - checkpoint.updated));
    if (trouble == Trouble::lagging) log::info(log::Event::lag, lag_text);
    if (trouble == Trouble::critical) log::warning(log::Event::lag, lag_text);
    if (trouble == Trouble::down)
      log::warning(log::Event::supervision,
                   fmt::format("{} is down ({}).", view.group.title(), to_text(view.state)));
  }
}

GroupAlerts::Trouble GroupAlerts::trouble_of(const GroupView& view, Duration lag) const {
  if (view.group.status.phase == Phase::retired) return Trouble::none;
  if (view.state == State::stopped) return rules_.stopped_is_down ? Trouble::down : Trouble::none;
  if (view.state == State::abended)
    return rules_.down_interval || rules_.stopped_is_down ? Trouble::down : Trouble::none;
  if (rules_.critical_lag && lag > *rules_.critical_lag) return Trouble::critical;
  return rules_.lag_to_report && lag >= *rules_.lag_to_report ? Trouble::lagging : Trouble::none;
}

}  // namespace trailspan::manager
