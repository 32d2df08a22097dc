#include "replicat/copier.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "replicat/cascader.h"

namespace trailspan::replicat {
namespace {

// With fewer, keeping the indexes up costs less than making them twice.
constexpr std::uint64_t kFewestRowsToIndexLater = 10'000;

// Any other fault is one of the whole session.
template <typename Work, typename Otherwise>
void unless_table_fails(Work work, Otherwise otherwise) {
  try {
    work();
  } catch (const Error& error) {
    if (error.recovery() != Recovery::needs_operator) throw;
    otherwise(error.what());
  }
}

// Rows that are there already must make the load fail, and not be doubled.
void require_key(const Table& source, const TableName& target) {
  if (!source.key.empty()) return;
  throw Error{{.failed = fmt::format("{} holds rows, which may be of this range", target.text()),
               .cause = "the table has no key to tell by",
               .remedy = "Give the whole table to one replicat."}};
}

}  // namespace

void Copier::begin(SnapshotId snapshot, const std::string& csn, std::span<const Planned> tables) {
  session_.applier.flush();
  progress_ = {};
  std::vector<Truncate> filled;
  for (const Planned& each : tables) {
    const TableName& name = each.table->name;
    unless_table_fails(
        [&] {
          // Nothing is emptied for rows that have no place.
          for (const TableName& target : each.targets) {
            if (const auto obstacle = session_.target.find_obstacle(target)) throw Error{*obstacle};
          }
          session_.router.destinations(*each.table);
          for (const TableName& target : each.targets) {
            if (!session_.target.holds_rows(target)) continue;
            each.shares_rows ? require_key(*each.table, target) : filled.push_back({target});
          }
          TableState& state = states_[name];
          state.phase = LoadPhase::copying;
          state.is_ours = true;
          session_.applier.forget_discards(name);
          state.snapshot = snapshot;
          state.csn = csn;
          state.expected_rows = each.rows;
        },
        [&](const char* why) { fail(name, why); });
  }
  session_.applier.empty(filled, csn);

  for (const Planned& each : tables) {
    TableState& state = states_[each.table->name];
    const bool indexes_later = state.phase == LoadPhase::copying && !each.shares_a_target &&
                               !each.is_split && each.rows >= kFewestRowsToIndexLater;
    for (std::size_t i = 0; indexes_later && i < each.targets.size(); ++i) {
      std::ranges::move(session_.target.drop_indexes(each.targets[i]),
                        std::back_inserter(state.rebuild));
    }
    states_.save(each.table->name);
  }
}

void Copier::take(const Answer& answer) {
  const TableName& name = answer.table->name;
  TableState& state = states_[name];
  if (state.phase != LoadPhase::copying || state.snapshot != answer.snapshot) return;
  if (answer.kind == Answer::Kind::failed) {
    fail(name, std::string{answer.bytes});
    return;
  }
  unless_table_fails(
      [&] {
        if (answer.kind == Answer::Kind::rows) {
          session_.applier.load(*answer.table, {answer.bytes, answer.number}, state.csn,
                                state.rows);
          state.rows += answer.number;
          progress_.count(answer.number);
        } else {
          restore_indexes(name);
          state.phase = LoadPhase::copied;
        }
        states_.save(name);
      },
      [&](const char* why) { fail(name, why); });
}

void Copier::restore_indexes(const TableName& source) {
  std::vector<std::string>& rebuild = states_[source].rebuild;
  if (rebuild.empty()) return;
  session_.worker.running(fmt::format("Loading: building the indexes of {}.", source.text()));
  session_.target.run(rebuild);
  rebuild.clear();
  session_.router.forget(source);
}

void Copier::fail(const TableName& source, const std::string& why) {
  log::error(log::Event::load, fmt::format("The load of {} has failed: {}", source.text(), why));
  TableState& state = states_[source];
  state.phase = LoadPhase::failed;
  state.failure = why;
  state.waiting_since.reset();
  leave(source);
}

void Copier::give_up(const TableName& source) {
  states_[source].phase = LoadPhase::live;
  leave(source);
}

void Copier::start_again(const TableName& source) {
  std::vector<Truncate> filled;
  for (const TableName& target : session_.router.survey(source).present) {
    if (session_.target.holds_rows(target)) filled.push_back({target});
  }
  session_.applier.empty(filled, {});
  leave(source);
  states_[source].is_ours = true;
  states_.want(source);
}

// If its indexes cannot be built on the rows that it has, the next load builds them.
void Copier::leave(const TableName& source) {
  unless_table_fails([&] { restore_indexes(source); }, [](const char* /*why*/) {});
  states_.save(source);
}

void Copier::end() {
  for (auto& [name, state] : states_) {
    if (state.phase == LoadPhase::copying) states_.want(name);
  }
  if (const auto since = states_.waiting_since()) catch_up(*since);
  for (auto& [name, state] : states_) {
    if (state.phase != LoadPhase::copied) continue;
    state.phase = LoadPhase::live;
    state.waiting_since.reset();
    states_.save(name);
    if (!state.csn.empty()) log_instantiation(name, state.csn);
  }
}

void Copier::catch_up(const trail::Position& since) {
  session_.worker.running("Loading: applying the changes since the snapshot.");
  Cascader cascader{
      session_, [&](const TableName& name) { return states_[name].phase == LoadPhase::copied; }};
  session_.reader.read_again(since, [&](const Record& record) {
    if (const auto* begin = std::get_if<Begin>(&record))
      session_.applier.begin(*begin, session_.reader.position());
    session_.applier.number(session_.reader.ordinal());
    const TableName* const name = table_of(record);
    if (name == nullptr || states_[*name].phase != LoadPhase::copied) return;
    if (const auto* change = std::get_if<Change>(&record)) return session_.applier.take(*change);
    const auto* truncate = std::get_if<Truncate>(&record);
    const std::optional<Gap> gap =
        truncate != nullptr ? session_.applier.take(*truncate) : std::get<Gap>(record);
    if (!gap || cascader.close(*gap, states_)) return;
    // Another load would leave the rows that it has just brought.
    gap->is_split&& session_.applier.may_share_ranges() ? fail(*name, gap->reason)
                                                        : states_.want(*name);
  });
  session_.applier.flush();
}

}  // namespace trailspan::replicat
