#include "manager/waiting.h"

#include <fmt/core.h>

namespace trailspan::manager {
namespace {

// The replicat, then the groups of this home that feed it.
std::vector<GroupName> chain_of(const Command& command, Group group) {
  const std::vector<home::TrailLink> links = command.catalog.links();
  std::vector<GroupName> chain{group.name};
  while (group.kind != GroupKind::extract && chain.size() <= links.size()) {
    const auto link = std::ranges::find_if(links, [&](const home::TrailLink& each) {
      if (each.trail.name.canonical() != group.input.canonical()) return false;
      // A remote trail of this name may lie in another home, and then it has another identity.
      const auto written = command.catalog.find(each.writer).value().status.checkpoint.written;
      const auto read = group.read_position();
      return !each.trail.remote || (written && read && written->trail == read->trail);
    });
    if (link == links.end()) break;
    group = command.catalog.find(link->writer).value();
    chain.push_back(group.name);
  }
  return chain;
}

}  // namespace

Error abended(const Group& group) {
  return Error{{.failed = fmt::format("{} abended", group.title()), .cause = group.status.note}};
}

std::string check_chain(const Command& command, const GroupName& replicat) {
  std::string obstacle;
  for (const GroupName& name : chain_of(command, command.supervisor.view(replicat).group)) {
    const auto& [group, state, process_id, will_restart] = command.supervisor.view(name);
    if (state == State::abended && !will_restart) throw abended(group);
    if (state == State::stopped && name == replicat) {
      throw Error{{.failed = fmt::format("{} is not currently running", group.title()),
                   .remedy = "Start it first."}};
    }
    if (state == State::stopped) obstacle = fmt::format("{} is stopped", group.title());
    if (!group.status.note.empty() && state != State::starting)
      obstacle = fmt::format("{}: {}", group.title(), group.status.note);
  }
  return obstacle;
}

}  // namespace trailspan::manager
