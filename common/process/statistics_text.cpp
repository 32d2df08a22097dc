#include "common/process/statistics_text.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.h"

namespace trailspan::process {
namespace {

using Out = std::function<void(const std::string&)>;

std::string heading(const Flow& flow) {
  if (flow.target == TableName{}) return "Cumulative totals for specified table(s):";
  return fmt::format("{} from {} to {}:", flow.trail.empty() ? "Replicating" : "Extracting",
                     flow.source.text(), flow.target.text());
}

void print(const Counts& counts, Duration elapsed, std::optional<Duration> per, const Out& out) {
  const auto line = [&](std::string_view what, std::uint64_t count) {
    if (!per) {
      out(fmt::format("        Total {:<24}{:>17}.00", what, count));
      return;
    }
    const char* unit = *per == 1min ? "minute" : "second";
    if (*per == 1h) unit = "hour";
    const double units = std::chrono::duration<double>{std::max<Duration>(elapsed, 1us)} / *per;
    out(fmt::format("        Total {:<24}{:>20.2f}", fmt::format("{}/{}:", what, unit),
                    static_cast<double>(count) / units));
  };
  using enum Counted;
  for (const Counted kind : {inserts, updates, deletes, truncates, discards}) {
    if (kind != truncates || counts[kind] > 0) line(to_text(kind), counts[kind]);
  }
  line("operations", counts.operations());
  if (counts[collisions] > 0) line(to_text(collisions), counts[collisions]);
  if (counts.conflicts() > 0) line("CDR conflicts", counts.conflicts());
  for (const Counted kind : kConflictCounts) {
    if (counts[kind] > 0) line("CDR " + to_upper(to_text(kind)), counts[kind]);
  }
}

}  // namespace

std::string_view to_text(Period period) {
  return PerPeriod<std::string_view>{{"Total", "Daily", "Hourly", "Latest", "Report"}}[period];
}

std::string_view to_text(Counted kind) {
  constexpr std::array kWords{"truncates",       "inserts",         "updates",
                              "deletes",         "discards",        "collisions",
                              "insertrowexists", "updaterowexists", "updaterowmissing",
                              "deleterowexists", "deleterowmissing"};
  return kWords.at(static_cast<std::size_t>(kind));
}

void print(const Tally& tally, std::span<const Period> periods, std::optional<Duration> per,
           const Out& out) {
  out(fmt::format("Start of Statistics at {}.", format_time(tally.taken)));
  std::string trail;
  for (const auto& [flow, counts] : tally.flows) {
    out("");
    if (std::exchange(trail, flow.trail) != flow.trail) {
      out(fmt::format("Output to {}:", trail));
      out("");
    }
    out(heading(flow));
    for (const Period period : periods) {
      out("");
      out(fmt::format("*** {} statistics since {} ***", to_text(period),
                      format_time(tally.since[period])));
      print(counts[period], tally.taken - tally.since[period], per, out);
    }
  }
  out("");
  out("End of Statistics.");
}

}  // namespace trailspan::process
