// What REPERROR makes of a whole transaction that the target has rejected.
#pragma once

#include "replicat/apply.h"

namespace trailspan::replicat {

class Verdict {
 public:
  struct SetAside {
    std::string why{};
    std::optional<expression::LastError> exception{};
  };

  explicit Verdict(const Group& group) : group_{group} {}

  // Throws, with the remedy, if replicat is to stop. Otherwise the transaction is to be read again:
  // after that pause, or at once, to be set aside.
  std::optional<Duration> judge(const Rejected& rejected, const trail::Position& committed);
  // Null unless that is what becomes of the transaction that starts there.
  [[nodiscard]] const SetAside* sets_aside(const trail::Position& transaction) const {
    return set_aside_ && transaction == transaction_ ? &*set_aside_ : nullptr;
  }
  [[nodiscard]] bool is_retrying() const { return retries_ > 0; }
  // Call it after each commit. True if that has got past a transaction that was retried.
  bool ends_retries(const trail::Position& committed);

 private:
  [[nodiscard]] Error with_remedy(const Rejected& rejected) const;

  const Group& group_;
  trail::Position transaction_;
  std::uint64_t retries_ = 0;
  std::optional<SetAside> set_aside_;
};

}  // namespace trailspan::replicat
