// How an expression fails for one row.
#pragma once

#include <optional>
#include <string>

#include "common/base/error.h"

namespace trailspan::expression {

// One row has no result, though the expression is sound and other rows may have one. The message
// names the table, the row's key and the expression.
class EvaluationError : public Error {
 public:
  explicit EvaluationError(Explanation explanation, std::optional<int> raised = std::nullopt)
      : Error{std::move(explanation)}, raised_{raised} {}

  // The number that a filter's RAISEERROR gives.
  [[nodiscard]] std::optional<int> raised() const { return raised_; }

 private:
  std::optional<int> raised_;
};

// Thrown where only the values are known. Program makes an EvaluationError of it.
struct Fault {
  std::string cause;
};

}  // namespace trailspan::expression
