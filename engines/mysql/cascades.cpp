#include "engines/mysql/cascades.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailspan::mysql {
namespace {

using Action = Cascade::Action;
using Link = Cascade::Link;

Action action_of(const std::string& words) {
  if (words == "CASCADE") return Action::follow;
  return words == "SET NULL" ? Action::set_null : Action::none;
}

std::vector<Link> links_from(History& history, const TableName& parent) {
  std::vector<Link> links;
  for (const Definition* child : history.children(parent)) {
    const Table& table = child->table();
    for (const ForeignKey& key : table.foreign_keys) {
      Link link{table.name,
                {},
                parent,
                key.parent_columns,
                action_of(key.on_update),
                action_of(key.on_delete)};
      for (const std::size_t column : key.columns)
        link.columns.push_back(table.columns[column].name);
      if (key.parent == parent &&
          (link.on_update != Action::none || link.on_delete != Action::none))
        links.push_back(std::move(link));
    }
  }
  return links;
}

// Whether what one link does to its child can set off the next.
bool leads_to(const Link& link, const Link& next) {
  return (link.on_delete == Action::follow && next.on_delete != Action::none) ||
         (next.on_update != Action::none &&
          std::ranges::find_first_of(link.columns, next.parent_columns, equal_ignoring_case) !=
              link.columns.end());
}

std::vector<Link> closure(History& history, Link first) {
  std::vector<Link> links{std::move(first)};
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (Link& next : links_from(history, links[i].child)) {
      if (leads_to(links[i], next) && std::ranges::count(links, next) == 0)
        links.push_back(std::move(next));
    }
  }
  return links;
}

}  // namespace

Cascades::Cascades(History& history, const Definition& parent) {
  for (const Link& first : links_from(history, parent.table().name)) {
    Start start{{.links = closure(history, first)}};
    for (const std::string& name : first.parent_columns) {
      start.cascade.key.push_back(
          parent.table().columns.at(start.columns.emplace_back(parent.place_of(name))));
    }
    for (const Link& link : start.cascade.links) {
      if (history.is_wanted(link.child) && std::ranges::count(start.reached, link.child) == 0)
        start.reached.push_back(link.child);
    }
    if (!start.reached.empty()) all_.push_back(std::move(start));
  }
}

void Cascades::note(const Layout& layout, const StoredRow& before, const StoredRow* after) {
  for (Start& start : all_) {
    const Link& first = start.cascade.links.front();
    const auto any = [&](auto holds) { return std::ranges::any_of(start.columns, holds); };
    const auto changes = [&](std::size_t i) {
      return (*after)[i].sent() && (*after)[i] != before[i];
    };
    if ((after != nullptr ? first.on_update : first.on_delete) == Action::none ||
        (after != nullptr && !any(changes)) ||
        any([&](std::size_t i) { return before[i].is_null(); }))
      continue;
    start.lacks_values =
        start.lacks_values || any([&](std::size_t i) {
          return !before[i].sent() || layout.definition().table().columns[i].withheld;
        });
    Cascade::Parent& parent = start.cascade.parents.emplace_back();
    for (const std::size_t i : start.columns) {
      layout.append(parent.before, i, before[i]);
      if (after != nullptr) layout.append(parent.after, i, changes(i) ? (*after)[i] : before[i]);
    }
  }
}

// Each table that it may reach gets a gap, and the first of them says how all can be closed.
void Cascades::flush(RecordSink& sink) {
  for (Start& start : all_) {
    if (start.cascade.parents.empty()) continue;
    const Link& first = start.cascade.links.front();
    for (const TableName& table : start.reached) {
      const bool tells_all = table == first.child && !start.lacks_values;
      sink.write(
          Gap{.table = table,
              .reason = fmt::format("a change to {} has cascaded to it", first.parent.text()),
              .cascade = (tells_all ? start.cascade : Cascade{}).encode()});
    }
    start.cascade.parents.clear();
    start.lacks_values = false;
  }
}

}  // namespace trailspan::mysql
