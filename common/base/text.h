// Names and words as operators type them. Letter case is folded for ASCII only, as SQL does.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trailspan {

std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split_lines(std::string_view text);
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);

// `*` stands for any text and `?` for one character. Letter case is ignored.
bool wildcard_match(std::string_view pattern, std::string_view text);
bool has_wildcard(std::string_view pattern);

// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> closest_word(std::string_view word,
                                             std::span<const std::string_view> candidates);

// In double quotes, as SQL and parameter files both write an exact name.
std::string quote_name(std::string_view name);
// In single quotes, as both write a literal.
std::string quote_text(std::string_view text);

// "1,234,567 rows", or "1 row".
std::string counted(std::uint64_t count, std::string_view noun);

// Escapes control characters, so that foreign text cannot forge a log line or drive a terminal.
std::string printable(std::string_view text);

// Masks the passwords in a URL, a command or a line of a parameter file.
std::string without_passwords(std::string_view text);

}  // namespace trailspan
