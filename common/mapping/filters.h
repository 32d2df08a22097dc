// The FILTER and WHERE clauses of one statement, for one source table.
//
// A filter that holds for every operation and looks only at the row says which rows the target has,
// so an update across it is an insert or a delete. Any other only says which changes pass.
#pragma once

#include "common/mapping/compiler.h"
#include "common/mapping/lineage.h"

namespace trailspan::mapping {

class Filters {
 public:
  explicit Filters(const Compiler& compiler);

  // What the change amounts to; nothing if it does not pass. It may leave the frame on any image.
  std::optional<Operation> pass(Operation operation, expression::Frame& frame) const;
  void extend(Lineage& lineage) const;

 private:
  struct Test {
    const Filter* filter;
    expression::Program program;
  };

  [[nodiscard]] bool holds(const Test& test, expression::Frame& frame) const;
  [[nodiscard]] bool has_row(expression::Frame& frame, bool before) const;

  Compiler compiler_;
  std::vector<Test> of_rows_;
  std::vector<Test> of_changes_;
};

}  // namespace trailspan::mapping
