#include "common/process/table_listing.h"

#include <algorithm>

#include "common/protocol/outlet.h"

namespace trailspan::process {
namespace {

constexpr Duration kPatience = 1500ms;
constexpr Duration kLongestPause = 1min;

bool needs_no_check(const mapping::Rule& rule) {
  return rule.is_plain() && !rule.conflicts.are_given();
}

}  // namespace

TableListing::TableListing(const Worker& worker)
    : worker_{worker},
      is_awaited_{!worker.group.is_task &&
                  !std::ranges::all_of(worker.settings.tables.included, needs_no_check)},
      start_by_{now() + kPatience} {}

void TableListing::ask() {
  has_caught_up_ = true;
  if (!is_awaited_ || now() < next_request_) return;
  protocol::send_upstream(worker_.group.input, OpenSnapshot{kListingTicket});
  next_request_ = now() + std::exchange(pause_, std::min(2 * pause_, kLongestPause));
}

const Table* TableListing::take(const Answer& answer) {
  if (!is_awaited_ || answer.snapshot != kListing || is_stale(answer)) return nullptr;
  is_awaited_ = answer.kind != Answer::Kind::lost;
  if (answer.table == nullptr) return nullptr;
  return std::ranges::all_of(worker_.settings.tables.matching(answer.table->name),
                             [](const mapping::Rule* rule) { return needs_no_check(*rule); })
             ? nullptr
             : answer.table;
}

bool TableListing::lets_start() {
  if (!start_by_ || (is_awaited_ && now() < *start_by_)) return false;
  start_by_.reset();
  return true;
}

}  // namespace trailspan::process
