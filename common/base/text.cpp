#include "common/base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iomanip>
#include <numeric>
#include <sstream>

namespace trailspan {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kMask = "***";

std::string enclose(std::string_view text, char quote) {
  std::ostringstream out;
  out << std::quoted(text, quote, quote);
  return out.str();
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= b.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

// Masks up to the word's last '@', since people leave '@' and '/' in passwords unescaped.
void mask_url_passwords(std::string& text) {
  for (auto url = text.find("://"); url != std::string::npos; url = text.find("://", url + 1)) {
    const std::size_t colon = text.find(':', url + 1);
    const std::size_t at = text.rfind('@', text.find_first_of(kBlanks, url));
    if (at != std::string::npos && colon < at) text.replace(colon + 1, at - colon - 1, kMask);
  }
}

}  // namespace

std::string to_upper(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return result;
}

std::string to_lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && to_lower(a) == to_lower(b);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

bool wildcard_match(std::string_view pattern, std::string_view text) {
  std::string escaped;
  for (const char c : pattern) {
    if (c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return fnmatch(escaped.c_str(), std::string{text}.c_str(), FNM_CASEFOLD) == 0;
}

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?") != std::string_view::npos;
}

std::optional<std::string_view> closest_word(std::string_view word,
                                             std::span<const std::string_view> candidates) {
  std::optional<std::string_view> best;
  std::size_t best_distance = std::clamp<std::size_t>(word.size() / 2, 1, 3) + 1;
  const std::string typed = to_upper(word);
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(typed, to_upper(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string quote_name(std::string_view name) { return enclose(name, '"'); }

std::string quote_text(std::string_view text) { return enclose(text, '\''); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    // In UTF-8, C2 80 to C2 9F are the C1 controls, which terminals obey too.
    const bool c1 = byte >= 0x80 && byte < 0xA0 && result.ends_with('\xC2');
    if (c1) result.pop_back();
    if (c1 || (std::iscntrl(byte) != 0 && c != '\t')) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string without_passwords(std::string_view text) {
  constexpr std::string_view kKeyword = "password";
  std::string result{text};
  mask_url_passwords(result);
  // A password may be quoted and hold anything, so the rest of the text goes with it.
  const std::string lower = to_lower(result);
  for (auto at = lower.find(kKeyword); at != std::string::npos; at = lower.find(kKeyword, at + 1)) {
    const std::size_t after = at + kKeyword.size();
    if (after < result.size() &&
        std::string_view{" \t=,'\""}.find(result[after]) != std::string::npos) {
      return result.replace(after + 1, std::string::npos, kMask);
    }
  }
  return result;
}

}  // namespace trailspan
