#include "common/mapping/pattern.h"

#include <algorithm>
#include <vector>

#include "common/base/text.h"

namespace trailspan::mapping {
namespace {

// Nothing unless the text is non-empty parts joined by dots.
std::vector<NamePattern> split_parts(std::string_view text) {
  std::vector<NamePattern> parts{1};
  bool in_quotes = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    NamePattern& part = parts.back();
    if (in_quotes && text.substr(i, 2) == R"("")") {
      part.text += text[++i];
    } else if (text[i] == '"') {
      if (!in_quotes && !part.text.empty()) return {};
      in_quotes = !in_quotes;
      part.quoted = true;
    } else if (in_quotes) {
      part.text += text[i];
    } else if (text[i] == '.') {
      parts.emplace_back();
    } else {
      if (part.quoted) return {};
      part.text += text[i];
    }
  }
  const auto is_empty = [](const NamePattern& part) { return part.text.empty(); };
  if (in_quotes || std::ranges::any_of(parts, is_empty)) return {};
  return parts;
}

}  // namespace

bool NamePattern::is_wildcard() const { return !quoted && has_wildcard(text); }

bool NamePattern::matches(std::string_view name) const {
  return quoted ? text == name : wildcard_match(text, name);
}

std::string NamePattern::spelling() const { return quoted ? quote_name(text) : to_lower(text); }

bool TablePattern::matches(const TableName& name) const {
  return name.schema != kOwnSchema && schema.matches(name.schema) && table.matches(name.name);
}

std::string TablePattern::spelling() const { return schema.spelling() + "." + table.spelling(); }

std::optional<NamePattern> parse_schema_pattern(std::string_view text) {
  const std::vector<NamePattern> parts = split_parts(text);
  if (parts.empty() || parts.size() > 2) return std::nullopt;
  // People also write the schema as `hr.*`.
  return parts.back().spelling() == "*" ? parts.front() : parts.back();
}

std::optional<TablePattern> parse_table_pattern(std::string_view text) {
  const std::vector<NamePattern> parts = split_parts(text);
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  return TablePattern{parts[parts.size() - 2], parts.back()};
}

std::optional<std::size_t> resolve(const NamePattern& wanted, std::span<const std::string> names) {
  const auto place = [&](auto found) { return static_cast<std::size_t>(found - names.begin()); };
  if (const auto exact = std::ranges::find(names, wanted.text); exact != names.end()) {
    return place(exact);
  }
  if (wanted.quoted) return std::nullopt;
  if (const auto lower = std::ranges::find(names, to_lower(wanted.text)); lower != names.end()) {
    return place(lower);
  }
  const auto alike = [&](const std::string& name) {
    return equal_ignoring_case(name, wanted.text);
  };
  if (std::ranges::count_if(names, alike) != 1) return std::nullopt;
  return place(std::ranges::find_if(names, alike));
}

}  // namespace trailspan::mapping
