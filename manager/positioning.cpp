#include "manager/positioning.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/model/csn.h"
#include "common/trail/boundary.h"
#include "common/trail/head.h"
#include "common/trail/search.h"
#include "manager/capture.h"

namespace trailspan::manager {
namespace {

// Whether the group has already passed a transaction that lies within the bound.
bool has_passed(const Checkpoint& checkpoint, const trail::Bound& bound, trail::Order order) {
  if (checkpoint.csn.empty()) return false;
  const auto side = compare({checkpoint.csn, checkpoint.commit_time}, bound.moment, order);
  return std::is_gt(side) || (std::is_eq(side) && bound.is_included);
}

Error is_gone(const Group& extract, const trail::Moment& moment, std::string cause,
              const std::string& nearest) {
  const std::vector<WrittenTrail>& written = extract.status.checkpoint.written;
  const auto* csn = std::get_if<trail::Csn>(&moment);
  const std::string option = csn != nullptr ? "CSN " + csn->text : "BEGIN " + describe(moment);
  return Error{{.failed = fmt::format("{} cannot begin at {}", extract.title(), describe(moment)),
                .cause = std::move(cause),
                .remedy = fmt::format(
                    "The nearest valid position is {}. What a trail has kept can be read again: "
                    "run ALTER REPLICAT group, {}, or ADD EXTRACT group, EXTTRAILSOURCE {}, {}.",
                    nearest, option, written.empty() ? "trail" : written.front().trail.name.text(),
                    option)}};
}

// Moves an extract that has yet to capture anything back to where its source's log begins.
void reach_back(const Command& command, Group& extract, const LogStart& start,
                const trail::Moment& moment) {
  const std::vector<home::Registration> all = command.catalog.registrations();
  const auto known = std::ranges::find_if(all, [&](const home::Registration& each) {
    return each.extract == extract.name && each.csn == start.csn;
  });
  const auto* time = std::get_if<Timestamp>(&moment);
  if (time != nullptr ? known == all.end() || *time < known->since
                      : std::is_gt(compare(Begin{start.csn}, moment))) {
    throw is_gone(
        extract, moment, "the source has kept its log only since the extract was registered",
        known == all.end() ? "CSN " + start.csn
                           : fmt::format("BEGIN {}, which is CSN {}",
                                         trail::format_commit_time(known->since), start.csn));
  }
  extract.start = start.position;
  extract.is_moved = true;
}

void skip_on_source(const Command& command, Capture& capture, Group& extract,
                    const trail::Bound& bound) {
  const Checkpoint& checkpoint = extract.status.checkpoint;
  const auto* time = std::get_if<Timestamp>(&bound.moment);
  if (time == nullptr || *time < wall_clock()) {
    if (has_passed(checkpoint, bound, trail::Order::oldest_first))
      throw is_gone(extract, bound.moment,
                    "that has been captured, and the source no longer has it",
                    "just after CSN " + checkpoint.csn + ", where a plain START resumes");
    const std::optional<LogStart> start = capture.earliest();
    if (const auto past = checkpoint.csn.empty() ? capture.find_past(bound.moment) : std::nullopt) {
      extract.start = *past;
      extract.is_moved = true;
    } else if (!start && (time != nullptr || extract.start.bytes.empty())) {
      throw is_gone(extract, bound.moment, "the source has kept no past for it", "BEGIN NOW");
    } else if (start && checkpoint.csn.empty()) {
      reach_back(command, extract, *start, bound.moment);
    }
  }
  extract.skips_to = bound;
}

void place_on_source(const Command& command, Group& extract, const Placement& placement) {
  if (placement.file || placement.offset) {
    throw Error{{.failed = fmt::format("{} reads a database's log, which has no EXTSEQNO or EXTRBA",
                                       extract.title()),
                 .remedy = "Give BEGIN or CSN. To pass a change in a trail, move the pump or "
                           "replicat that reads it."}};
  }
  Capture capture{command, extract.name};
  extract.skips_to.reset();
  if (placement.moment) skip_on_source(command, capture, extract, {*placement.moment});
  capture.register_on_source();
  if (!placement.moment || extract.start.bytes.empty()) capture.begin_now(extract);
}

void place_in_trail(Group& group, const Placement& placement) {
  const std::optional<trail::Head> head = trail::read_head(disk(), group.input);
  const trail::FileNumber current = group.read_position().value_or(trail::Position{}).location.file;
  const trail::Location location{placement.file.value_or(placement.offset ? current : 0),
                                 placement.offset.value_or(0)};
  std::optional<trail::Position> start;
  if (head && placement.is_now) {
    start = head->end;
  } else if (head && placement.moment) {
    require_retained(group.input, *placement.moment);
    start = position_of(group.input, *placement.moment);
  } else if ((placement.file || placement.offset) && (head || location != trail::Location{})) {
    start = position_at(group.input, location);
  }
  group.skips_to.reset();
  if (placement.moment && (!head || start == head->end)) group.skips_to = {*placement.moment};
  group.start = {start ? start->to_bytes() : ""};
  group.status.checkpoint = {.updated = wall_clock(), .written = group.status.checkpoint.written};
}

}  // namespace

bool Placement::accept(params::Cursor& in) {
  if (in.accept("BEGIN")) {
    is_now = in.accept("NOW") || is_now;
    if (!is(in.previous(), "NOW")) moment = in.time();
  } else if (in.accept("CSN") || in.accept("SCN") || in.accept("LSN")) {
    moment = in.csn();
  } else if (in.accept("EXTSEQNO")) {
    file = in.number("a file's number", {0, 999'999'999});
  } else if (in.accept("EXTRBA")) {
    offset = in.number("an RBA", {0, INT64_MAX});
  } else {
    return false;
  }
  if ((is_now && is_exact()) || (moment && (file || offset)))
    throw in.error({.failed = "two positions are given",
                    .remedy = "Give one of BEGIN, CSN, and EXTSEQNO with EXTRBA."});
  return true;
}

void place(const Command& command, Group& group, const Placement& placement) {
  if (group.is_task && placement.is_exact()) {
    throw Error{
        {.failed = fmt::format("{} does one whole load, so it has no position", group.title()),
         .remedy = "Leave that out."}};
  }
  if (group.is_task) return;
  if (group.kind == GroupKind::extract) {
    place_on_source(command, group, placement);
  } else {
    place_in_trail(group, placement);
  }
}

void skip_to(const Command& command, Group& group, const trail::Bound& bound) {
  if (group.kind == GroupKind::extract) {
    Capture capture{command, group.name};
    skip_on_source(command, capture, group, bound);
    return;
  }
  group.skips_to = bound;
  if (!trail::read_head(disk(), group.input)) return;
  trail::Browser browser{{disk(), group.input}};
  const trail::Order order = order_of(browser);
  // This throws if the CSN is of another form.
  if (const Begin* first = first_transaction(browser)) std::ignore = compare(*first, bound.moment);
  if (has_passed(group.status.checkpoint, bound, order)) {
    command.print(fmt::format(
        "WARNING: {} is already past {}, and resumes at its checkpoint. ALTER can move it back.",
        group.title(), describe(bound.moment)));
  }
}

}  // namespace trailspan::manager
