#include "manager/stats.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/process/monitor.h"
#include "common/process/statistics_text.h"
#include "manager/handlers.h"
#include "manager/listing.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

using process::Counted;
using process::Period;

struct Wanted {
  std::vector<Period> periods{};
  std::vector<mapping::TablePattern> tables{};
  bool only_totals = false;
  std::optional<Duration> rate{};
  bool resets = false;
};

Duration read_rate_unit(params::Cursor& in) {
  if (in.accept("HR") || in.accept("HOUR")) return 1h;
  if (in.accept("MIN") || in.accept("MINUTE")) return 1min;
  if (!in.accept("SECOND")) in.expect("SEC");
  return 1s;
}

Wanted read_wanted(params::Cursor& in) {
  Wanted wanted;
  const auto period = [&](Period each) {
    return [&wanted, each] { wanted.periods.push_back(each); };
  };
  const auto tables = [&] {
    wanted.tables.push_back(in.accept("*") ? mapping::TablePattern::everything()
                                           : in.table_pattern());
  };
  in.options({{"TOTAL", period(Period::total)},
              {"DAILY", period(Period::daily)},
              {"HOURLY", period(Period::hourly)},
              {"LATEST", period(Period::latest)},
              {"TABLE", tables},
              {"TOTALSONLY",
               [&] {
                 wanted.only_totals = true;
                 if (in.peek().text.find_first_of(".*") != std::string::npos) tables();
               }},
              {"REPORTRATE", [&] { wanted.rate = read_rate_unit(in); }},
              {"RESET", [&] { wanted.resets = true; }},
              {"REPORTCDR"},
              {"REPORTDETAIL"},
              {"NOREPORTDETAIL"},
              {"REPORTFETCH"},
              {"NOREPORTFETCH"}});
  in.expect_end();
  if (wanted.periods.empty())
    wanted.periods = {Period::total, Period::daily, Period::hourly, Period::latest};
  return wanted;
}

void narrow(process::Tally& tally, const Wanted& wanted) {
  std::erase_if(tally.flows, [&](const auto& each) {
    const auto names_it = [&](const mapping::TablePattern& pattern) {
      return pattern.matches(each.first.source) || pattern.matches(each.first.target);
    };
    return !wanted.tables.empty() && std::ranges::none_of(wanted.tables, names_it);
  });
  if (!wanted.only_totals) return;
  for (const auto& [flow, periods] : std::exchange(tally.flows, {})) {
    for (const Period period : wanted.periods) tally.flows[{flow.trail}][period] += periods[period];
  }
  if (tally.flows.empty()) tally.flows[{}] = {};
}

boost::json::object tally_to_json(const Group& group, const process::Tally& tally,
                                  const Wanted& wanted) {
  boost::json::array tables;
  for (const auto& [flow, periods] : tally.flows) {
    boost::json::object table;
    if (!wanted.only_totals)
      table = {{"source", flow.source.text()}, {"target", flow.target.text()}};
    if (!flow.trail.empty()) table["trail"] = flow.trail;
    for (const Period period : wanted.periods) {
      boost::json::object counts{{"since", to_json(tally.since[period])},
                                 {"operations", periods[period].operations()}};
      using enum Counted;
      for (const Counted kind : {inserts, updates, deletes, truncates, discards, collisions})
        counts[to_text(kind)] = periods[period][kind];
      for (const Counted kind : process::kConflictCounts) {
        if (periods[period][kind] > 0) counts[to_text(kind)] = periods[period][kind];
      }
      table[to_lower(to_text(period))] = std::move(counts);
    }
    tables.push_back(std::move(table));
  }
  return {{"name", group.name.text()},
          {"type", type_word(group.kind)},
          {"taken", to_json(tally.taken)},
          {"tables", std::move(tables)}};
}

}  // namespace

void show_statistics(Command& command, const GroupPattern& groups) {
  const Wanted wanted = read_wanted(command.in);
  Listing listing{command, "groups"};
  command.for_each_group(groups, [&](const GroupView& view) {
    listing.add_text(fmt::format("Sending STATS request to {} ...", view.group.title()));
    listing.add_text("");
    std::optional<process::Tally> tally =
        process::ask_for_statistics(view.group.name, wanted.resets);
    if (!tally)
      throw not_running(view, "After a normal stop, its last counts are at the end of its report.");
    narrow(*tally, wanted);
    print(*tally, wanted.periods, wanted.rate,
          [&](const std::string& line) { listing.add_text(line); });
    listing.add({}, tally_to_json(view.group, *tally, wanted));
  });
  listing.finish();
}

void statistics(Command& command) {
  show_statistics(command, params::read_group_pattern(command.in));
}

}  // namespace trailspan::manager
