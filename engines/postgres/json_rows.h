// Reads the JSON that our functions in a source write.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include <stdexcept>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/model/table.h"

namespace trailspan::postgres {

namespace json = boost::json;

inline json::value parse_json(std::string_view text) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // names in a SQL_ASCII database may hold any bytes
  return json::parse(text, {}, options);
}

// Calls `read` with the parsed row. JSON of another shape than it expects is an Error.
template <typename Read>
auto read_json(std::string_view row, const char* what, Read read) {
  try {
    return read(parse_json(row));
  } catch (const std::logic_error& failure) {
    ByteReader{row, what}.malformed(failure.what());
  } catch (const boost::system::system_error& failure) {
    ByteReader{row, what}.malformed(failure.code().message());
  }
}

// Null if it is absent, or is JSON's null.
inline const json::value* member(const json::value& object, std::string_view name) {
  const json::value* found = object.as_object().if_contains(name);
  return found != nullptr && !found->is_null() ? found : nullptr;
}

inline bool flag(const json::value& object, std::string_view name) {
  const json::value* found = member(object, name);
  return found != nullptr && found->as_bool();
}

inline std::string text(const json::value& value) {
  return value.is_null() ? std::string{} : std::string{value.as_string()};
}

inline std::vector<std::string> texts(const json::value& list) {
  std::vector<std::string> all;
  for (const json::value& each : list.as_array()) all.push_back(text(each));
  return all;
}

inline TableName table_name(const json::value& pair) {
  return {text(pair.at(0)), text(pair.at(1))};
}

}  // namespace trailspan::postgres
