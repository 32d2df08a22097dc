#include "engines/mysql/gtids.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/take_until.h"
#include "common/base/text.h"

namespace trailspan::mysql {

void Gtids::add(std::string_view names) {
  while (!names.empty()) {
    if (const std::string_view item = take_until(names, "[], \n"); !item.empty()) add_item(item);
  }
}

// MySQL's may go on with more ranges, and with tags: "UUID:1-5:7:tag:1-2".
void Gtids::add_item(std::string_view item) {
  if (item.find(':') == std::string_view::npos) {
    const std::size_t dash = item.rfind('-');
    return add(item.substr(0, dash), 0, parse_number(item.substr(dash + 1)).value_or(0));
  }
  const std::string_view server = take_until(item, ":");
  for (std::string origin{server}; !item.empty();) {
    std::string_view range = take_until(item, ":");
    const std::string_view start = take_until(range, "-");
    if (const auto first = parse_number(start)) {
      add(origin, *first, parse_number(range).value_or(*first));
    } else {
      origin = fmt::format("{}:{}", server, start);
    }
  }
}

void Gtids::add(std::string_view origin, std::uint64_t first, std::uint64_t last) {
  auto found = ranges_.find(origin);
  if (found == ranges_.end()) found = ranges_.try_emplace(std::string{origin}).first;
  auto& ranges = found->second;
  auto range = ranges.upper_bound(first);
  const bool joins_earlier = range != ranges.begin() && std::prev(range)->second + 1 >= first;
  range = joins_earlier ? std::prev(range) : ranges.emplace_hint(range, first, last);
  range->second = std::max(range->second, last);
  for (auto next = std::next(range); next != ranges.end() && next->first <= range->second + 1;
       next = ranges.erase(next))
    range->second = std::max(range->second, next->second);
}

bool Gtids::contains(std::string_view name) const { return contains(parse(name)); }

bool Gtids::contains(const Gtids& others) const {
  for (const auto& [origin, theirs] : others.ranges_) {
    const auto ours = ranges_.find(origin);
    if (ours == ranges_.end()) return false;
    for (const auto& [first, last] : theirs) {
      const auto behind = ours->second.upper_bound(first);
      if (behind == ours->second.begin() || std::prev(behind)->second < last) return false;
    }
  }
  return true;
}

std::vector<std::string> Gtids::latest() const {
  std::map<std::string, std::pair<std::uint64_t, std::string>> domains;
  for (const auto& [origin, ranges] : ranges_) {
    auto& last = domains[origin.substr(0, origin.find('-'))];
    last = std::max(last, {ranges.rbegin()->second, origin});
  }
  std::vector<std::string> names;
  names.reserve(domains.size());
  for (const auto& [domain, last] : domains)
    names.push_back(fmt::format("{}-{}", last.second, last.first));
  return names;
}

void Gtids::encode(ByteWriter out) const {
  for (const auto& [origin, ranges] : ranges_) {
    out.blob(origin).varint(ranges.size());
    for (const auto& [first, last] : ranges) out.varint(first).varint(last);
  }
  out.blob("");
}

Gtids Gtids::decode(ByteReader& in) {
  Gtids decoded;
  for (std::string_view origin; !(origin = in.blob()).empty();) {
    for (std::uint64_t left = in.varint(); left > 0; --left) {
      const std::uint64_t first = in.varint();
      decoded.add(origin, first, in.varint());
    }
  }
  return decoded;
}

Gtids Gtids::parse(std::string_view names) {
  Gtids parsed;
  parsed.add(names);
  return parsed;
}

}  // namespace trailspan::mysql
