// One spelling for each value, so that two databases agree on a hash exactly when replication has
// left them equal. docs/types.md says what crosses as what.
#pragma once

#include <cstdint>
#include <string>

#include "common/model/row.h"

namespace trailspan::snapshot {

// The numbers are sent to the source.
enum class Form : std::uint8_t {
  raw = 0,  // the bytes, down to the last bit of a float
  text = 1,
  padded = 2,
  boolean = 3,
  number = 4,
  moment = 5,
  time = 6,
  uuid = 7,
  json = 8,
};
inline constexpr Form kLastForm = Form::json;

// The form that a column's values have in any encoding.
Form form_of(const Column& column);
// The strictest form in which a value and its faithful copy are the same.
Form common_form(const Column& source, const Column& target, bool same_engine);

// Appends one encoded cell. A value that is not of its form's kind keeps its text.
void append_canonical(std::string& row, const Column& column, Cell cell, Form form);

}  // namespace trailspan::snapshot
