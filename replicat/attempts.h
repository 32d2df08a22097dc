// The source's changes behind one batch, for as long as REPERROR may need them.
//
// A change fails either at once, in its mapping, or when its batch is sent. What becomes of it is
// done only afterwards, so that everything happens in the source's order.
#pragma once

#include <deque>

#include "common/expression/failure.h"
#include "replicat/apply.h"
#include "replicat/discards.h"

namespace trailspan::replicat {

class Attempts {
 public:
  struct Attempt {
    const Destination* destination = nullptr;
    Operation operation = Operation::insert;
    const Table* table = nullptr;
    std::string before{};
    std::string after{};
    std::string tokens{};
    std::shared_ptr<const expression::Occasion> occasion{};
    std::optional<expression::LastError> error{};
    mapping::Response response = mapping::Response::abend;

    [[nodiscard]] Change change() const { return {operation, table, {before}, {after}, tokens}; }
  };
  using Except = std::function<void(const Attempt&)>;

  // Without `discards`, every error is an abend.
  Attempts(Target& target, process::Statistics& statistics, Discards* discards)
      : target_{target}, statistics_{statistics}, discards_{discards} {}

  void begin() { occasion_.reset(); }
  // Returns kNoAttempt if nothing could come of knowing it.
  std::size_t add(const Destination& destination, const Change& change,
                  const expression::Occasion& occasion);

  // Each throws Rejected if more than the one change is at stake.
  void fail(std::size_t attempt, const expression::EvaluationError& error, const Origin& origin);
  bool rescue(const PendingChange& change, const Rejection& rejection);

  // After the batch is sent. `except` is to send a change to its table for exceptions.
  void settle(const Except& except);
  void clear();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void judge(std::size_t attempt, Rejected rejected);

  Target& target_;
  process::Statistics& statistics_;
  Discards* discards_;
  std::deque<Attempt> all_;
  std::shared_ptr<const expression::Occasion> occasion_;
  std::size_t bytes_ = 0;
};

}  // namespace trailspan::replicat
