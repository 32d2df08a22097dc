#include "manager/listing.h"

#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "common/base/text.h"
#include "common/trail/head.h"
#include "manager/capture.h"

namespace trailspan::manager {
namespace {

// JSON escapes most control characters, and the client would spoil it by escaping the others.
void make_printable(boost::json::value& value) {  // NOLINT(misc-no-recursion): we built it.
  if (auto* text = value.if_string()) *text = printable(*text);
  if (auto* array = value.if_array()) {
    for (boost::json::value& each : *array) make_printable(each);
  }
  if (auto* object = value.if_object()) {
    for (auto& each : *object) make_printable(each.value());
  }
}

std::vector<std::string> describe(const Retention& retention) {
  std::vector<std::string> lines{
      fmt::format("The source retains {} of log for it.", counted(retention.bytes, "byte"))};
  if (!retention.open.empty()) {
    const auto& [id, began, owner] = retention.open.front();
    lines.push_back(fmt::format("Its oldest open transaction is {} ({}), since {}.", id, owner,
                                format_time(began)));
  }
  for (const auto& [name, bytes] : retention.unread)
    lines.push_back(fmt::format("It retains {} for slot {}, which nothing is reading.",
                                counted(bytes, "byte"), name));
  return lines;
}

boost::json::value retention_to_json(const Retention& retention) {
  boost::json::array open;
  for (const auto& [id, began, owner] : retention.open)
    open.push_back({{"id", id}, {"began", to_json(began)}, {"owner", owner}});
  boost::json::array unread;
  for (const auto& [name, bytes] : retention.unread)
    unread.push_back({{"name", name}, {"retained_bytes", bytes}});
  return {{"retained_bytes", retention.bytes},
          {"limit_bytes", retention.limit ? boost::json::value(*retention.limit) : nullptr},
          {"open_transactions", std::move(open)},
          {"unread_slots", std::move(unread)}};
}

}  // namespace

void Listing::add(const std::vector<std::string>& lines, boost::json::object item) {
  for (const std::string& line : lines) add_text(line);
  items_.emplace_back(std::move(item));
}

void Listing::add_text(const std::string& line) {
  if (!command_.wants_json) command_.print(line);
}

void Listing::finish(const std::string& if_empty, boost::json::object others) {
  if (items_.empty() && !if_empty.empty()) add_text(if_empty);
  if (!command_.wants_json) return;
  others[key_] = std::move(items_);
  print_json(command_, std::move(others));
}

void print_json(const Command& command, boost::json::object answer) {
  boost::json::value all = std::move(answer);
  make_printable(all);
  command.print(serialize(all));
}

boost::json::value to_json(Timestamp time) {
  return time == Timestamp{} ? boost::json::value{} : boost::json::value(format_utc(time));
}

boost::json::value to_json(const std::optional<trail::Position>& position) {
  if (!position) return nullptr;
  return {{"seqno", position->location.file}, {"rba", position->location.offset}};
}

double seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

Duration lag_of(const GroupView& view) {
  const Checkpoint& checkpoint = view.group.status.checkpoint;
  return view.process_id ? checkpoint.lag_at(wall_clock()) : checkpoint.lag;
}

boost::json::object to_json(const GroupView& view) {
  const Group& group = view.group;
  return {{"name", group.name.text()},
          {"type", type_word(group.kind)},
          {"is_pump", group.kind == GroupKind::pump},
          {"status", to_text(view.state)},
          {"lag_seconds", seconds(lag_of(view))},
          {"seconds_since_checkpoint", seconds(wall_clock() - group.status.checkpoint.updated)}};
}

std::vector<WrittenTrail> trails_of(const Command& command, const Group& writer) {
  std::vector<WrittenTrail> trails;
  for (auto& [owner, trail] : command.catalog.links()) {
    if (owner != writer.name) continue;
    const std::size_t before = trails.size();
    for (WrittenTrail written : writer.status.checkpoint.written) {
      if (written.trail.name.canonical() != trail.name.canonical()) continue;
      // ETROLLOVER moves the head of a trail whose writer is stopped.
      const auto head = trail::read_head(disk(), trail.name);
      if (head && head->end.trail == written.end.trail) written.end = head->end;
      trails.push_back(std::move(written));
    }
    trail.megabytes = trail.megabytes.value_or(params::kDefaultMegabytes);
    if (trails.size() == before) trails.push_back({trail});
  }
  return trails;
}

boost::json::object to_json(const WrittenTrail& written) {
  return {{"name", written.trail.name.text()},
          {"type", written.trail.remote ? "RMTTRAIL" : "EXTTRAIL"},
          {"seqno", written.end.location.file},
          {"rba", written.end.location.offset},
          {"megabytes", written.trail.megabytes.value()}};
}

std::string describe(const Heartbeat& heartbeat) {
  if (heartbeat.sent == Timestamp{}) return "No heartbeat has come yet.";
  return fmt::format("The last heartbeat was sent at {}, and took {:.3f} seconds.",
                     format_time(heartbeat.sent), seconds(heartbeat.lag));
}

boost::json::value to_json(const Heartbeat& heartbeat) {
  if (heartbeat.sent == Timestamp{}) return nullptr;
  return {{"sent", to_json(heartbeat.sent)},
          {"lag_seconds", seconds(heartbeat.lag)},
          {"period_seconds", heartbeat.period / 1s}};
}

void add_retention(const Command& command, const Group& group, std::vector<std::string>& lines,
                   boost::json::object& item) {
  if (group.kind != GroupKind::extract || group.is_task) return;
  try {
    const Retention retention = Capture{command, group.name}.retention();
    std::ranges::move(describe(retention), std::back_inserter(lines));
    item["source"] = retention_to_json(retention);
  } catch (const Error& error) {
    lines.push_back(fmt::format("WARNING: {}", error.what()));
    item["source"] = {{"error", error.what()}};
  }
}

}  // namespace trailspan::manager
