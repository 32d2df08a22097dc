#include "common/process/statistics.h"

#include <fmt/core.h>

#include <numeric>

namespace trailspan::process {

Statistics::Line Statistics::line(const TableName& source, const TableName& target,
                                  bool is_applied) {
  const std::string heading = fmt::format(
      "{} from {} to {}", is_applied ? "Replicating" : "Extracting", source.text(), target.text());
  const std::scoped_lock lock{mutex_};
  const Line line = lines_.try_emplace(heading, Line{lines_.size()}).first->second;
  pending_.resize(lines_.size());
  totals_.resize(lines_.size());
  return line;
}

void Statistics::commit() {
  const std::scoped_lock lock{mutex_};
  for (const std::size_t line : touched_) {
    for (std::size_t kind = 0; kind < Counts{}.size(); ++kind) {
      totals_[line][kind] += pending_[line][kind];
    }
  }
  roll_back();
}

void Statistics::roll_back() {
  for (const std::size_t line : touched_) pending_[line] = {};
  touched_.clear();
}

void Statistics::print(const std::function<void(const std::string&)>& out) const {
  std::unique_lock lock{mutex_};
  const auto lines = lines_;
  const auto totals = totals_;
  lock.unlock();

  const auto total = [&](const char* what, std::uint64_t count) {
    out(fmt::format("        Total {:<24}{:>17}.00", what, count));
  };
  out(fmt::format("Start of Statistics at {}.", format_time(wall_clock())));
  for (const auto& [heading, line] : lines) {
    const Counts& counts = totals[static_cast<std::size_t>(line)];
    out("");
    out(heading + ":");
    out("");
    out(fmt::format("*** Total statistics since {} ***", format_time(since_)));
    total("inserts", counts[static_cast<std::size_t>(Operation::insert)]);
    total("updates", counts[static_cast<std::size_t>(Operation::update)]);
    total("deletes", counts[static_cast<std::size_t>(Operation::remove)]);
    if (counts[kTruncates] > 0) total("truncates", counts[kTruncates]);
    total("discards", 0);  // a row that cannot be applied stops the group instead
    total("operations",
          std::accumulate(counts.begin(), counts.begin() + kCollisions, std::uint64_t{0}));
    if (counts[kCollisions] > 0) total("collisions", counts[kCollisions]);
  }
  out("");
  out("End of Statistics.");
}

}  // namespace trailspan::process
