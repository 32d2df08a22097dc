#include "replicat/delivery.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/protocol/outlet.h"
#include "replicat/reapply.h"
#include "undo/reversal.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kMostMarkersHeld = 1000;
constexpr Duration kLongWait = 2s;
// How long rows stay locked for a transaction of which no more comes.
constexpr Duration kLongestStall = 3s;

// The twin has rolled its group back.
struct SetBack : std::exception {};

bool is_plain(const Record& record) {
  return std::holds_alternative<Change>(record) || std::holds_alternative<Begin>(record) ||
         std::holds_alternative<Commit>(record);
}

}  // namespace

Delivery::Delivery(const process::Worker& worker, Target& target, const trail::Position& start,
                   process::Window& window, Exemptions& exemptions, DiscardFile& discards)
    : worker_{worker},
      target_{target},
      reader_{disk(), worker.group.input, start},
      router_{worker.settings.tables, target, worker.monitor.statistics()},
      discards_{target, instantiation_owner(worker.group, start.trail), discards},
      applier_{target, router_, worker.monitor.statistics(),
               worker.settings.set_based ? Method::net_change : Method::row_by_row, &discards_},
      window_{window},
      exemptions_{exemptions},
      committed_{start} {
  if (worker.settings.requires_encryption) reader_.require_encryption();
  applier_.before_each_flush([this](Batch& batch) {
    if (overlap_.is_running()) overlap_.go_ahead(batch);
    require_twin_done();
  });
  find_halfway();
  report_progress();
  look_for_job();
  report_start();
}

void Delivery::report_start() {
  if (listing_.lets_start()) worker_.running(loader_->describe_failures());
}

void Delivery::run() {
  while (!stop_requested() && !is_finished_) {
    try {
      step();
    } catch (const Rejected& rejected) {
      if (!retreat_to_commit_before(rejected.transaction)) react(rejected);
    } catch (const Yielded& yielded) {
      give_way(yielded);
    } catch (const SetBack&) {
      rewind();
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      if (!retreat_to_commit_before(reader_.position())) throw;
    }
  }
  if (verifier_) verifier_->cancel();
  // Half a transaction rolls back with the connection, and takes the rest of its group along.
  try {
    require_twin_done();
    if (!pending_.in_transaction) commit(Durability::durable);
  } catch (const Rejected&) {  // NOLINT(bugprone-empty-catch): the next start deals with it.
  } catch (const Yielded&) {   // NOLINT(bugprone-empty-catch): likewise.
  } catch (const SetBack&) {   // NOLINT(bugprone-empty-catch): likewise.
  }
}

void Delivery::step() {
  if (const std::optional<Record> record = reader_.next()) {
    if (is_behind_halfway()) return;
    if (!is_plain(*record)) require_twin_done();
    applier_.number(reader_.ordinal());
    if (table_of(*record) != nullptr && !admits(*record)) return versions_.pass_over(*record);
    std::visit([&](const auto& each) { take(each); }, *record);
  } else if (pending_.in_transaction) {
    await_rest_of_transaction();
  } else if (reader_.position() != committed_) {
    commit(Durability::lazy);
  } else if ((worker_.settings.ends_at_runtime && !worker_.group.is_task) ||
             (is_at_last_commit_ && (window_.has_end() || worker_.group.is_task))) {
    is_finished_ = true;
  } else if (!look_ahead()) {
    wait();
  }
}

// Giving such a transaction up would start a load or a comparison again. With two sites, the
// application wants the same rows.
bool Delivery::look_ahead() {
  return stalled_at_ != committed_ && !loader_->is_busy() && !verifier_ && !yielding_since_ &&
         !worker_.settings.switches.conflicts.is_two_way && reader_.look_ahead();
}

void Delivery::await_rest_of_transaction() {
  applier_.flush();
  if (wait_readable(std::array{reader_.descriptor(), stop_descriptor()}, kLongestStall)) return;
  stalled_at_ = committed_;
  rewind();
}

void Delivery::find_halfway() {
  halfway_ =
      Halfway::find(target_, instantiation_owner(worker_.group, committed_.trail), committed_);
}

bool Delivery::is_behind_halfway() const {
  return halfway_ && reader_.ordinal() > 0 && reader_.ordinal() < halfway_->records;
}

void Delivery::commit_halfway(std::string steps) {
  halfway_ = {reader_.position(), reader_.ordinal(), std::move(steps)};
  halfway_->save(target_, instantiation_owner(worker_.group, committed_.trail));
  target_.forget_ddl();
  const Pending rest = pending_;
  commit(Durability::durable);
  pending_ = rest;
}

void Delivery::wait() {
  if (std::exchange(exemptions_.skips_next, false))
    log::warning(log::Event::discard,
                 "No transaction was waiting, so SKIPTRANSACTION has skipped none.");
  listing_.ask();
  report_start();
  if (window_.needs_proof_of_end()) protocol::send_upstream(worker_.group.input, Marker{});
  versions_.idle();
  overlap_.tend();
  tend_jobs();
  const bool has_news =
      worker_.idle({reader_.descriptor(), verifier_ ? verifier_->descriptor() : -1});
  if (has_news) return;
  // With no later write to fail, we would never notice a crash that took the last commit back.
  if (durability_ == Durability::lazy) commit(Durability::durable);
  look_for_job();
}

bool Delivery::admits(const Record& record) {
  if (is_skipping_ || !loader_->admits(record, pending_.progress.csn)) return false;
  if (is_told_to_skip()) {
    applier_.set_aside(record, "SKIPTRANSACTION", {});
    return false;
  }
  const Verdict::SetAside* const set_aside = verdict_.sets_aside(reader_.position());
  if (set_aside == nullptr) return true;
  applier_.set_aside(record, set_aside->why, set_aside->exception);
  return false;
}

bool Delivery::is_told_to_skip() {
  if (std::exchange(exemptions_.skips_next, false)) {
    exemptions_.skips_at = reader_.position();
    log::warning(log::Event::discard,
                 fmt::format("Skipping the transaction with CSN {}.", pending_.progress.csn));
  }
  if (reader_.position() != exemptions_.skips_at) return false;
  // Or a restart after a crash of the target would stop at it again.
  pending_.must_last = true;
  return true;
}

// All that came before the transaction is committed.
void Delivery::react(const Rejected& rejected) {
  const std::optional<Duration> pause = verdict_.judge(rejected, committed_);
  rewind();
  if (!pause) return;
  worker_.running(fmt::format("Retrying: {}", rejected.what()));
  wait_readable(stop_descriptor(), *pause);
}

void Delivery::take(const Begin& begin) {
  const process::Window::Side side = window_.locate(begin);
  is_skipping_ = side == process::Window::Side::before ||
                 worker_.settings.tables.replicated.excludes(begin.origin);
  if (side == process::Window::Side::past) {
    commit(Durability::durable);
    is_finished_ = true;
    return;
  }
  if (begin.origin == undo::kReversalOrigin && worker_.settings.tag == mapping::kUsualTag)
    target_.set_tag({});
  pending_.in_transaction = true;
  pending_.progress.note(begin);
  applier_.begin(begin, reader_.position());
  versions_.note(begin);
  schema_->begin();
}

void Delivery::take(const Truncate& truncate) {
  if (const std::optional<Gap> gap = applier_.take(truncate)) take(*gap);
}

void Delivery::take(const Gap& gap) {
  if (cascader_.close(gap, loader_->states())) return;
  const std::string what =
      fmt::format("rows of {} changed without being logged, in the transaction with CSN {}",
                  gap.table.text(), pending_.progress.csn);
  if (reader_.position() == exemptions_.gaps_at) {
    log::warning(log::Event::apply, fmt::format("Accepted: {}: {}.", what, gap.reason));
    return;
  }
  if (schema_->mend(gap)) {
    pending_.must_last = true;
    return;
  }
  throw Error{{.failed = what,
               .cause = gap.reason,
               .remedy = fmt::format("Run LOAD {0}, TABLE {1}. Or mend the same rows on the "
                                     "target, then run START {0}, ACCEPTGAP.",
                                     worker_.group.title(),
                                     mapping::TablePattern::exactly(gap.table).spelling())}};
}

void Delivery::take(const Ddl& ddl) {
  if (is_skipping_ || is_told_to_skip()) return;
  const bool had_ddl = std::exchange(pending_.has_ddl, true);
  const std::string csn = pending_.progress.csn;
  if (halfway_ && reader_.ordinal() == halfway_->records) {
    schema_->resume(halfway_->steps, {csn, reader_.position()});
  } else {
    pending_.has_ddl = schema_->take(ddl, {csn, reader_.position()}, [&](std::string steps) {
      commit_halfway(std::move(steps));
    }) || had_ddl;
  }
  if (!pending_.has_ddl) return;
  // A new label of an enum cannot be used until it is committed.
  pending_.must_last = true;
  if (verifier_) restart_verifier();
}

void Delivery::take(const SequenceValue& reached) {
  if (!is_skipping_) schema_->take(reached);
}

// Its job is found again.
void Delivery::restart_verifier() {
  if (verifier_) verifier_->cancel();
  verifier_.reset();
  job_ = 0;
}

void Delivery::take(Marker marker) {
  if (markers_.size() >= kMostMarkersHeld) markers_.erase(markers_.begin());
  markers_.push_back(marker);
  pending_.progress.note(marker);
  pending_.has_marker = pending_.must_last = true;
}

void Delivery::take(const Answer& answer) {
  // A load creates the targets that are missing.
  if (const Table* listed = listing_.take(answer);
      listed != nullptr && router_.survey(listed->name).missing.empty())
    router_.destinations(*listed);
  // The checkpoint stays in front of it, so a task that is started again ends again.
  if (answer.kind == Answer::Kind::closed && worker_.group.is_task) {
    loader_->finish_task();
    pending_.in_transaction = is_finished_ = true;
  } else if (loader_->take(answer) || (verifier_ && verifier_->take(answer))) {
    pending_.has_answer = true;
  }
}

void Delivery::take(const Commit& end) {
  is_at_last_commit_ = end.position == trail::kFinished;
  pending_.in_transaction = false;
  if (std::exchange(halfway_, std::nullopt)) {
    Halfway::remove(target_, instantiation_owner(worker_.group, committed_.trail));
    pending_.must_last = true;
  }
  // A command sends a marker to have its job noticed at once.
  const bool is_due = pending_.must_last || tending_.due();
  if (is_due) look_for_job();
  if (is_due) report_start();
  if (std::exchange(pending_.has_answer, false) || is_due) tend_jobs();
  const bool is_full = applier_.operations() >= operations_per_commit_ || applier_.is_half_full();
  if (pending_.must_last || reader_.position() == commit_at_ || (is_full && !leave_to_twin()))
    commit(Durability::lazy);
}

// False unless the group is nothing but a batch, with more behind it.
bool Delivery::leave_to_twin() {
  const Batch* const batch = applier_.plain_batch();
  if (batch == nullptr || !worker_.settings.set_based || !reader_.is_behind() ||
      reader_.position().location.file != committed_.location.file || loader_->is_busy() ||
      verifier_ || worker_.settings.switches.conflicts.is_two_way || verdict_.is_retrying())
    return false;
  loader_->write_states();
  if (!overlap_.takes(*batch)) return false;
  ahead_ = {reader_.position(), worker_.monitor.statistics().take_uncommitted()};
  overlap_.start(applier_.give_batch(), ahead_.end, pending_.progress.csn);
  applier_.clear();
  return true;
}

// False if its group is not committed after all.
bool Delivery::await_twin() {
  if (!overlap_.is_running()) return true;
  if (!overlap_.finish()) return false;
  committed_ = ahead_.end;
  durability_ = Durability::lazy;
  worker_.monitor.statistics().commit(ahead_.counts);
  return true;
}

void Delivery::require_twin_done() {
  if (!await_twin()) throw SetBack{};
}

void Delivery::look_for_job() {
  const std::optional<Job> job = worker_.catalog.job(worker_.group.name);
  if (verifier_ && (!job || job->outcome || job->id != job_)) {
    verifier_->cancel();
    verifier_.reset();
    worker_.running(loader_->describe_failures());
  }
  if (!job || job->outcome || job->id == job_) return;
  require_twin_done();
  job_ = job->id;
  if (job->kind == Job::Kind::load) {
    loader_->start(*job);
  } else if (job->kind == Job::Kind::reapply) {
    worker_.catalog.finish_job(job->id, reapply(session_, discards_, job->tables));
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
  versions_.tend();
  const trail::Position position = reader_.position();
  if (position.location.file != committed_.location.file || pending_.must_last)
    durability = Durability::durable;
  discards_.sync();
  target_.commit(position, pending_.progress.csn, durability);
  discards_.committed();
  if (durability == Durability::durable && window_.is_open()) window_.settle();
  if (verdict_.ends_retries(position)) worker_.running(loader_->describe_failures());
  if (std::exchange(yielding_since_, {}).value_or(now()) < now() - kLongWait)
    worker_.running(loader_->describe_failures());
  operations_per_commit_ = std::min(operations_per_commit_ + operations_per_commit_ / 4 + 1,
                                    worker_.settings.operations_per_commit);
  committed_ = position;
  durability_ = durability;

  worker_.monitor.statistics().commit();
  report_progress();
  applier_.clear();
  pending_ = {};
  overlap_.tend();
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
  pending_.progress.reached = committed_;
  worker_.monitor.report(pending_.progress);
}

// Before we stop for a transaction, the sound ones that were grouped with it are applied again
// without it. That leaves the checkpoint right before the trouble.
bool Delivery::retreat_to_commit_before(const trail::Position& failed) {
  if (failed.location <= committed_.location || failed == commit_at_) return false;
  commit_at_ = failed;
  rewind();
  return true;
}

// The fewer rows it locks at a time, the less likely it is to be in the way again.
void Delivery::give_way(const Yielded& yielded) {
  operations_per_commit_ = std::min(operations_per_commit_, applier_.operations()) / 8 + 1;
  rewind();
  if (!yielding_since_) yielding_since_ = now();
  if (*yielding_since_ < now() - kLongWait)
    worker_.running(fmt::format("Waiting: {}", yielded.what()));
}

// To the last commit.
void Delivery::rewind() {
  target_.roll_back();
  await_twin();
  discards_.roll_back();
  window_.rewind();
  worker_.monitor.statistics().roll_back();
  applier_.clear();
  if (pending_.has_ddl) router_.clear();
  pending_ = {};
  markers_.clear();
  reader_.seek(committed_);

  restart_verifier();
  loader_.emplace(session_);
  schema_.emplace(session_, *loader_);
  find_halfway();
  look_for_job();
}

}  // namespace trailspan::replicat
