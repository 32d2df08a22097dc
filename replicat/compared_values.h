// Compares a cell from the source with one from the target, whatever their engines.
#pragma once

#include <compare>
#include <string>

#include "common/model/value_text.h"
#include "snapshot/canonical.h"

namespace trailspan::replicat {

// A cell of either side.
struct Value {
  const Column* column = nullptr;
  Cell cell{};

  [[nodiscard]] std::string text() const { return to_text(*column, cell.value()); }
};

bool are_equal(const Value& a, const Value& b, snapshot::Form form);
// The same at both sites, whatever their collations.
std::strong_ordering compare(const Value& a, const Value& b, snapshot::Form form);

}  // namespace trailspan::replicat
