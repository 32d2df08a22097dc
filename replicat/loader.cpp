#include "replicat/loader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"

namespace trailspan::replicat {
namespace {

// Whatever has ended one snapshot may well end the next.
constexpr Duration kPauseAfterLoss = 1s;
constexpr Duration kPauseAfterRefusal = 10s;

}  // namespace

Loader::Loader(const Session& session)
    : session_{session},
      states_{session.target,
              instantiation_owner(session.worker.group, session.reader.position().trail),
              session.worker.settings.tables} {
  for (const auto& [name, state] : states_) {
    if (!state.has_snapshot()) continue;
    if (!remote_) remote_.emplace(session.worker.group.input, state.snapshot);
    if (state.phase == LoadPhase::copying) remote_->ask({Question::Kind::rows, name});
    has_planned_ = true;
  }
  if (!remote_ && any_is(LoadPhase::wanted)) remote_.emplace(session.worker.group.input);
}

void Loader::start(const Job& job) {
  has_seen_all_ = false;
  outcome_ = {};
  paused_until_.reset();
  gate_.set_job(job);
}

void Loader::reload(const TableName& source) {
  copier_.start_again(source);
  is_asked_ = true;
  // An outline that is on its way is out of date.
  is_lost_ = is_lost_ || !awaited_outlines_.empty() || !new_tables_.empty();
}

bool Loader::take(const Answer& answer) {
  using enum Answer::Kind;
  if (answer.kind == opened && Ticket{answer.number} == kUnasked) {
    if (!is_task_) {
      throw Error{{.failed = fmt::format("trail {} holds an initial load",
                                         session_.worker.group.input.text()),
                   .remedy = "Add the replicat with EXTFILE in place of EXTTRAIL."}};
    }
    remote_.emplace(session_.worker.group.input, answer.snapshot);
    start({.id = static_cast<std::uint64_t>(answer.snapshot)});
  }
  if (!remote_ || !remote_->take(answer)) return false;

  if (answer.kind == opened) {
    listing_ = {answer.snapshot, std::string{answer.bytes}};
  } else if (answer.kind == listed) {
    if (listing_)
      listing_->tables.push_back(
          {answer.table, answer.number, mapping::Lineage::decode(answer.bytes).is_split});
  } else if (answer.kind == lost || answer.kind == refused) {
    log::warning(log::Event::load, fmt::format("The load needs a new snapshot: {}", answer.bytes));
    is_lost_ = true;
    paused_until_ = now() + (answer.kind == lost ? kPauseAfterLoss : kPauseAfterRefusal);
    if (answer.kind == refused) {
      outcome_.failures.push_back(fmt::format(
          "{}{}", answer.bytes,
          any_is(LoadPhase::wanted)
              ? " The tables that it has begun on are loaded as soon as that is possible."
              : ""));
      finish_job();
    }
  } else if (answer.table != nullptr) {
    if (awaited_outlines_.contains(answer.table->name)) {
      take_outline(answer);
    } else {
      copier_.take(answer);
    }
  }
  return true;
}

void Loader::tend() {
  if (!is_busy()) return;
  is_asked_ = false;
  if (listing_) plan(*std::exchange(listing_, std::nullopt));
  const bool has_all_answers =
      has_planned_ && awaited_outlines_.empty() && !any_is(LoadPhase::copying);
  if (has_all_answers || is_lost_) end_snapshot();
  if (is_task_) {
    if (remote_ && reporting_.due()) session_.worker.running(copier_.describe());
    return;
  }

  if (!remote_ && (any_is(LoadPhase::wanted) || (gate_.job() && !has_seen_all_))) {
    if (paused_until_ && now() < *paused_until_) return;
    remote_.emplace(session_.worker.group.input);
  }
  paused_until_.reset();
  if (remote_) {
    remote_->tend();
    if (reporting_.due()) session_.worker.running(copier_.describe());
    return;
  }
  run_checks();
  finish_job();
  session_.worker.running(describe_failures());
}

void Loader::run_checks() {
  if (std::ranges::all_of(states_, [](const auto& each) { return each.second.checks.empty(); }))
    return;
  session_.commit();  // not every target can mix DDL with writes
  for (auto& [name, state] : states_) {
    for (const std::string& sql : std::exchange(state.checks, {})) {
      if (const auto rejection = session_.target.alter(sql)) {
        log::warning(log::Event::ddl,
                     fmt::format("Not carried over: {}: {}", sql, rejection->error));
      }
      states_.save(name);
    }
  }
  session_.commit();
}

std::optional<trail::Position> Loader::needs_trail_from() const {
  return remote_ ? states_.waiting_since() : std::nullopt;
}

bool Loader::any_is(LoadPhase phase) const {
  return std::ranges::any_of(states_, [&](const auto& each) { return each.second.phase == phase; });
}

void Loader::plan(Listing listing) {
  has_planned_ = true;
  choose(listing.tables);
  if (!is_task_ && ask_for_outlines(listing.tables)) return;
  copier_.begin(listing.snapshot, listing.csn, listing.tables);
  for (const Copier::Planned& each : listing.tables) {
    if (states_[each.table->name].phase == LoadPhase::copying)
      remote_->ask({Question::Kind::rows, each.table->name});
  }
}

// Keeps the tables that are wanted.
void Loader::choose(std::vector<Copier::Planned>& tables) {
  std::erase_if(tables, [&](const Copier::Planned& each) {
    return !session_.worker.settings.tables.selects(each.table->name);
  });
  std::set<TableName> listed;
  std::map<TableName, std::vector<Copier::Planned*>> sources_of;
  for (Copier::Planned& each : tables) {
    listed.insert(each.table->name);
    each.targets = session_.router.survey(each.table->name).present;
    for (const TableName& target : each.targets) sources_of[target].push_back(&each);
    each.is_split = each.is_split || session_.worker.settings.tables.splits(each.table->name);
    each.shares_rows = each.is_split && session_.applier.may_share_ranges();
    if (each.shares_rows) states_[each.table->name].is_ours = true;  // nothing is overwritten
    const std::optional<Error> refusal = gate_.consider(each.table->name);
    if (refusal && is_task_) {
      copier_.fail(each.table->name, refusal->what());  // a task sees its snapshot only once
    } else if (refusal && !has_seen_all_) {
      outcome_.failures.emplace_back(refusal->what());
    }
  }
  const std::optional<Job>& job = gate_.job();
  if (job && !std::exchange(has_seen_all_, true) &&
      std::ranges::none_of(listed,
                           [&](const TableName& name) { return job->tables.matches(name); }) &&
      !job->only_new) {
    outcome_.failures.push_back(nothing_matches(job->tables));
  }
  for (auto& [name, state] : states_) {
    if (state.phase != LoadPhase::wanted || listed.contains(name)) continue;
    log::warning(
        log::Event::load,
        fmt::format("{} is not loaded, because the extract no longer has it.", name.text()));
    copier_.give_up(name);
  }

  want_siblings(sources_of);
  std::erase_if(tables, [&](const Copier::Planned& each) {
    return states_[each.table->name].phase != LoadPhase::wanted;
  });
}

// A target is emptied for all of the tables that feed it, and so are their other targets.
void Loader::want_siblings(const std::map<TableName, std::vector<Copier::Planned*>>& sources_of) {
  const auto is_wanted = [&](const Copier::Planned* each) {
    return states_[each->table->name].phase == LoadPhase::wanted;
  };
  const bool may_overwrite = gate_.job() && gate_.job()->may_overwrite;
  std::map<TableName, TableState> before;
  std::optional<Error> refusal;
  for (std::size_t known = SIZE_MAX; std::exchange(known, before.size()) != before.size();) {
    for (const auto& [target, sources] : sources_of) {
      if (sources.size() == 1 || std::ranges::none_of(sources, is_wanted)) continue;
      for (Copier::Planned* each : sources) {
        const TableName& name = each->table->name;
        if (!refusal) refusal = gate_.refuse(name, may_overwrite, target);
        each->shares_a_target = true;
        before.try_emplace(name, states_[name]);
        states_.want(name);
      }
    }
  }
  if (!refusal) return;
  for (auto& [name, state] : before) {
    const bool was_wanted = state.phase == LoadPhase::wanted;
    states_[name] = std::move(state);
    if (was_wanted)
      copier_.fail(name, fmt::format("it shares a target with a table that may not be reloaded: {}",
                                     refusal->what()));
  }
}

// Missing tables take a snapshot of their own, and the rows come from the next.
bool Loader::ask_for_outlines(std::span<const Copier::Planned> tables) {
  std::set<TableName> named;
  for (const Copier::Planned& each : tables) {
    std::vector<TableName> missing = session_.router.survey(each.table->name).missing;
    std::erase_if(missing, [&](const TableName& name) { return !named.insert(name).second; });
    if (missing.empty()) continue;
    awaited_outlines_[each.table->name] = std::move(missing);
    remote_->ask({Question::Kind::outline, each.table->name});
  }
  return !awaited_outlines_.empty();
}

void Loader::take_outline(const Answer& answer) {
  const auto awaited = awaited_outlines_.extract(answer.table->name);
  if (answer.kind == Answer::Kind::failed) {
    copier_.fail(awaited.key(), std::string{answer.bytes});
    return;
  }
  for (const TableName& name : awaited.mapped())
    new_tables_.push_back({name, Outline::decode(answer.bytes)});
}

void Loader::create_missing_tables() {
  session_.commit();  // not every target can mix DDL with writes
  const Creation creation = create_tables(session_.target, new_tables_);
  for (std::size_t i = 0; i < new_tables_.size(); ++i) {
    if (const auto failure = creation.failures.find(i); failure != creation.failures.end()) {
      copier_.fail(new_tables_[i].outline.table.name, failure->second);
    } else {
      log::info(log::Event::load, outcome_.lines.emplace_back(fmt::format(
                                      "Created table {}.", new_tables_[i].name.text())));
    }
  }
  for (const std::string& each : creation.omitted)
    log::info(log::Event::load, outcome_.lines.emplace_back("Not carried over: " + each));
}

void Loader::end_snapshot() {
  if (!is_lost_ && !new_tables_.empty()) create_missing_tables();
  if (!is_task_) remote_->close();
  copier_.end();
  session_.commit();
  remote_.reset();
  new_tables_.clear();
  awaited_outlines_.clear();
  has_planned_ = is_lost_ = false;
}

void Loader::finish_job() {
  if (!gate_.job()) return;
  sum_up(states_, gate_.job()->id, outcome_);
  session_.worker.catalog.finish_job(gate_.job()->id, outcome_);
  gate_.set_job(std::nullopt);
}

void Loader::finish_task() {
  tend();
  std::set<std::uint64_t> loads;
  for (const auto& [name, state] : states_) loads.insert(state.job);
  for (const std::uint64_t load : loads) sum_up(states_, load, outcome_);
  for (const std::string& line : outcome_.lines) log::info(log::Event::load, line);
  if (!outcome_.failures.empty()) throw Error{{.failed = join(outcome_.failures, " ")}};

  for (const auto& [name, state] : states_) {
    if (!state.csn.empty()) session_.target.save(kNoOwner, {name, state.csn});
  }
  states_.remove_all();
  session_.commit();
}

}  // namespace trailspan::replicat
