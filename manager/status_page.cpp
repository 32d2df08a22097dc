#include "manager/status_page.h"

#include <boost/json/serialize.hpp>

#include <fstream>

#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/process/statistics_text.h"
#include "manager/listing.h"
#include "manager/metrics.h"

namespace trailspan::manager {
namespace {

namespace json = boost::json;
using process::Counted;

constexpr std::string_view kPage =
#include "status.html.inc"
    ;
constexpr std::string_view kStyle =
#include "status.css.inc"
    ;
constexpr std::string_view kScript =
#include "status.js.inc"
    ;

constexpr std::size_t kMostEvents = 10;
constexpr std::uintmax_t kEventBytes = 262'144;

// A line is "2030-01-02 03:04:05  WARNING OGG-90002  Trailspan Capture, ext.prm:  text".
json::array recent_trouble() {
  std::ifstream log{home::event_log()};
  std::error_code missing;
  if (const auto size = file_size(home::event_log(), missing); !missing && size > kEventBytes)
    log.seekg(static_cast<std::streamoff>(size - kEventBytes)).ignore(kEventBytes, '\n');
  json::array events;
  for (std::string line; std::getline(log, line);) {
    const std::size_t text = line.find(":  ");
    const std::size_t from = line.find("Trailspan ");
    if (text == std::string::npos || from > text || from < 40) continue;
    const std::string_view severity = trim(std::string_view{line}.substr(21, 8));
    if (severity == "INFO") continue;
    if (events.size() == kMostEvents) events.pop_back();
    events.insert(events.begin(), json::object{{"time", line.substr(0, 19)},
                                               {"severity", severity},
                                               {"from", line.substr(from + 10, text - from - 10)},
                                               {"text", without_values(line.substr(text + 3))}});
  }
  return events;
}

json::object describe(const Overview::Entry& entry) {
  json::object group = to_json(entry.view);
  group["database"] = entry.database;
  group["input"] = entry.view.group.input.text();
  group["message"] = printable(without_values(entry.view.group.status.note));
  group["restarts"] = entry.view.restarts;
  if (entry.retained_bytes) group["retained_bytes"] = *entry.retained_bytes;
  json::array outputs;
  for (const params::OutputTrail& trail : entry.outputs)
    outputs.push_back({{"name", trail.name.text()}, {"is_remote", trail.remote}});
  group["outputs"] = std::move(outputs);
  json::array tables;
  for (const auto& [flow, counts] : entry.counts) {
    json::object table{{"source", printable(flow.source.text())},
                       {"target", printable(flow.target.text())},
                       {"operations", counts.operations()},
                       {"conflicts", counts.conflicts()}};
    for (const Counted kind :
         {Counted::inserts, Counted::updates, Counted::deletes, Counted::discards})
      table[to_text(kind)] = counts[kind];
    tables.push_back(std::move(table));
  }
  group["tables"] = std::move(tables);
  return group;
}

std::string to_status(const Overview& overview) {
  json::array groups;
  for (const Overview::Entry& entry : overview.groups) groups.push_back(describe(entry));
  json::object trails;
  for (const auto& [name, bytes] : overview.trail_bytes) trails[name] = bytes;
  return serialize(json::object{{"host", net::host_name()},
                                {"home", std::filesystem::current_path().filename().string()},
                                {"seconds", seconds(wall_clock().time_since_epoch())},
                                {"groups", std::move(groups)},
                                {"trail_bytes", std::move(trails)},
                                {"events", recent_trouble()}});
}

}  // namespace

std::optional<net::Document> serve_status(std::string_view path, Supervisor& supervisor,
                                          SourceAlerts& sources) {
  if (path == "/") return {{"text/html; charset=utf-8", std::string{kPage}}};
  if (path == "/status.css") return {{"text/css", std::string{kStyle}}};
  if (path == "/status.js") return {{"text/javascript; charset=utf-8", std::string{kScript}}};
  if (path == "/status.json")
    return {{"application/json", to_status(Overview::gather(supervisor, sources))}};
  if (path != "/metrics") return std::nullopt;
  return {{"text/plain; version=0.0.4; charset=utf-8",
           to_metrics(Overview::gather(supervisor, sources))}};
}

}  // namespace trailspan::manager
