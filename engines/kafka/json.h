// The pieces of JSON, appended to a text. Each throws Unfit for a value that has no such form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trailspan::kafka {

void append_string(std::string& json, std::string_view text);
std::string json_string(std::string_view text);
void append_number(std::string& json, std::int64_t number);
// As a string of Base64.
void append_bytes(std::string& json, std::string_view bytes);
// Its digits, with `scale` of them behind the point, as the bytes of a two's complement.
void append_unscaled(std::string& json, std::string_view decimal, std::size_t scale);

}  // namespace trailspan::kafka
