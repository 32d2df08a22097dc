// Values as text. See docs/trail-format.md.
#pragma once

#include <string>

#include "common/model/row.h"

namespace trailspan {

// A value in its text encoding, whichever it came in, so that one value has one text.
std::string to_text(const Column& column, std::string_view value);

// A cell as people read it in a message, shortened if it is long.
std::string describe(const Column& column, Cell cell);

// The value has no exact form in the column that it is meant for.
struct Unfit {
  std::string value;
};

}  // namespace trailspan
