#include "replicat/verdict.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/log.h"

namespace trailspan::replicat {
namespace {

constexpr std::uint64_t kUsualRetries = 10;
constexpr Duration kUsualDelay = 1s;

}  // namespace

// Even one operation is retried with the whole of its transaction, since the locks that we hold may
// be what keeps the cause from being mended.
std::optional<Duration> Verdict::judge(const Rejected& rejected, const trail::Position& committed) {
  using enum mapping::Response;
  if (std::exchange(transaction_, committed) != committed) {
    retries_ = 0;
    set_aside_.reset();
  }
  const auto& [response, retries, delay] = rejected.reaction;
  const bool is_retry = response == retry_operation || response == retry_transaction;
  if (rejected.transaction != committed || response == abend ||
      (is_retry && retries_++ >= retries.value_or(kUsualRetries)))
    throw with_remedy(rejected);
  if (is_retry) {
    if (retries_ == 1)
      log::warning(log::Event::retrying, fmt::format("Retrying: {}", rejected.what()));
    return delay.value_or(kUsualDelay);
  }
  const Explanation& explanation = rejected.explanation();
  set_aside_ = {
      fmt::format("its transaction failed: {}: {}", explanation.failed, explanation.cause)};
  if (response == except_transaction) set_aside_->exception = rejected.error;
  return std::nullopt;
}

bool Verdict::ends_retries(const trail::Position& committed) {
  if (!is_retrying() || committed == transaction_) return false;
  retries_ = 0;
  set_aside_.reset();
  return true;
}

Error Verdict::with_remedy(const Rejected& rejected) const {
  Explanation explanation = rejected.explanation();
  if (explanation.remedy.empty())
    explanation.remedy =
        "Mend the target, then start the replicat again; it resumes with this transaction.";
  if (rejected.transaction == transaction_)
    explanation.remedy +=
        fmt::format(" To skip the transaction with CSN {}, run START {}, SKIPTRANSACTION.",
                    rejected.csn, group_.title());
  return Error{std::move(explanation)};
}

}  // namespace trailspan::replicat
