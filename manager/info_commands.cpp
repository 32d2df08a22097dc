// INFO and STATUS. Monitoring scripts take these layouts apart by position.
#include <fmt/core.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

using Lines = std::vector<std::string>;

std::string time_since(Timestamp time) { return format_duration(wall_clock() - time); }

struct Wanted {
  GroupPattern groups{};
  bool detail = false;
  bool checkpoints = false;
};

Wanted read_wanted(params::Cursor& in) {
  Wanted wanted{params::read_group_pattern(in, {"DETAIL", "SHOWCH", "TASKS"})};
  in.options({{"TASKS", [&] { wanted.groups.tasks = true; }},
              {"DETAIL", [&] { wanted.detail = true; }},
              {"SHOWCH", [&] {
                 wanted.checkpoints = true;
                 if (parse_number(in.peek().text)) in.take();  // how many past ones; none is kept
               }}});
  in.expect_end();
  return wanted;
}

std::string field(std::string_view label, const std::string& value) {
  return fmt::format("{:<21}{}", label, value);
}

Lines summary(const GroupView& view) {
  const Group& group = view.group;
  const Checkpoint& checkpoint = group.status.checkpoint;
  const bool has_run = group.status.started != Timestamp{};
  const std::string since = format_time(has_run ? group.status.started : checkpoint.updated);
  Lines lines{
      fmt::format("{:<11}{:<10}{:<13}{}   Status {}", type_word(group.kind), group.name.text(),
                  has_run ? "Last Started" : "Initialized", since.substr(0, since.rfind(':')),
                  to_text(view.state)),
      field("Checkpoint Lag", fmt::format("{} (updated {} ago)", format_duration(lag_of(view)),
                                          time_since(checkpoint.updated)))};
  if (view.process_id) lines.push_back(field("Process ID", std::to_string(*view.process_id)));
  const std::string time =
      checkpoint.csn.empty() ? "First Record" : format_time(checkpoint.commit_time);
  if (group.kind == GroupKind::extract) {
    lines.push_back(field("Log Read Checkpoint", group.is_task ? "Tables" : "Transaction log"));
    lines.push_back(field("", checkpoint.csn.empty() ? time : time + "  CSN " + checkpoint.csn));
  } else {
    const trail::Location read = group.read_position().value_or(trail::Position{}).location;
    lines.push_back(field("Log Read Checkpoint", "File " + group.input.file(read.file).string()));
    lines.push_back(field("", fmt::format("{}  RBA {}", time, read.offset)));
  }
  if (const auto& bound = group.skips_to)
    lines.push_back(field(
        "Skipping", fmt::format("all transactions {} {}", bound->is_included ? "before" : "up to",
                                describe(bound->moment))));
  if (!group.status.note.empty()) lines.push_back(field("Message", group.status.note));
  return lines;
}

void add_detail(Lines& lines, const Group& group, const std::vector<WrittenTrail>& trails) {
  if (!trails.empty()) {
    lines.insert(lines.end(), {"", "  Target Extract Trails:", "",
                               fmt::format("  {:<44}{:>10}{:>11}{:>11} Trail Type", "Trail Name",
                                           "Seqno", "RBA", "Max MB"),
                               ""});
  }
  for (const auto& [trail, end] : trails) {
    lines.push_back(fmt::format("  {:<43} {:>10} {:>10} {:>10} {}", trail.name.text(),
                                end.location.file, end.location.offset, trail.megabytes.value(),
                                trail.remote ? "RMTTRAIL" : "EXTTRAIL"));
  }
  lines.insert(lines.end(), {"", field("Current directory", std::filesystem::current_path()),
                             field("Report file", home::report_file(group.name.text())),
                             field("Parameter file", home::parameter_file(group.name.text())),
                             field("Error log", home::event_log()), "",
                             describe(group.status.checkpoint.heartbeat)});
}

// Scripts expect these two numbers of a log too, so there they are the halves of the CSN.
trail::Location halves_of(std::string_view csn) {
  const std::size_t slash = csn.find('/');
  if (slash == std::string_view::npos) return {0, parse_number(csn).value_or(0)};
  return {static_cast<trail::FileNumber>(parse_number(csn.substr(0, slash), 16).value_or(0)),
          parse_number(csn.substr(slash + 1), 16).value_or(0)};
}

void add_block(Lines& lines, const char* title, trail::Location location, Timestamp time) {
  lines.insert(lines.end(),
               {"", fmt::format("  {}:", title), fmt::format("    Sequence #: {}", location.file),
                fmt::format("    RBA: {}", location.offset),
                "    Timestamp: " +
                    (time == Timestamp{} ? "Not Available" : trail::format_commit_time(time))});
}

void add_checkpoints(Lines& lines, const Group& group, const std::vector<WrittenTrail>& trails) {
  const bool reads_log = group.kind == GroupKind::extract;
  lines.insert(lines.end(), {"", "Current Checkpoint Detail:", "", "Read Checkpoint #1", "",
                             reads_log ? "  Transaction Log" : "  GGS Log Trail"});
  const auto add = [&](const char* title, const Checkpoint& checkpoint,
                       const std::optional<trail::Position>& position) {
    add_block(lines, title,
              reads_log ? halves_of(checkpoint.csn) : position.value_or(trail::Position{}).location,
              checkpoint.commit_time);
    lines.push_back("    CSN: " + (checkpoint.csn.empty() ? "Not Available" : checkpoint.csn));
    if (!reads_log) lines.push_back("    Extract Trail: " + group.input.text());
  };
  const Checkpoint& checkpoint = group.status.checkpoint;
  const auto recovery = reads_log ? std::nullopt : group.read_position();
  add("Startup Checkpoint (where the last run began)", group.status.startup,
      group.status.startup.read);
  add("Recovery Checkpoint (the earliest that a restart would read)", checkpoint, recovery);
  add("Current Checkpoint (just after the last transaction)", checkpoint,
      checkpoint.reached ? checkpoint.reached : recovery);
  for (std::size_t i = 0; i < trails.size(); ++i) {
    lines.insert(lines.end(),
                 {"", fmt::format("Write Checkpoint #{}", i + 1), "", "  GGS Log Trail"});
    add_block(lines, "Current Checkpoint (current write position)", trails[i].end.location,
              checkpoint.updated);
    lines.push_back("    Extract Trail: " + trails[i].trail.name.text());
  }
}

boost::json::object group_to_json(const GroupView& view, const std::vector<WrittenTrail>& trails) {
  const Group& group = view.group;
  const Checkpoint& checkpoint = group.status.checkpoint;
  boost::json::object item = to_json(view);
  item["process_id"] = view.process_id ? boost::json::value(*view.process_id) : nullptr;
  item["started"] = to_json(group.status.started);
  item["message"] = group.status.note;
  item["csn"] = checkpoint.csn;
  item["commit_time"] = to_json(checkpoint.commit_time);
  item["heartbeat"] = to_json(checkpoint.heartbeat);
  if (group.kind != GroupKind::extract) {
    item["input"] = {{"name", group.input.text()},
                     {"startup", to_json(group.status.startup.read)},
                     {"recovery", to_json(group.read_position())},
                     {"current", to_json(checkpoint.reached)}};
  }
  boost::json::array& written = item["trails"].emplace_array();
  for (const WrittenTrail& each : trails) written.push_back(to_json(each));
  return item;
}

boost::json::object manager_to_json(const Command& command) {
  if (command.daemon == nullptr) return {{"status", "STOPPED"}};
  return {{"status", "RUNNING"}, {"port", command.daemon->port()}, {"process_id", getpid()}};
}

}  // namespace

void info_all(Command& command) {
  GroupPattern all;
  all.tasks = command.in.accept("TASKS");
  command.in.expect_end();
  Listing listing{command, "groups"};
  listing.add_text("Program     Status      Group       Lag at Chkpt  Time Since Chkpt");
  listing.add_text("");
  listing.add_text(command.daemon != nullptr ? "MANAGER     RUNNING" : "MANAGER     STOPPED");
  for (const GroupView& view : command.supervisor.views(all)) {
    listing.add(
        {fmt::format("{:<12}{:<12}{:<12}{:<14}{}", type_word(view.group.kind), to_text(view.state),
                     view.group.name.text(), format_duration(lag_of(view)),
                     time_since(view.group.status.checkpoint.updated))},
        to_json(view));
  }
  listing.finish({}, {{"manager", manager_to_json(command)}});
}

void info_manager(Command& command) {
  command.in.expect_end();
  if (command.wants_json) {
    print_json(command, {{"manager", manager_to_json(command)}});
  } else if (command.daemon == nullptr) {
    command.print("Manager is DOWN!");
  } else {
    command.print(fmt::format("Manager is running (IP port {}.{}, Process ID {}).",
                              net::host_name(), command.daemon->port(), getpid()));
  }
}

void status_of_groups(Command& command) {
  Listing listing{command, "groups"};
  for (const GroupView& view : command.find_groups(read_wanted(command.in).groups))
    listing.add({fmt::format("{}: {}", view.group.title(), to_text(view.state))}, to_json(view));
  listing.finish("No group matches.");
}

void info_groups(Command& command) {
  const Wanted wanted = read_wanted(command.in);
  Listing listing{command, "groups"};
  const std::vector<GroupView> views = command.fresh_views(wanted.groups);
  for (const GroupView& view : views) {
    if (&view != &views.front()) listing.add_text("");
    const std::vector<WrittenTrail> trails = trails_of(command, view.group);
    Lines lines = summary(view);
    boost::json::object item = group_to_json(view, trails);
    if (wanted.detail) add_detail(lines, view.group, trails);
    if (wanted.detail) add_retention(command, view.group, lines, item);
    if (wanted.checkpoints) add_checkpoints(lines, view.group, trails);
    listing.add(lines, std::move(item));
  }
  listing.finish("No group matches.");
}

void versions(Command& command) {
  command.in.expect_end();
  command.print(fmt::format("Trailspan {}", version()));
}

}  // namespace trailspan::manager
