#include "manager/waiting.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/process/monitor.h"
#include "common/trail/head.h"

namespace trailspan::manager {

std::vector<GroupName> chain_of(const Command& command, Group group) {
  const std::vector<home::TrailLink> links = command.catalog.links();
  std::vector<GroupName> chain{group.name};
  while (group.kind != GroupKind::extract && chain.size() <= links.size()) {
    const auto link = std::ranges::find_if(links, [&](const home::TrailLink& each) {
      if (each.trail.name.canonical() != group.input.canonical()) return false;
      // A remote trail of this name may lie in another home, and then it has another identity.
      const auto written = command.catalog.find(each.writer).value().status.checkpoint.written;
      const auto read = group.read_position();
      return !each.trail.remote || std::ranges::any_of(written, [&](const WrittenTrail& one) {
        return read && one.end.trail == read->trail;
      });
    });
    if (link == links.end()) break;
    group = command.catalog.find(link->writer).value();
    chain.push_back(group.name);
  }
  return chain;
}

Error abended(const Group& group) {
  return Error{{.failed = fmt::format("{} abended", group.title()), .cause = group.status.note}};
}

Error not_running(const GroupView& view, std::string remedy) {
  if (view.process_id)
    return Error{{.failed = fmt::format("{} does not answer", view.group.title()),
                  .remedy = "If that lasts, KILL and START it."}};
  return Error{{.failed = fmt::format("{} is not currently running", view.group.title()),
                .remedy = std::move(remedy)}};
}

void refuse_retired(const Group& group) {
  if (group.status.phase != Phase::retired) return;
  throw Error{
      {.failed = fmt::format("{} is retired", group.title()),
       .cause = "SWITCHOVER has turned the flow round",
       .remedy = "Use the groups that run the other way, or give SWITCHOVER their replicat."}};
}

bool await(const Command& command, Duration timeout, const std::function<bool()>& condition) {
  const Instant deadline = now() + timeout;
  for (Backoff backoff{1ms, 50ms}; !condition(); command.pause(backoff.next())) {
    if (now() >= deadline) return false;
  }
  return true;
}

bool await_log_end(const Command& command, const Group& group, Duration timeout) {
  if (group.kind == GroupKind::extract) {
    const Marker marker{random_number()};
    return process::ask_to_mark(group.name, marker) && await(command, timeout, [&] {
             return process::ask_whether_applied(group.name, marker);
           });
  }
  const std::optional<trail::Head> head = trail::read_head(disk(), group.input);
  return !head || await(command, timeout, [&] {
    const auto read = command.fresh_group(group.name).read_position();
    return read && read->location >= head->end.location;
  });
}

std::string check_chain(const Command& command, const GroupName& replicat) {
  std::string obstacle;
  for (const GroupName& name : chain_of(command, command.supervisor.view(replicat).group)) {
    const auto& [group, state, process_id, will_restart, restarts] = command.supervisor.view(name);
    if (state == State::abended && !will_restart) throw abended(group);
    if (state == State::stopped && name == replicat) throw not_running({group});
    if (state == State::stopped) obstacle = fmt::format("{} is stopped", group.title());
    if (!group.status.note.empty() && state != State::starting)
      obstacle = fmt::format("{}: {}", group.title(), group.status.note);
  }
  return obstacle;
}

}  // namespace trailspan::manager
