// UNDO. A process of the replicat program does it, so that the manager never writes rows.
#include <fmt/core.h>

#include <csignal>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/process/monitor.h"
#include "common/protocol/outlet.h"
#include "manager/handlers.h"
#include "manager/waiting.h"
#include "undo/request.h"

namespace trailspan::manager {
namespace {

constexpr Duration kCatchUpPatience = 10s;

trail::Moment read_moment(params::Cursor& in) {
  if (in.accept("CSN")) return in.csn();
  return in.time();
}

undo::Request read_request(params::Cursor& in) {
  undo::Request request;
  undo::Selection& selection = request.selection;
  std::optional<trail::Csn> csn;
  in.options({{"BEGIN", [&] { selection.begin = read_moment(in); }},
              {"END", [&] { selection.end = read_moment(in); }},
              {"CSN", [&] { csn = in.csn(); }},
              {"TABLE", [&] { selection.tables.push_back(in.table_pattern()); }},
              {"APPLY", [&] { request.applies = true; }}});
  in.expect_end();
  if (csn ? selection.begin || selection.end : !selection.begin)
    throw Error{{.failed = "UNDO needs one range",
                 .remedy = "Give BEGIN time, with or without END time, or else CSN csn."}};
  if (csn) selection.begin = selection.end = *csn;
  return request;
}

// The mistake may be only a moment old.
bool catch_up(const Command& command, const GroupView& view) {
  const Group& group = view.group;
  if (!view.process_id) return false;
  if (group.kind == GroupKind::extract) return await_log_end(command, group, kCatchUpPatience);
  const Marker marker{random_number()};
  protocol::send_upstream(group.input, marker);
  return await(command, kCatchUpPatience,
               [&] { return process::ask_whether_applied(group.name, marker); });
}

// Passes its lines on. If the client goes, the process is stopped, and rolls back.
void relay(const Command& command, process::Partner& undoer) {
  while (true) {
    const std::optional<net::Message> message = undoer.channel.poll();
    if (!message) {
      wait_readable(std::array{undoer.channel.descriptor(), command.client.descriptor()}, 1s);
      command.pause({});
    } else if (protocol::kind_of(*message) == protocol::Kind::done) {
      return;
    } else {
      protocol::expect(protocol::Kind::output_line, *message);
      command.print(message->payload);
    }
  }
}

}  // namespace

void undo_changes(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  undo::Request request = read_request(command.in);
  const std::optional<GroupView> view = has_wildcard(pattern.name)
                                            ? std::nullopt
                                            : std::optional{command.find_groups(pattern).front()};
  if (!view || view->group.kind == GroupKind::pump || view->group.is_task) {
    throw Error{
        {.failed = "UNDO needs one group that has a database",
         .remedy = "Name the extract to undo on its source, or a replicat to undo on its target."}};
  }
  refuse_retired(view->group);
  request.group = view->group.name;
  const bool is_current = catch_up(command, *view);
  const Checkpoint checkpoint = command.fresh_group(request.group).status.checkpoint;
  const std::optional<trail::Moment>& end = request.selection.end;
  if (!is_current && !checkpoint.csn.empty() &&
      (!end || std::is_lt(compare(Begin{checkpoint.csn, checkpoint.commit_time}, *end)))) {
    command.print(
        fmt::format("WARNING: {} has got only to {}. What was committed later is not included.",
                    view->group.title(), trail::format_commit_time(checkpoint.commit_time)));
  }

  process::Partner undoer =
      process::spawn_partner("replicat", "--undo", process::Attachment::detached);
  try {
    protocol::send(undoer.channel, protocol::Kind::command, request.encode());
    relay(command, undoer);
  } catch (const std::exception&) {
    undoer.process.signal(SIGTERM);
    std::ignore = undoer.process.reap();
    throw;
  }
  std::ignore = undoer.process.reap();
}

}  // namespace trailspan::manager
