#include "replicat/delivery.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/log.h"
#include "common/base/stop.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kMostMarkersHeld = 1000;

}  // namespace

Delivery::Delivery(const process::Worker& worker, Target& target, const trail::Position& start,
                   std::optional<trail::Position> accept_gaps_at)
    : worker_{worker},
      target_{target},
      reader_{disk(), worker.group.input, start},
      router_{worker.settings.tables, target, worker.monitor.statistics()},
      applier_{target, router_, worker.monitor.statistics(),
               worker.settings.set_based ? Method::net_change : Method::row_by_row},
      accept_gaps_at_{accept_gaps_at},
      committed_{start} {
  if (worker.settings.ends_by_itself && !worker.group.is_task)
    ends_at_ = worker.monitor.status().started;
  report_progress();
  look_for_job();

  worker.running(loader_->describe_failures());
}

void Delivery::run() {
  while (!stop_requested() && !is_finished_) {
    try {
      step();
    } catch (const Rejected& rejected) {
      if (!retreat_to_commit_before(rejected.transaction())) throw;
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      if (!retreat_to_commit_before(reader_.position())) throw;
    }
  }
  if (verifier_) verifier_->cancel();
  // Half a transaction rolls back with the connection, and takes the rest of its group along.
  if (!pending_.in_transaction) commit(Durability::durable);
}

void Delivery::step() {
  if (const std::optional<Record> record = reader_.next()) {
    if (table_of(*record) != nullptr && !loader_->admits(*record, pending_.progress.csn)) return;
    std::visit([&](const auto& each) { take(each); }, *record);
  } else if (reader_.position() != committed_) {
    commit(Durability::lazy);
  } else if (ends_at_) {
    is_finished_ = true;
  } else {
    tend_jobs();
    const bool has_news =
        worker_.idle({reader_.descriptor(), verifier_ ? verifier_->descriptor() : -1});
    // With no later write to fail, we would never notice a crash that took the last commit back.
    if (!has_news && durability_ == Durability::lazy) commit(Durability::durable);
    if (!has_news) look_for_job();
  }
}

void Delivery::take(const Begin& begin) {
  if (ends_at_ && begin.commit_time > *ends_at_) {
    is_finished_ = true;
    return;
  }
  pending_.in_transaction = true;
  pending_.progress.note(begin);
  applier_.begin(begin, reader_.position());
}

void Delivery::take(const Truncate& truncate) {
  if (const std::optional<Gap> gap = applier_.take(truncate)) take(*gap);
}

void Delivery::take(const Gap& gap) {
  const std::string what =
      fmt::format("rows of {} changed without being logged, in the transaction with CSN {}",
                  gap.table.text(), pending_.progress.csn);
  if (reader_.position() == accept_gaps_at_) {
    log::warning(log::Event::apply, fmt::format("Accepted: {}: {}.", what, gap.reason));
    return;
  }
  throw Error{{.failed = what,
               .cause = gap.reason,
               .remedy = fmt::format("Run LOAD {0}, TABLE {1}. Or mend the same rows on the "
                                     "target, then run START {0}, ACCEPTGAP.",
                                     worker_.group.title(),
                                     mapping::TablePattern::exactly(gap.table).spelling())}};
}

void Delivery::take(Marker marker) {
  if (markers_.size() >= kMostMarkersHeld) markers_.erase(markers_.begin());
  markers_.push_back(marker);
  pending_.has_marker = true;
}

void Delivery::take(const Answer& answer) {
  // The checkpoint stays in front of it, so a task that is started again ends again.
  if (answer.kind == Answer::Kind::closed && worker_.group.is_task) {
    loader_->finish_task();
    pending_.in_transaction = is_finished_ = true;
  } else if (loader_->take(answer) || (verifier_ && verifier_->take(answer))) {
    pending_.has_answer = true;
  }
}

void Delivery::take(const Commit& /*commit*/) {
  pending_.in_transaction = false;
  // A command sends a marker to have its job noticed at once.
  const bool is_due = pending_.has_marker || tending_.due();
  if (is_due) look_for_job();
  if (std::exchange(pending_.has_answer, false) || is_due) tend_jobs();
  if (applier_.operations() >= worker_.settings.operations_per_commit || pending_.has_marker ||
      reader_.position() == commit_at_) {
    commit(Durability::lazy);
  }
}

void Delivery::look_for_job() {
  const std::optional<Job> job = worker_.catalog.job(worker_.group.name);
  if (verifier_ && (!job || job->outcome || job->id != job_)) {
    verifier_->cancel();
    verifier_.reset();
    worker_.running(loader_->describe_failures());
  }
  if (!job || job->outcome || std::exchange(job_, job->id) == job->id) return;
  if (job->kind == Job::Kind::load) {
    loader_->start(*job);
  } else {
    verifier_.emplace(session_, *loader_, *job);
  }
}

void Delivery::tend_jobs() {
  loader_->tend();
  report_markers();
  if (!verifier_ || verifier_->tend()) return;
  verifier_.reset();
  worker_.running(loader_->describe_failures());
}

void Delivery::commit(Durability durability) {
  applier_.flush();
  loader_->write_states();
  const trail::Position position = reader_.position();
  if (position.location.file != committed_.location.file || pending_.has_marker)
    durability = Durability::durable;
  target_.commit(position, pending_.progress.csn, durability);
  committed_ = position;
  durability_ = durability;

  worker_.monitor.statistics().commit();
  report_progress();
  applier_.clear();
  pending_ = {};
  report_markers();
}

// A marker counts once it is committed, and no load has changes from before it still to apply.
void Delivery::report_markers() {
  if (pending_.has_marker || loader_->is_busy()) return;
  for (const Marker marker : std::exchange(markers_, {}))
    worker_.monitor.report_applied(marker, loader_->describe_failures());
}

void Delivery::report_progress() {
  pending_.progress.read = earlier(earlier(committed_, loader_->needs_trail_from()),
                                   verifier_ ? verifier_->needs_trail_from() : std::nullopt);
  worker_.monitor.report(pending_.progress);
}

// Before we stop for a transaction, the sound ones that were grouped with it are applied again
// without it. That leaves the checkpoint right before the trouble.
bool Delivery::retreat_to_commit_before(const trail::Position& failed) {
  if (failed.location <= committed_.location || failed == commit_at_) return false;
  commit_at_ = failed;
  target_.roll_back();
  worker_.monitor.statistics().roll_back();
  applier_.clear();
  pending_ = {};
  markers_.clear();
  reader_.seek(committed_);

  if (verifier_) verifier_->cancel();
  verifier_.reset();
  loader_.emplace(session_);
  job_ = 0;
  look_for_job();
  return true;
}

}  // namespace trailspan::replicat
