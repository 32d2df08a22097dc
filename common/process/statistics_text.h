// Counts as STATS and reports show them. Monitoring scripts take this layout apart.
#pragma once

#include <span>

#include "common/process/statistics.h"

namespace trailspan::process {

// "Total", "Daily" and so on.
std::string_view to_text(Period period);
// "inserts" and so on.
std::string_view to_text(Counted kind);

// With `per`, it shows operations per that time in place of counts.
void print(const Tally& tally, std::span<const Period> periods, std::optional<Duration> per,
           const std::function<void(const std::string&)>& out);

}  // namespace trailspan::process
