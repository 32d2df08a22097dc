#include "replicat/table_states.h"

#include <utility>

namespace trailspan::replicat {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "the state of a table's load";

std::string encode(const TableState& state) {
  std::string bytes;
  ByteWriter out{bytes};
  out.fixed(kFormat).fixed(state.phase).flag(state.is_ours).fixed(state.job).fixed(state.snapshot);
  out.varint(state.expected_rows).varint(state.rows).blob(state.failure);
  out.flag(state.is_left_behind).texts(state.checks).blob(state.observed);
  if (state.waiting_since) state.waiting_since->encode(out);
  return bytes;
}

TableState decode(const Instantiation& stored) {
  ByteReader in{stored.state, kSubject};
  require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
  TableState state{.phase = in.fixed<LoadPhase>(),
                   .is_ours = in.flag(),
                   .job = in.fixed<std::uint64_t>(),
                   .snapshot = in.fixed<SnapshotId>(),
                   .csn = stored.csn,
                   .expected_rows = in.varint(),
                   .rows = in.varint(),
                   .rebuild = stored.rebuild,
                   .failure = in.text(),
                   .is_left_behind = in.flag(),
                   .checks = in.texts(),
                   .observed = in.text()};
  if (state.phase > LoadPhase::failed) in.malformed("its phase is unknown");
  if (!in.empty()) state.waiting_since = trail::Position::decode(in);
  return state;
}

}  // namespace

TableStates::TableStates(Target& target, std::string owner, const mapping::Rules& rules)
    : target_{target}, owner_{std::move(owner)} {
  for (const Instantiation& stored : target_.instantiations(owner_)) {
    TableState state = decode(stored);
    if (rules.selects(stored.source)) {
      states_[stored.source] = std::move(state);
    } else if (state.has_snapshot()) {
      // Its waiting changes may be purged before it is mapped again.
      unmapped_.push_back({stored.source, "", encode({.phase = LoadPhase::wanted, .is_ours = true}),
                           state.rebuild});
    }
  }
}

std::optional<trail::Position> TableStates::waiting_since() const {
  std::optional<trail::Position> earliest;
  for (const auto& [name, state] : states_)
    earliest = trail::earlier(earliest, state.waiting_since);
  return earliest;
}

void TableStates::want(const TableName& source) {
  TableState& state = states_[source];
  state = {.phase = LoadPhase::wanted,
           .is_ours = state.is_ours,
           .job = state.job,
           .rebuild = std::move(state.rebuild),
           .checks = std::move(state.checks),
           .observed = std::move(state.observed)};
  save(source);
}

void TableStates::remove(const TableName& source) {
  states_[source] = {.is_gone = true};
  changed_.erase(source);
  target_.save(owner_, {source});
}

void TableStates::write() {
  for (const Instantiation& each : std::exchange(unmapped_, {})) target_.save(owner_, each);
  for (const TableName& source : std::exchange(changed_, {})) {
    const TableState& state = states_.at(source);
    target_.save(owner_, {source, state.csn, encode(state), state.rebuild});
  }
}

void TableStates::remove_all() {
  changed_.clear();
  for (const auto& [source, state] : states_) target_.save(owner_, {source});
}

}  // namespace trailspan::replicat
