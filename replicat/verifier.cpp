#include "replicat/verifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/home/home.h"
#include "engines/registry.h"
#include "replicat/repair.h"

namespace trailspan::replicat {
namespace {

constexpr int kMostFruitlessRounds = 5;

// Why the source's rows do not tell which rows the target should have; empty if they do.
std::string find_obstacle(const Destination& destination, const mapping::Lineage& lineage,
                          std::span<const Destination* const> all) {
  if (!lineage.obstacle.empty()) return lineage.obstacle;
  const Route& route = destination.route;
  if (std::ranges::count(all, route.target, [](auto* each) { return each->route.target; }) > 1)
    return "several MAPs lead from that table to this one";
  for (const std::size_t column : route.key) {
    const std::string& name = route.source->columns[column].name;
    if (route.key_kind != KeyKind::whole_row && lineage.unrepeatable.contains(name))
      return fmt::format("its key {} cannot be computed again", name);
  }
  return {};
}

}  // namespace

bool Verifier::take(const Answer& answer) {
  using enum Answer::Kind;
  if (!round_ || !round_->source.take(answer)) return false;
  if (answer.kind == opened) {
    round_->listed.emplace();
  } else if (answer.kind == listed) {
    if (round_->listed)
      round_->listed->push_back(
          {answer.table, answer.number, mapping::Lineage::decode(answer.bytes)});
  } else if (answer.kind == lost) {
    round_->lost = answer.bytes;
  } else if (answer.kind == refused) {
    outcome_.failures.emplace_back(answer.bytes);
    is_refused_ = true;
  } else if (answer.table != nullptr) {
    round_->comparer.take(snapshot::kSource, answer);
  }
  return true;
}

bool Verifier::tend() {
  ready_.clear();
  if (loader_.is_busy()) return true;
  Round& round = round_ ? *round_ : round_.emplace(session_.worker.group.input);
  advance(round);
  const bool is_over = round.compared_at && round.comparer.unfinished() == 0;
  if (!is_over && round.lost.empty() && !is_refused_) {
    round.source.tend();
    if (reporting_.due()) report_progress(round);
    return true;
  }
  cancel();
  if (!is_refused_ && !(is_over && settled() == tallies_.size())) {
    ready_.raise();
    return true;
  }
  for (const std::string& line : outcome_.lines) log::info(log::Event::verify, line);
  for (const std::string& line : outcome_.failures) log::warning(log::Event::verify, line);
  session_.worker.catalog.finish_job(job_.id, outcome_);
  return false;
}

void Verifier::advance(Round& round) {
  if (round.listed) begin_comparing(round);
  while (const auto answer = round.target ? round.target->next() : std::nullopt) {
    if (answer->kind == Answer::Kind::lost) round.lost = answer->bytes;
    if (answer->table != nullptr) round.comparer.take(snapshot::kTarget, *answer);
  }
  while (snapshot::Comparison* finished = round.comparer.take_finished()) {
    conclude(*finished, round.chosen.at(finished));
  }
  if (!round.lost.empty() && ++lost_rounds_ == kMostFruitlessRounds) {
    outcome_.failures.push_back("the snapshots keep being lost: " + round.lost);
    is_refused_ = true;
  }
}

void Verifier::report_progress(const Round& round) {
  session_.worker.running(round.compared_at ? fmt::format("Verifying: {} of {}.", settled(),
                                                          counted(tallies_.size(), "table"))
                                            : "Verifying: waiting for a snapshot of the source.");
}

std::size_t Verifier::settled() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(tallies_, [](const auto& each) { return each.second.is_settled; }));
}

void Verifier::cancel() {
  if (round_) round_->source.close();
  round_.reset();
}

void Verifier::begin_comparing(Round& round) {
  session_.commit();
  round.compared_at = session_.reader.position();
  const auto chosen = choose(round);
  round.listed.reset();

  std::vector<TableName> targets;
  targets.reserve(chosen.size());
  for (const Chosen& each : chosen) targets.push_back(each.destination->route.target);
  const DatabaseAddress database = home::locate_database(session_.worker.settings.login);
  try {
    round.target.emplace(engine_for(database).open_snapshot(database, mapping::Rules::of(targets),
                                                            Snapshot::Anchor::none),
                         ready_);
  } catch (const Error& error) {
    outcome_.failures.emplace_back(error.what());
    is_refused_ = true;
    return;
  }

  for (const Chosen& each : chosen) {
    const Route& route = each.destination->route;
    const ListedTable* const target = round.target->find(route.target);
    if (target == nullptr) {
      fail({route.source->name, route.target},
           "it has just been dropped, or is not a table that can be read.");
      continue;
    }
    snapshot::Comparison& comparison = round.comparisons.emplace_back(pair_up(each, target->table));
    round.chosen[&comparison] = each;
    round.comparer.add(comparison);
  }
}

snapshot::Pairing Verifier::pair_up(const Chosen& chosen, const Table& target) {
  const Route& route = chosen.destination->route;
  snapshot::Pairing pairing{{*route.source, chosen.rows},
                            target,
                            route.target_columns,
                            route.key_kind == KeyKind::whole_row ? ColumnList{} : route.key};
  for (std::size_t i = 0; i < pairing.target_columns.size(); ++i) {
    if (chosen.lineage.unrepeatable.contains(route.source->columns[i].name))
      pairing.target_columns[i].clear();
  }
  if (chosen.lineage.is_shaped) {
    pairing.mapping = {chosen.table->columns, [mapper = chosen.destination->mapper](RowRun rows) {
                         return mapper ? mapper->map(rows) : rows;
                       }};
  }
  return pairing;
}

// A source with several targets takes a round for each. Nothing if none is left.
std::optional<Verifier::Chosen> Verifier::next_target(const Listed& listed,
                                                      const std::map<TableName, int>& sources_of,
                                                      std::set<Pair>& present) {
  const Table& source = *listed.table;
  const std::vector<const Destination*>& all = session_.router.destinations(source);
  std::optional<Chosen> next;
  for (const Destination* destination : all) {
    const Pair& pair = *present.emplace(source.name, destination->route.target).first;
    if (tallies_[pair].is_settled) continue;
    Chosen chosen{listed, destination};
    if (destination->mapper) chosen.lineage = destination->mapper->extend(listed.lineage);
    const auto sources = sources_of.find(pair.second);
    if (const std::string why = find_obstacle(*destination, chosen.lineage, all); !why.empty()) {
      tallies_[pair].is_settled = true;
      outcome_.lines.push_back(fmt::format("{} is not compared with {}: {}.", pair.second.text(),
                                           pair.first.text(), why));
    } else if (loader_.has_failed(source.name)) {
      fail(pair, "its load has failed. Load it again.");
    } else if (sources != sources_of.end() && sources->second > 1) {
      fail(pair, "several tables are mapped to that one.");
    } else {
      next = std::move(chosen);
    }
  }
  return next;
}

std::vector<Verifier::Chosen> Verifier::choose(const Round& round) {
  std::map<TableName, int> sources_of;
  for (const Listed& listed : round.listed.value()) {
    for (const TableName& target : session_.router.survey(listed.table->name).present)
      ++sources_of[target];
  }
  std::vector<Chosen> chosen;
  std::set<Pair> present;
  for (const Listed& listed : round.listed.value()) {
    const TableName& source = listed.table->name;
    if (!job_.tables.matches(source)) continue;
    try {
      if (auto next = next_target(listed, sources_of, present)) chosen.push_back(std::move(*next));
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      if (!std::exchange(tallies_[{source, {}}].is_settled, true))
        outcome_.failures.emplace_back(error.what());
    }
  }
  for (const auto& [pair, tally] : tallies_) {
    if (!tally.is_settled && !present.contains(pair))
      fail(pair, "it has been dropped or altered meanwhile.");
  }
  if (tallies_.empty()) outcome_.failures.push_back(nothing_matches(job_.tables));
  return chosen;
}

void Verifier::conclude(snapshot::Comparison& comparison, const Chosen& chosen) {
  const Route& route = chosen.destination->route;
  const Pair pair{route.source->name, route.target};
  Tally& tally = tallies_.at(pair);
  if (!comparison.failure().empty()) {
    fail(pair, comparison.failure());
    return;
  }
  const bool is_equal = comparison.differences().empty() && comparison.is_complete();
  if (!is_equal && tally.repaired == 0 && tally.fruitless_rounds == 0)
    std::ranges::move(comparison.report(), std::back_inserter(outcome_.lines));
  const auto is_extra = [](const snapshot::Difference& each) {
    return !each.images[snapshot::kSource];
  };
  if (!is_equal && !job_.may_overwrite) {
    tally.is_settled = true;
    outcome_.failures.push_back(
        fmt::format("{} differs from its source. To mend it, add REPAIR.", pair.second.text()));
  } else if (chosen.lineage.is_split && std::ranges::any_of(comparison.differences(), is_extra)) {
    fail(pair, "its filter has @RANGE, so the extra rows may be another replicat's.");
  } else {
    mend(comparison, chosen, pair);
  }
  const std::set<std::string>& left_out = chosen.lineage.unrepeatable;
  if (tally.is_settled && !left_out.empty()) {
    outcome_.lines.push_back(
        fmt::format("Not compared in {}, since they cannot be computed again: {}.",
                    pair.second.text(), fmt::join(left_out, ", ")));
  }
  comparison.differences() = {};
}

// There may be nothing to mend.
void Verifier::mend(const snapshot::Comparison& comparison, const Chosen& chosen,
                    const Pair& pair) {
  Tally& tally = tallies_.at(pair);
  const std::string target = pair.second.text();
  const std::size_t found = comparison.differences().size();
  std::size_t repaired = 0;
  if (found > 0) {
    session_.commit();  // so that only the repair's own rows can be rejected below
    try {
      repaired = repair(session_, comparison, *chosen.destination, round_->compared_at.value());
    } catch (const Rejected& rejected) {
      session_.applier.clear();
      fail(pair, rejected.what());
    }
    session_.commit();
  }
  tally.repaired += repaired;
  if (repaired == found && comparison.is_complete()) {
    tally.is_settled = true;
    outcome_.lines.push_back(
        tally.repaired > 0
            ? fmt::format("Repaired {} of {}.", counted(tally.repaired, "row"), target)
            : fmt::format("{} is equal to {}: {}.", target, pair.first.text(),
                          counted(comparison.source_rows(), "row")));
  } else if (repaired == 0 && !tally.is_settled &&
             ++tally.fruitless_rounds == kMostFruitlessRounds) {
    fail(pair, "the rows that differ keep moving, or are too many alike. Load the table again.");
  }
}

void Verifier::fail(const Pair& pair, const std::string& why) {
  tallies_[pair].is_settled = true;
  outcome_.failures.push_back(fmt::format("cannot {} {} against {}: {}",
                                          job_.may_overwrite ? "repair" : "verify",
                                          pair.second.text(), pair.first.text(), why));
}

}  // namespace trailspan::replicat
