#include "common/process/window.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/trail/boundary.h"

namespace trailspan::process {

Window::Window(const Worker& worker) : worker_{worker} {
  std::optional<Timestamp> opening = worker.settings.begin;
  closing_ =
      worker.settings.ends_at_runtime ? worker.monitor.status().started : worker.settings.end;
  const std::optional<trail::Bound> stored = worker.stored_group().skips_to;
  if (worker.group.kind != GroupKind::extract && (opening || closing_ || stored)) {
    trail::Browser browser{{disk(), worker.group.input}};
    order_ = order_of(browser);
  }
  if (order_ == trail::Order::newest_first) std::swap(opening, closing_);
  if (opening) openings_.emplace_back().moment = *opening;
  if (stored) openings_.push_back(*stored);
  is_stored_ = stored.has_value();
}

Window::Side Window::locate(const Begin& transaction) {
  if (transaction.csn.empty()) return Side::inside;
  if (closing_ && std::is_gt(compare(transaction, *closing_, order_))) {
    log::info(log::Event::position,
              fmt::format("END is reached: the next transaction, with CSN {}, committed at {}.",
                          transaction.csn, trail::format_commit_time(transaction.commit_time)));
    return Side::past;
  }
  if (is_open()) return Side::inside;
  const auto lies_ahead = [&](const trail::Bound& bound) {
    const std::strong_ordering side = compare(transaction, bound.moment, order_);
    return std::is_lt(side) || (std::is_eq(side) && !bound.is_included);
  };
  if (std::ranges::any_of(openings_, lies_ahead)) return Side::before;
  is_open_ = true;
  log::info(log::Event::commencing,
            fmt::format("Transaction delivery commencing with CSN {}, committed at {}.",
                        transaction.csn, trail::format_commit_time(transaction.commit_time)));
  return Side::inside;
}

trail::Position Window::skip_ahead(const trail::Position& from) const {
  trail::Position position = from;
  for (const trail::Bound& bound : openings_) {
    if (!exists(worker_.group.input.file(from.location.file)))
      require_retained(worker_.group.input, bound.moment);
    const trail::Position found = position_of(worker_.group.input, bound.moment);
    if (found.trail == position.trail && found.location > position.location) position = found;
  }
  return position;
}

void Window::settle() {
  openings_.clear();
  if (std::exchange(is_stored_, false)) worker_.catalog.clear_skipping(worker_.group.name);
}

void WindowedSink::write(const Record& record) {
  if (is_closed_) return;
  if (const auto* begin = std::get_if<Begin>(&record)) {
    // It can stop only where its source can resume. What lies in between was committed together.
    const Window::Side side = position_.bytes.empty() && window_.is_open() ? Window::Side::inside
                                                                           : window_.locate(*begin);
    is_skipping_ = side == Window::Side::before;
    is_closed_ = side == Window::Side::past && !position_.bytes.empty();
  } else if (const auto* commit = std::get_if<Commit>(&record)) {
    position_ = commit->position;
    has_commit_inside_ = has_commit_inside_ || (window_.is_open() && !position_.bytes.empty());
  } else if (is_skipping_ && table_of(record) != nullptr) {
    return;
  }
  output_.write(record);
  if (!is_closed_) return;
  // Without its changes, the transaction tells readers that the end has come, and no more
  // heartbeats.
  output_.write(heartbeat({}));
  output_.write(Commit{position_});
}

void WindowedSink::synced() {
  if (has_commit_inside_) window_.settle();
}

}  // namespace trailspan::process
