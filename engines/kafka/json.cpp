#include "engines/kafka/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serializer.hpp>
#include <boost/locale/utf.hpp>
#include <boost/multiprecision/cpp_int.hpp>

#include "common/base/base64.h"
#include "common/model/value_text.h"

namespace trailspan::kafka {

void append_string(std::string& json, std::string_view text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  const char* next = std::ranges::find_if(text, [](char c) { return (c & 0x80) != 0; });
  while (next != text.end()) {
    if (Utf8::decode(next, text.end()) >= boost::locale::utf::incomplete)
      throw Unfit{"text that is not UTF-8"};
  }
  thread_local boost::json::serializer serializer;
  std::array<char, 1024> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (serializer.reset(text); !serializer.done();)
    json += serializer.read(room.data(), room.size());
}

std::string json_string(std::string_view text) {
  std::string json;
  append_string(json, text);
  return json;
}

void append_number(std::string& json, std::int64_t number) {
  const fmt::format_int digits{number};
  json.append(digits.data(), digits.size());
}

void append_bytes(std::string& json, std::string_view bytes) {
  json += '"';
  append_base64(json, bytes);
  json += '"';
}

void append_unscaled(std::string& json, std::string_view decimal, std::size_t scale) {
  std::string digits{decimal.substr(decimal.starts_with('-') ? 1 : 0)};
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (digits.find_first_not_of("0123456789") != std::string::npos || digits.size() > point + scale)
    throw Unfit{std::string{decimal}};
  digits.resize(point + scale, '0');
  digits.erase(0, digits.find_first_not_of('0'));  // or it would be read as octal

  // A negative number is the one above it, with all bits turned.
  boost::multiprecision::cpp_int magnitude{digits};
  const bool is_negative = decimal.starts_with('-') && !digits.empty();
  if (is_negative) --magnitude;
  std::string bytes;
  export_bits(magnitude, std::back_inserter(bytes), 8);
  if ((bytes.front() & 0x80) != 0) bytes.insert(0, 1, '\0');
  for (char& byte : bytes) byte = static_cast<char>(is_negative ? ~byte : byte);
  append_bytes(json, bytes);
}

}  // namespace trailspan::kafka
