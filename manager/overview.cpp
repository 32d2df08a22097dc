#include "manager/overview.h"

#include <algorithm>

#include "common/home/home.h"
#include "common/params/parser.h"
#include "common/process/monitor.h"

namespace trailspan::manager {
namespace {

// Without its user and its options.
std::string database_of(const Group& group) {
  try {
    const std::string url = without_passwords(
        home::load_parameters(group.name.text(), params::role_of(group.kind)).login.database);
    const std::size_t user = url.find("://");
    const std::size_t host = url.rfind('@');
    const std::string plain = user < host && host != std::string::npos
                                  ? url.substr(0, user + 3) + url.substr(host + 1)
                                  : url;
    return plain.substr(0, plain.find('?'));
  } catch (const Error&) {
    return {};  // START tells what is wrong
  }
}

void measure(const trail::Name& trail, std::map<std::string, std::uint64_t>& sizes) {
  if (trail.text().empty() || sizes.contains(trail.text())) return;
  std::uint64_t& total = sizes[trail.text()];
  for (const trail::FileNumber number : trail.list(disk())) {
    std::error_code purged;
    if (const auto size = file_size(trail.file(number), purged); !purged) total += size;
  }
}

}  // namespace

Overview Overview::gather(Supervisor& supervisor, SourceAlerts& sources) {
  Overview overview;
  const std::vector<home::TrailLink> links = home::Catalog{}.links();
  for (GroupView& view : supervisor.views({.name = "*"})) {
    Entry& entry = overview.groups.emplace_back(Entry{std::move(view)});
    const Group& group = entry.view.group;
    if (group.kind != GroupKind::pump) entry.database = database_of(group);
    if (group.kind == GroupKind::extract) entry.retained_bytes = sources.retained(group.name);
    measure(group.input, overview.trail_bytes);
    for (const auto& [writer, trail] : links) {
      if (writer != group.name) continue;
      entry.outputs.push_back(trail);
      if (!trail.remote) measure(trail.name, overview.trail_bytes);
    }
    const auto tally = process::ask_for_statistics(group.name, false);
    for (const auto& [flow, periods] : tally.value_or(process::Tally{}).flows)
      entry.counts[{{}, flow.source, flow.target}] += periods[process::Period::total];
  }
  return overview;
}

// A value is quoted, in parentheses or behind an equals sign, and a cause is behind a colon.
std::string without_values(std::string_view message) {
  std::size_t start = 0;
  for (const std::string_view harmless : {"Retrying: ", "Waiting: ", "Loading: "}) {
    if (message.starts_with(harmless)) start = harmless.size();
  }
  // The place of a statement, such as "dirprm/rep.prm:3:1: ".
  if (const std::size_t end = message.find(' ', start);
      message.substr(start, end - start).find(".prm:") != std::string_view::npos)
    start = std::min(end, message.size());
  std::size_t end = message.size();
  for (const std::string_view mark : {" (", " '", " \"", " = ", ": "})
    end = std::min(end, message.find(mark, start));
  return std::string{message.substr(0, end)} + (end < message.size() ? " ..." : "");
}

}  // namespace trailspan::manager
