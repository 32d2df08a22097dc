// A column as Debezium's connectors describe and encode it by default.
#pragma once

#include <functional>
#include <string>

#include "common/model/table.h"
#include "engines/kafka/url.h"

namespace trailspan::kafka {

struct Field {
  std::string schema{};  // the members of a JSON object, without "optional" and "field"
  // Appends a value, or throws Unfit.
  std::function<void(std::string& json, std::string_view value)> append{};
  // Stands for a value that was not sent. Empty if the type has room for no such thing.
  std::string placeholder{};

  static Field of(const Column& column, const Style& style);
};

}  // namespace trailspan::kafka
