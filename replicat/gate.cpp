#include "replicat/gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/model/csn.h"

namespace trailspan::replicat {

void log_instantiation(const TableName& source, const std::string& csn) {
  log::info(log::Event::instantiation,
            fmt::format("Instantiation CSN filtering is enabled on table {} at CSN {}.",
                        source.text(), csn));
}

Gate::Gate(const Session& session, TableStates& states) : session_{session}, states_{states} {
  if (session.worker.settings.filters_by_instantiation)
    shared_ = session.target.instantiations(kNoOwner);
}

bool Gate::admits(const Record& record, std::string_view csn) {
  const TableName& name = *table_of(record);
  Known* known = nullptr;
  if (const auto* change = std::get_if<Change>(&record)) {
    Known*& cached = by_definition_[change->table];
    known = cached = cached != nullptr ? cached : &find(name);
  } else {
    known = &find(name);
  }
  if (known->state == nullptr) return false;

  TableState& state = *known->state;
  if (state.phase == LoadPhase::live) {
    if (!known->holds_up_to.empty() && is_later_csn(csn, known->holds_up_to))
      known->holds_up_to.clear();
    return known->holds_up_to.empty();
  }
  if (!state.has_snapshot()) return false;
  if (const auto* gap = std::get_if<Gap>(&record); gap != nullptr && gap->cascade.empty()) {
    states_.want(name);  // the snapshot lacks what the log does
  } else if (!state.waiting_since) {
    state.waiting_since = session_.reader.position();
    states_.save(name);
  }
  return false;
}

bool Gate::holds(const TableName& source, std::string_view csn) {
  const std::string& first = find(source).holds_up_to;
  return !first.empty() && !is_later_csn(csn, first);
}

Gate::Known& Gate::find(const TableName& source) {
  if (const auto known = by_name_.find(source); known != by_name_.end()) return known->second;
  if (!session_.worker.settings.tables.selects(source)) return by_name_[source];

  consider(source);
  TableState& state = states_[source];
  const auto holds_rows = [&](const TableName& target) {
    return session_.target.holds_rows(target);
  };
  if (state.phase == LoadPhase::live && !state.is_ours) {
    state.is_ours = std::ranges::none_of(session_.router.survey(source).present, holds_rows);
    states_.save(source);
  }
  Known known{&state, state.csn.empty() ? shared_csn(source) : state.csn};
  if (state.csn.empty() && !known.holds_up_to.empty()) log_instantiation(source, known.holds_up_to);
  return by_name_[source] = std::move(known);
}

// An operator may have typed the name in any letter case, or with wildcards.
std::string Gate::shared_csn(const TableName& source) const {
  auto found = std::ranges::find(shared_, source, &Instantiation::source);
  for (const bool wildcard : {false, true}) {
    if (found != shared_.end()) break;
    found = std::ranges::find_if(shared_, [&](const Instantiation& each) {
      const mapping::TablePattern typed{{each.source.schema}, {each.source.name}};
      return typed.is_wildcard() == wildcard && typed.matches(source);
    });
  }
  return found != shared_.end() ? found->csn : "";
}

void Gate::set_job(std::optional<Job> job) {
  job_ = std::move(job);
  for (const auto& [name, known] : by_name_) {
    if (known.state != nullptr) consider(name);
  }
}

std::optional<Error> Gate::consider(const TableName& source) {
  if (!job_ || !job_->tables.matches(source)) return std::nullopt;
  TableState& state = states_[source];
  const bool was_loaded = state.phase == LoadPhase::live && state.snapshot != SnapshotId{};
  if (state.job == job_->id || (job_->only_new && was_loaded)) return std::nullopt;

  if (auto refusal = refuse(source, job_->may_overwrite || !job_->tables.is_wildcard(), {}))
    return refusal;
  state.job = job_->id;
  if (job_->only_new && state.is_loading()) {
    states_.save(source);
  } else {
    states_.want(source);
  }
  return std::nullopt;
}

std::optional<Error> Gate::refuse(const TableName& source, bool is_asked_for,
                                  const TableName& spared) {
  if (const TableState& state = states_[source];
      is_asked_for || state.is_ours || state.is_loading())
    return std::nullopt;
  for (const TableName& target : session_.router.survey(source).present) {
    if (target == spared || !session_.target.holds_rows(target)) continue;
    const std::string& group = session_.worker.group.name.text();
    return Error{
        {.failed = fmt::format("{} is not loaded", source.text()),
         .cause = fmt::format("{} already holds rows", target.text()),
         .remedy = session_.worker.group.is_task
                       ? "Empty it first."
                       : fmt::format("To replace them, run LOAD REPLICAT {}, TABLE {}.", group,
                                     mapping::TablePattern::exactly(source).spelling())}};
  }
  return std::nullopt;
}

}  // namespace trailspan::replicat
