#include "replicat/attempts.h"

#include "replicat/collisions.h"

namespace trailspan::replicat {
namespace {

using expression::LastError;
using mapping::Response;

bool may_survive_errors(const Destination& destination) {
  const mapping::ErrorRules& rules = destination.rule->errors;
  return destination.handles_collisions || !rules.by_code.empty() ||
         rules.otherwise.response != Response::abend;
}

bool is_missing(const PendingChange& change, const Rejection& rejection) {
  return rejection.error.empty() && rejection.matched == 0 && change.operation != Operation::insert;
}

LastError classify(const PendingChange& change, const Rejection& rejection,
                   const std::string& message) {
  if (is_missing(change, rejection) || rejection.sqlstate == "02000")
    return {LastError::kMissing, "02000", message};
  if (rejection.error.empty()) return {0, "21000", message};
  return {rejection.sqlstate == "23505" ? LastError::kDuplicate : 0, rejection.sqlstate, message};
}

}  // namespace

std::size_t Attempts::add(const Destination& destination, const Change& change,
                          const expression::Occasion& occasion) {
  if (discards_ == nullptr || !(discards_->are_kept() || may_survive_errors(destination)))
    return kNoAttempt;
  if (!occasion_) occasion_ = std::make_shared<expression::Occasion>(occasion);
  all_.push_back({&destination, change.operation, change.table, std::string{change.before.bytes},
                  std::string{change.after.bytes}, std::string{change.tokens}, occasion_});
  bytes_ += sizeof(Attempt) + change.before.bytes.size() + change.after.bytes.size() +
            change.tokens.size();
  return all_.size() - 1;
}

void Attempts::fail(std::size_t attempt, const expression::EvaluationError& error,
                    const Origin& origin) {
  const Explanation& explanation = error.explanation();
  Rejected rejected{explanation, origin};
  rejected.error = {error.raised().value_or(0), error.raised() ? "45000" : "22000",
                    explanation.failed + ": " + explanation.cause, true};
  judge(attempt, std::move(rejected));
  statistics_.count_discard(all_[attempt].destination->line);
}

bool Attempts::rescue(const PendingChange& change, const Rejection& rejection) {
  const Destination& destination = *change.destination;
  if (destination.inserts_missing_updates && insert_missing_row(change, rejection, target_))
    return true;
  const bool is_loaded = change.origin->csn.empty();
  if (destination.handles_collisions && !is_loaded &&
      resolve_collision(change, rejection, target_)) {
    statistics_.count_collision(destination.line);
    if (change.attempt != kNoAttempt && is_missing(change, rejection))
      discards_->drop(all_[change.attempt].change(), change.origin->csn,
                      "HANDLECOLLISIONS: the target has no such row");
    return true;
  }
  Rejected rejected = explain(change, rejection);
  rejected.error = classify(change, rejection, rejected.explanation().cause);
  judge(change.attempt, std::move(rejected));
  if (is_loaded) {
    statistics_.count_discard(destination.line);
  } else {
    statistics_.count_discard(destination.line, change.operation);
  }
  return true;
}

void Attempts::judge(std::size_t attempt, Rejected rejected) {
  if (attempt != kNoAttempt)
    rejected.reaction = all_[attempt].destination->reaction_to(rejected.error);
  const Response response = rejected.reaction.response;
  if (response != Response::discard && response != Response::ignore &&
      response != Response::exception)
    throw std::move(rejected);
  all_[attempt].error = std::move(rejected.error);
  all_[attempt].response = response;
}

void Attempts::settle(const Except& except) {
  for (const Attempt& each : all_) {
    const TableName& target = each.destination->route.target;
    if (!each.error) {
      // A history keeps every change, so none there is ever out of date.
      if (discards_->are_kept() && !each.destination->rule->only_inserts())
        discards_->overtake(each.change(), target);
    } else if (each.response == Response::discard) {
      discards_->keep(each.change(), target, *each.occasion, each.error->message);
    } else if (each.response == Response::ignore) {
      discards_->drop(each.change(), each.occasion->csn, "ignored: " + each.error->message);
    } else {
      except(each);
    }
  }
  clear();
}

void Attempts::clear() {
  all_.clear();
  bytes_ = 0;
}

}  // namespace trailspan::replicat
