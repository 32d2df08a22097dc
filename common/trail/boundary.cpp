#include "common/trail/boundary.h"

#include <fmt/core.h>

#include <functional>

#include "common/base/text.h"
#include "common/trail/head.h"
#include "common/trail/records.h"
#include "common/trail/search.h"

namespace trailspan::trail {
namespace {

std::string describe(const Position& position) {
  return fmt::format("EXTSEQNO {}, EXTRBA {}", position.location.file, position.location.offset);
}

// Passes on a file's boundaries in order, until `take` returns false.
void scan_boundaries(const FileSet& files, FileNumber number,
                     const std::function<bool(const Position&)>& take) {
  FrameScanner scanner = files.scan(number);
  const std::optional<FileHeader> header = scanner.read_header();
  if (!header) throw scanner.damage();
  bool is_first = true;
  while (const std::optional<Frame> frame = scanner.next()) {
    if (frame->kind != FrameKind::records && !frame->ends_transaction()) continue;
    if (std::exchange(is_first, false) && lies_between_transactions(frame->payload) &&
        !take({header->trail, {number, 0}}))
      return;
    if (frame->ends_transaction() && !take({header->trail, frame->end, frame->checksum})) return;
  }
}

std::optional<Position> last_boundary_up_to(const FileSet& files, Location place) {
  std::optional<Position> found;
  for (FileNumber number = place.file; !found && files.exists(number); --number) {
    scan_boundaries(files, number, [&](const Position& each) {
      if (each.location <= place) found = each;
      return each.location < place;
    });
  }
  return found;
}

std::optional<Position> first_boundary_from(const FileSet& files, Location place, Location end) {
  std::optional<Position> found;
  for (FileNumber number = std::max(place.file, files.numbers().front());
       !found && number <= end.file; ++number) {
    scan_boundaries(files, number, [&](const Position& each) {
      if (each.location >= place && each.location <= end) found = each;
      return each.location < place;
    });
  }
  return found;
}

bool starts_transaction(const FileSet& files, Location place) {
  Browser browser{files};
  browser.seek(place);
  const Entry* const entry = browser.step();
  return entry != nullptr && entry->start == place &&
         (entry->is_first || std::holds_alternative<Begin>(entry->record));
}

}  // namespace

Position position_at(const Name& trail, Location place) {
  const std::string failed = fmt::format("cannot start in {} at EXTSEQNO {}, EXTRBA {}",
                                         trail.text(), place.file, place.offset);
  const std::optional<Head> head = read_head(disk(), trail);
  if (!head) {
    throw Error{{.failed = failed,
                 .cause = "nothing has written that trail yet",
                 .remedy = "Start its writer first."}};
  }
  const FileSet files{disk(), trail};
  const Location end = head->end.location;
  const std::optional<Position> before = last_boundary_up_to(files, std::min(place, end));
  if (before && place <= end && (before->location == place || starts_transaction(files, place)))
    return *before;

  std::vector<std::string> nearest;
  for (const auto& each : {before, first_boundary_from(files, place, end)}) {
    if (each) nearest.push_back(describe(*each));
  }
  const char* cause =
      files.exists(place.file) ? "that lies inside a record or a transaction" : "that file is gone";
  throw Error{{.failed = failed,
               .cause = place > end ? "the trail does not reach that far" : cause,
               .remedy = fmt::format("The nearest valid position is {}.",
                                     join(nearest, " in front of it, or behind it "))}};
}

Position position_of(const Name& trail, const Moment& moment) {
  const Position end = read_head(disk(), trail).value().end;
  const FileSet files{disk(), trail};
  Browser browser{files};
  if (!seek_to(browser, moment, order_of(browser)) || browser.location() >= end.location)
    return end;
  const std::optional<Position> before = last_boundary_up_to(files, browser.location());
  return before ? *before
                : first_boundary_from(files, browser.location(), end.location).value_or(end);
}

void require_retained(const Name& trail, const Moment& moment) {
  Browser browser{{disk(), trail}};
  if (browser.files().numbers().front() == 0) return;
  const Order order = order_of(browser);
  const Begin* const first = first_transaction(browser);
  if (first != nullptr && std::is_lteq(compare(*first, moment, order))) return;
  throw Error{
      {.failed = fmt::format("cannot start in {} at {}", trail.text(), trail::describe(moment)),
       .cause = "the files that may hold it have been purged",
       .remedy =
           first == nullptr
               ? "Put them back, or use BEGIN NOW."
               : fmt::format(
                     "Put them back. The nearest valid position is BEGIN {}, which is CSN {}.",
                     format_commit_time(first->commit_time), first->csn)}};
}

bool ends_encrypted(const Name& trail) {
  const std::optional<Head> head = read_head(disk(), trail);
  if (!head) return false;
  FrameScanner scanner{disk(), trail, head->end.location.file};
  scanner.skip_to(head->commit_offset);
  const std::optional<Frame> commit = scanner.next(head->end.location.offset);
  return commit && commit->is_encrypted;
}

}  // namespace trailspan::trail
