#include "common/process/statistics.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/schedule.h"

namespace trailspan::process {
namespace {

// Local hours need not begin when those of UTC do.
Timestamp start_of_hour(Timestamp time) {
  const std::tm fields = fmt::localtime(std::chrono::system_clock::to_time_t(time));
  return std::chrono::floor<std::chrono::seconds>(time) - fields.tm_min * 1min - fields.tm_sec * 1s;
}

PerPeriod<Counts> per_period(PerPeriod<Counts> totals) {
  for (Counts& counts : std::span{totals.data(), totals.size()}.subspan(1))
    std::ranges::transform(totals[Period::total].numbers, counts.numbers, counts.numbers.begin(),
                           std::minus{});
  return totals;
}

}  // namespace

Counts& Counts::operator+=(const Counts& more) {
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += more.numbers[i];
  return *this;
}

std::uint64_t Counts::conflicts() const {
  std::uint64_t sum = 0;
  for (const Counted kind : kConflictCounts) sum += (*this)[kind];
  return sum;
}

std::uint64_t Counts::operations() const {
  return std::accumulate(numbers.begin(), numbers.begin() + static_cast<int>(Counted::collisions),
                         std::uint64_t{0});
}

void Tally::encode(const std::function<void(const std::string&)>& out) const {
  std::string piece;
  ByteWriter bytes{piece};
  bytes.fixed(taken.time_since_epoch().count());
  for (const Timestamp time : since) bytes.fixed(time.time_since_epoch().count());
  out(piece);
  for (const auto& [flow, periods] : flows) {
    piece.clear();
    bytes.blob(flow.trail)
        .blob(flow.source.schema)
        .blob(flow.source.name)
        .blob(flow.target.schema)
        .blob(flow.target.name);
    for (const Counts& counts : periods) {
      for (const std::uint64_t number : counts.numbers) bytes.varint(number);
    }
    out(piece);
  }
}

void Tally::decode(std::string_view piece) {
  ByteReader in{piece, "a process's statistics"};
  if (taken == Timestamp{}) {
    taken = Timestamp{Duration{in.fixed<std::int64_t>()}};
    for (Timestamp& time : since) time = Timestamp{Duration{in.fixed<std::int64_t>()}};
    return;
  }
  for (Counts& counts : flows[{in.text(), {in.text(), in.text()}, {in.text(), in.text()}}]) {
    for (std::uint64_t& number : counts.numbers) number = in.varint();
  }
}

Statistics::Statistics(Timestamp start) : next_hour_{start_of_hour(start) + 1h} {
  since_.fill(start);
}

Statistics::Line Statistics::line(const TableName& source, const TableName& target,
                                  const std::string& trail) {
  const std::scoped_lock lock{mutex_};
  const Line line = lines_.try_emplace({trail, source, target}, Line{lines_.size()}).first->second;
  pending_.resize(lines_.size());
  totals_.resize(lines_.size());
  return line;
}

void Statistics::commit(Timestamp time) {
  const std::scoped_lock lock{mutex_};
  follow_clock(time);
  for (const std::size_t line : touched_) add_to_totals(line, pending_[line]);
  roll_back();
}

Statistics::Uncommitted Statistics::take_uncommitted() {
  Uncommitted counts;
  for (const std::size_t line : std::exchange(touched_, {}))
    counts.emplace_back(Line{line}, std::exchange(pending_[line], {}));
  return counts;
}

void Statistics::commit(const Uncommitted& counts) {
  const std::scoped_lock lock{mutex_};
  follow_clock(wall_clock());
  for (const auto& [line, more] : counts) add_to_totals(static_cast<std::size_t>(line), more);
}

void Statistics::add_to_totals(std::size_t line, const Counts& more) {
  totals_[line][Period::total] += more;
  operations_ += more.operations();
}

void Statistics::roll_back() {
  for (const std::size_t line : touched_) pending_[line] = {};
  touched_.clear();
}

Tally Statistics::tally(std::optional<Period> reset, Timestamp time) {
  const std::scoped_lock lock{mutex_};
  follow_clock(time);
  Tally tally{time, since_};
  for (const auto& [flow, line] : lines_)
    tally.flows[flow] = per_period(totals_[static_cast<std::size_t>(line)]);
  if (reset) restart(*reset, time);
  return tally;
}

std::uint64_t Statistics::operations() const {
  const std::scoped_lock lock{mutex_};
  return operations_;
}

void Statistics::follow_clock(Timestamp time) {
  if (time < next_hour_) return;
  restart(Period::hourly, start_of_hour(time));
  next_hour_ = since_[Period::hourly] + 1h;
  for (Timestamp midnight; (midnight = Schedule{}.next_after(since_[Period::daily])) <= time;)
    restart(Period::daily, midnight);
}

void Statistics::restart(Period period, Timestamp time) {
  since_[period] = time;
  for (PerPeriod<Counts>& periods : totals_) periods[period] = periods[Period::total];
}

}  // namespace trailspan::process
