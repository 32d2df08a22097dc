// SEND and LAG: questions to a running group.
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/process/monitor.h"
#include "common/trail/head.h"
#include "manager/capture.h"
#include "manager/handlers.h"
#include "manager/listing.h"
#include "manager/stats.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

constexpr Duration kLogEndPatience = 2s;
constexpr Duration kRolloverPatience = 30s;

std::string sending(std::string_view request, const Group& group) {
  return fmt::format("Sending {} request to {} ...", request, group.title());
}

void show_lag(const Command& command, const GroupPattern& groups) {
  Listing listing{command, "groups"};
  command.for_each_group(groups, [&](const GroupView& view) {
    const Checkpoint& checkpoint = view.group.status.checkpoint;
    listing.add_text(sending("GETLAG", view.group));
    if (!view.process_id) throw not_running(view);
    std::vector<std::string> lines{
        checkpoint.csn.empty() ? "No records yet processed."
                               : fmt::format("Last record lag {} seconds.", lag_of(view) / 1s),
        describe(checkpoint.heartbeat)};
    boost::json::object item = to_json(view);
    item["heartbeat"] = to_json(checkpoint.heartbeat);
    add_retention(command, view.group, lines, item);
    listing.add(lines, std::move(item));
  });
  listing.finish();
}

void show_log_end(const Command& command, const GroupView& view) {
  command.print(await_log_end(command, view.group, kLogEndPatience) ? "YES" : "NO");
}

void show_status(const Command& command, const GroupView& view) {
  const Group& group = view.group;
  const Checkpoint& checkpoint = group.status.checkpoint;
  std::string status = group.status.note;
  if (status.empty())
    status = await_log_end(command, group, kLogEndPatience) ? "At EOF" : "Processing data";
  command.print(fmt::format("{} (PID {})", group.title(), view.process_id.value()));
  command.print("  Current status: " + status);
  if (const auto& position = checkpoint.reached) {
    command.print(fmt::format("  Sequence #: {}", position->location.file));
    command.print(fmt::format("  RBA: {}", position->location.offset));
  }
  if (!checkpoint.csn.empty())
    command.print(fmt::format("  Last transaction: CSN {}, committed {}", checkpoint.csn,
                              trail::format_commit_time(checkpoint.commit_time)));
  for (const auto& [trail, end] : checkpoint.written)
    command.print(fmt::format("  Writing: {}, RBA {}", trail.name.file(end.location.file).string(),
                              end.location.offset));
}

void roll_over(const Command& command, const GroupView& view) {
  const Group& group = view.group;
  if (group.kind == GroupKind::replicat)
    throw Error{{.failed = fmt::format("{} writes no trail", group.title())}};
  if (!process::ask_to_roll_over(group.name)) throw not_running(view);
  const auto has_moved_on = [](const WrittenTrail& before, const WrittenTrail& after) {
    return after.end.location.file > before.end.location.file;
  };
  const bool is_done = await(command, kRolloverPatience, [&] {
    return std::ranges::equal(group.status.checkpoint.written,
                              command.fresh_group(group.name).status.checkpoint.written,
                              has_moved_on);
  });
  command.print(is_done ? "Rollover performed."
                        : "Rollover request processed; it happens when the trail is next written.");
}

void write_report(const Command& command, const GroupView& view) {
  if (!process::ask_to_report(view.group.name)) throw not_running(view);
  command.print("Request processed.");
}

struct TransactionFilter {
  std::string id{};
  std::uint64_t count = UINT64_MAX;
  Duration age{};
};

TransactionFilter read_transaction_filter(params::Cursor& in) {
  TransactionFilter filter;
  if (parse_number(in.peek().text)) filter.id = in.take().text;
  in.options({{"COUNT", [&] { filter.count = in.number("a count", params::kCounts); }},
              {"DURATION", [&] { filter.age = in.duration(); }},
              {"THREAD", [&] { in.text("a number"); }},
              {"TABULAR"},
              {"DETAIL"}});
  return filter;
}

// They are the source's, since an extract is given a transaction only once that has committed.
void show_transactions(const Command& command, const Group& group, TransactionFilter filter) {
  if (group.kind != GroupKind::extract)
    throw Error{{.failed = fmt::format("{} reads a trail, which holds only committed transactions",
                                       group.title())}};
  const std::uint64_t most = filter.count;
  for (const auto& [id, began, owner] : Capture{command, group.name}.retention().open) {
    if ((!filter.id.empty() && id != filter.id) ||
        (filter.age > 0s && wall_clock() - began < filter.age) || filter.count == 0)
      continue;
    --filter.count;
    command.print(std::string(60, '-'));
    for (const auto& [label, value] : {std::pair<const char*, std::string>{"XID:", id},
                                       {"Extract:", group.name.text()},
                                       {"Start Time:", format_time(began)},
                                       {"Owner:", owner},
                                       {"Status:", "Running"}})
      command.print(fmt::format("{:<22}{}", label, value));
  }
  if (filter.count == most) command.print("No transactions found.");
}

}  // namespace

void lag(Command& command) {
  const GroupPattern groups = params::read_group_pattern(command.in);
  command.in.expect_end();
  show_lag(command, groups);
}

void send_to_groups(Command& command) {
  params::Cursor& in = command.in;
  const GroupPattern groups = params::read_group_pattern(in);
  const std::string request = to_upper(in.peek().text);
  if (in.accept("STATS")) return show_statistics(command, groups);
  if (in.accept("STOP") || in.accept("FORCESTOP")) return stop_matching(command, groups);
  if (in.accept("GETLAG")) {
    in.expect_end();
    return show_lag(command, groups);
  }
  if (in.accept("FORCETRANS") || in.accept("SKIPTRANS")) {
    throw Error{{.failed = fmt::format("{} is not supported", request),
                 .cause = "an extract never holds an open transaction, and a target must not get "
                          "one that may yet roll back",
                 .remedy = "End it on the source; SHOWTRANS names its session."}};
  }
  in.refuse({"HANDLECOLLISIONS", "NOHANDLECOLLISIONS", "RESUME", "TRACE", "TRACE2"});
  std::function<void(const Command&, const GroupView&)> answer;
  if (in.accept("LOGEND")) {
    answer = show_log_end;
  } else if (in.accept("STATUS")) {
    answer = show_status;
  } else if (in.accept("ROLLOVER")) {
    answer = roll_over;
  } else if (in.accept("REPORT")) {
    answer = write_report;
  } else if (in.accept("SHOWTRANS")) {
    answer = [filter = read_transaction_filter(in)](const Command& asker, const GroupView& view) {
      show_transactions(asker, view.group, filter);
    };
  } else {
    throw in.unexpected("a request");
  }
  in.expect_end();
  command.for_each_group(groups, [&](const GroupView& view) {
    command.print(sending(request, view.group));
    if (!view.process_id) throw not_running(view);
    answer(command, view);
  });
}

void send_to_manager(Command& command) {
  if (!command.in.accept("GETPORTINFO")) command.in.expect("CHILDSTATUS");
  command.in.options({{"DEBUG"}, {"DETAIL"}});
  command.in.expect_end();
  command.print(
      fmt::format("The manager listens on port {} alone.", command.running_manager().port()));
  for (const GroupView& view : command.supervisor.views({})) {
    if (view.process_id)
      command.print(fmt::format("{:<20}process {:<9}started {}", view.group.title(),
                                *view.process_id, format_time(view.group.status.started)));
  }
}

}  // namespace trailspan::manager
