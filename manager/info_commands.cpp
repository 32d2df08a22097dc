// Commands that only show things. Monitoring scripts take these layouts apart by position.
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/process/monitor.h"
#include "manager/handlers.h"

namespace trailspan::manager {
namespace {

std::string time_since(Timestamp time) { return format_duration(wall_clock() - time); }

GroupPattern read_groups_or_tasks(params::Cursor& in) {
  GroupPattern pattern = params::read_group_pattern(in);
  pattern.tasks = in.accept("TASKS");
  in.expect_end();
  return pattern;
}

void print_lines(const Command& command, std::istream& file) {
  for (std::string line; std::getline(file, line);) command.print(line);
}

void print_field(const Command& command, std::string_view label, const std::string& value) {
  command.print(fmt::format("{:<21}{}", label, value));
}

void print_position(const Command& command, std::string_view label, const trail::Name& trail,
                    const trail::Position& position, const std::string& time) {
  print_field(command, label, "File " + trail.file(position.location.file).string());
  print_field(command, "", fmt::format("{}  RBA {}", time, position.location.offset));
}

void print_group(const Command& command, const GroupView& view) {
  const Group& group = view.group;
  const Checkpoint& checkpoint = group.status.checkpoint;
  const bool has_run = group.status.started != Timestamp{};
  const std::string since = format_time(has_run ? group.status.started : checkpoint.updated);
  command.print(fmt::format("{:<11}{:<10}{:<13}{}   Status {}", type_word(group.kind),
                            group.name.text(), has_run ? "Last Started" : "Initialized",
                            since.substr(0, since.rfind(':')), to_text(view.state)));
  print_field(command, "Checkpoint Lag",
              fmt::format("{} (updated {} ago)", format_duration(checkpoint.lag),
                          time_since(checkpoint.updated)));
  if (view.process_id) print_field(command, "Process ID", std::to_string(*view.process_id));

  const std::string time =
      checkpoint.csn.empty() ? "First Record" : format_time(checkpoint.commit_time);
  if (group.kind == GroupKind::extract) {
    print_field(command, "Log Read Checkpoint", group.is_task ? "Tables" : "Transaction log");
    print_field(command, "", checkpoint.csn.empty() ? time : time + "  CSN " + checkpoint.csn);
  } else {
    print_position(command, "Log Read Checkpoint", group.input,
                   group.read_position().value_or(trail::Position{}), time);
  }
  if (!group.status.note.empty()) print_field(command, "Message", group.status.note);
}

}  // namespace

void info_all(Command& command) {
  command.in.expect_end();
  command.print("Program     Status      Group       Lag at Chkpt  Time Since Chkpt");
  command.print("");
  command.print(command.daemon != nullptr ? "MANAGER     RUNNING" : "MANAGER     STOPPED");
  for (const GroupView& view : command.supervisor.views({})) {
    const Checkpoint& checkpoint = view.group.status.checkpoint;
    command.print(fmt::format("{:<12}{:<12}{:<12}{:<14}{}", type_word(view.group.kind),
                              to_text(view.state), view.group.name.text(),
                              format_duration(checkpoint.lag), time_since(checkpoint.updated)));
  }
}

void info_manager(Command& command) {
  command.in.expect_end();
  if (command.daemon == nullptr) {
    command.print("Manager is DOWN!");
    return;
  }
  command.print(fmt::format("Manager is running (IP port {}.{}, Process ID {}).", net::host_name(),
                            command.daemon->port(), getpid()));
}

void status_of_groups(Command& command) {
  const std::vector<GroupView> views = command.find_groups(read_groups_or_tasks(command.in));
  if (views.empty()) command.print("No group matches.");
  for (const GroupView& view : views)
    command.print(fmt::format("{}: {}", view.group.title(), to_text(view.state)));
}

void info_groups(Command& command) {
  const GroupPattern pattern = read_groups_or_tasks(command.in);
  for (const GroupView& view : command.find_groups(pattern)) {
    if (view.process_id) process::ask_to_publish(view.group.name);
  }
  const std::vector<GroupView> views = command.find_groups(pattern);
  if (views.empty()) command.print("No group matches.");
  for (const GroupView& view : views) {
    if (&view != &views.front()) command.print("");
    print_group(command, view);
  }
}

void statistics(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  command.in.options({{"TOTAL"}, {"LATEST"}});
  command.in.expect_end();
  for (const GroupView& view : command.find_groups(pattern)) {
    command.print(fmt::format("Sending STATS request to {} ...", view.group.title()));
    command.print("");
    if (process::ask_for_statistics(view.group.name, command.printer())) continue;
    command.report_failure(
        Error{{.failed = fmt::format("{} is not currently running", view.group.title()),
               .remedy = "After a normal stop, its last counts are at the end of its report."}});
  }
}

void view_report(Command& command) {
  params::Cursor& in = command.in;
  const bool of_manager = in.accept("MGR") || in.accept("MANAGER");
  const Path path =
      home::report_file(of_manager ? home::kManager : params::read_group_name(in).text());
  in.expect_end();
  std::ifstream report{path};
  if (!report) {
    throw Error{{.failed = fmt::format("there is no report {}", path.string()),
                 .remedy = "A process writes one when it starts; check the name."}};
  }
  print_lines(command, report);
}

void view_event_log(Command& command) {
  command.in.expect_end();
  std::ifstream log{home::event_log()};
  print_lines(command, log);
}

// The file may well have a mistake, so it is not parsed.
void view_parameters(Command& command) {
  for (const std::string& line :
       params::file_lines(home::read_parameter_file(home::read_parameter_file_name(command.in)))) {
    command.print(without_passwords(line));
  }
}

}  // namespace trailspan::manager
