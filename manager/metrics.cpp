#include "manager/metrics.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "common/process/statistics_text.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

using process::Counted;

// With no control characters left, JSON's escapes are also those of a label.
std::string label(std::string_view name, std::string_view value) {
  return fmt::format("{}={}", name, boost::json::serialize(boost::json::string{printable(value)}));
}

struct Family {
  std::string_view name;
  std::string_view help;
  std::string samples{};

  void add(const std::string& labels, auto value) {
    samples += fmt::format("trailspan_{}{{{}}} {}\n", name, labels, value);
  }
  [[nodiscard]] std::string text() const {
    return fmt::format("# HELP trailspan_{0} {1}\n# TYPE trailspan_{0} {2}\n{3}", name, help,
                       name.ends_with("_total") ? "counter" : "gauge", samples);
  }
};

struct Families {
  Family state{"group_state", "1 for the state that the group is in."};
  Family lag{"lag_seconds", "How far the group is behind its source."};
  Family restarts{"restarts_total", "Restarts of the group by AUTORESTART."};
  Family rows{"rows_total", "Changes that the group has written."};
  Family conflicts{"conflicts_total", "Changes that met another site's."};
  Family discards{"discards_total", "Changes that were set aside."};
  Family retained{"retained_log_bytes", "Log that the source keeps for the extract."};
  Family trails{"trail_bytes", "The size of a trail's files."};

  void add_group(const Overview::Entry& entry) {
    const std::string group = label("group", entry.view.group.name.text());
    for (const State each : {State::stopped, State::starting, State::running, State::abended})
      state.add(group + "," + label("state", to_lower(to_text(each))),
                entry.view.state == each ? 1 : 0);
    lag.add(group, seconds(lag_of(entry.view)));
    restarts.add(group, entry.view.restarts);
    if (entry.retained_bytes) retained.add(group, *entry.retained_bytes);
    for (const auto& [flow, counts] : entry.counts) {
      add_table(fmt::format("{},{},{}", group, label("source", flow.source.text()),
                            label("target", flow.target.text())),
                counts, entry.view.group.kind == GroupKind::replicat);
    }
  }

  void add_table(const std::string& table, const process::Counts& counts, bool is_applied) {
    for (const Counted kind :
         {Counted::inserts, Counted::updates, Counted::deletes, Counted::truncates})
      rows.add(table + "," + label("operation", to_text(kind)), counts[kind]);
    if (!is_applied) return;
    discards.add(table, counts[Counted::discards]);
    conflicts.add(table, counts.conflicts());
  }
};

}  // namespace

std::string to_metrics(const Overview& overview) {
  Families all;
  for (const Overview::Entry& entry : overview.groups) all.add_group(entry);
  for (const auto& [name, bytes] : overview.trail_bytes)
    all.trails.add(label("trail", name), bytes);
  std::string text;
  for (const Family* each : {&all.state, &all.lag, &all.restarts, &all.rows, &all.conflicts,
                             &all.discards, &all.retained, &all.trails})
    text += each->text();
  return text;
}

}  // namespace trailspan::manager
