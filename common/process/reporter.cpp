#include "common/process/reporter.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "common/process/statistics_text.h"

namespace trailspan::process {
namespace {

std::int64_t rate(std::uint64_t records, Instant since) {
  return static_cast<std::int64_t>(static_cast<double>(records) /
                                   std::chrono::duration<double>{now() - since}.count());
}

}  // namespace

Reporter::Reporter(Statistics& statistics, params::Reporting rules)
    : statistics_{statistics}, rules_{std::move(rules)} {}

void Reporter::tend() {
  const std::uint64_t records = statistics_.operations();
  const auto& step = rules_.count_every_records;
  if ((step && records / *step > counted_ / *step) ||
      (rules_.count_every && now() - counted_at_ >= *rules_.count_every))
    write_count(records);
  if (statistics_alarm_.due()) write_statistics();
  if (!rollover_alarm_.due()) return;
  write_statistics();
  log::roll_report_over();
  log::report(fmt::format("Continued at {}.", format_time(wall_clock())));
}

void Reporter::write_statistics() {
  const Period period = rules_.resets_statistics ? Period::report : Period::total;
  print(statistics_.tally(Period::report), {&period, 1}, std::nullopt, log::report);
}

void Reporter::write_count(std::uint64_t records) {
  std::string line =
      fmt::format("{} records processed as of {}", records, format_time(wall_clock()));
  if (rules_.shows_rate)
    line += fmt::format(" (rate {},delta {})", rate(records, started_),
                        rate(records - counted_, counted_at_));
  log::report(line);
  counted_ = records;
  counted_at_ = now();
}

}  // namespace trailspan::process
