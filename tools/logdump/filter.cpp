#include "tools/logdump/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "common/trail/moment.h"
#include "tools/logdump/contents.h"
#include "tools/logdump/record_kind.h"

namespace trailspan::logdump {
namespace {

using params::Cursor;
using trail::Browser;
using trail::Entry;

struct Operand {
  std::string text;
  Test test;
};

struct Comparison {
  std::string_view symbol;
  std::string_view word;
  bool (*holds)(std::strong_ordering);
};

constexpr auto kComparisons =
    std::to_array<Comparison>({{"=", "EQ", [](std::strong_ordering side) { return side == 0; }},
                               {"<>", "NE", [](std::strong_ordering side) { return side != 0; }},
                               {"<", "LT", [](std::strong_ordering side) { return side < 0; }},
                               {"<=", "LE", [](std::strong_ordering side) { return side <= 0; }},
                               {">", "GT", [](std::strong_ordering side) { return side > 0; }},
                               {">=", "GE", [](std::strong_ordering side) { return side >= 0; }}});

// Equality if none is given.
const Comparison& read_comparison(Cursor& in) {
  for (const Comparison& each : kComparisons) {
    if (in.accept_phrase(each.symbol) || in.accept_phrase(each.word)) return each;
  }
  return kComparisons.front();
}

// A record whose transaction is unknown, or has no CSN, meets no such test.
template <typename Holds>
Test committed(trail::Moment moment, Holds holds) {
  return [moment = std::move(moment), holds](const Entry& entry, Browser& browser) {
    const Begin* const begin = browser.transaction_of(entry);
    return begin != nullptr && !begin->csn.empty() && holds(trail::compare(*begin, moment));
  };
}

template <typename Holds>
Test any_value(Holds holds) {
  return [holds = std::move(holds)](const Entry& entry, Browser& /*browser*/) {
    const Contents contents = contents_of(entry.record);
    const auto row_holds = [&](Row row) {
      if (row.bytes.empty()) return false;
      ByteReader in{row.bytes, "a row"};
      return std::ranges::any_of(contents.table->columns, [&](const Column& column) {
        const Cell cell = Cell::decode(in);
        return cell.has_value() && holds(column, cell.value());
      });
    };
    return row_holds(contents.before) || row_holds(contents.after) ||
           std::ranges::any_of(contents.loaded, row_holds);
  };
}

Operand table_operand(Cursor& in) {
  const mapping::TablePattern pattern = in.table_pattern();
  return {pattern.spelling(),
          [pattern, known = std::map<TableName, bool>{}](const Entry& entry, Browser&) mutable {
            const TableName* const name = table_named_by(entry.record);
            if (name == nullptr) return false;
            const auto [answer, added] = known.try_emplace(*name);
            if (added) answer->second = pattern.matches(*name);
            return answer->second;
          }};
}

Operand kind_operand(Cursor& in) {
  const RecordKind kind = read_kind(in);
  return {to_upper(name_of(kind).name),
          [kind](const Entry& entry, Browser&) { return kind_of(entry.record) == kind; }};
}

Operand string_operand(Cursor& in) {
  const std::string wanted = in.text("the text to look for");
  return {quote_text(wanted), any_value([wanted](const Column& column, std::string_view value) {
            return to_text(column, value).find(wanted) != std::string::npos;
          })};
}

Operand hex_operand(Cursor& in) {
  const std::string hex = in.text("hexadecimal digits");
  if (hex.size() % 2 != 0 || hex.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    throw Error{{.failed = fmt::format("'{}' is not a string of bytes", hex),
                 .remedy = "Give two hexadecimal digits for each."}};
  }
  return {hex, any_value([wanted = from_hex(hex)](const Column&, std::string_view value) {
            return value.find(wanted) != std::string_view::npos;
          })};
}

Operand csn_operand(Cursor& in) {
  const Comparison& comparison = read_comparison(in);
  const trail::Csn csn = trail::parse_csn(in.text("a CSN"));
  return {fmt::format("{} {}", comparison.symbol, csn.text), committed(csn, comparison.holds)};
}

Operand trans_ind_operand(Cursor& in) {
  const Comparison& comparison = read_comparison(in);
  const std::uint64_t number = in.number("a TransInd", {0, 3});
  return {fmt::format("{} {}", comparison.symbol, number),
          [number, holds = comparison.holds](const Entry& entry, Browser&) {
            return holds(trans_ind_of(entry) <=> static_cast<TransInd>(number));
          }};
}

Operand start_time_operand(Cursor& in) {
  const Timestamp time = read_time(in);
  return {trail::format_commit_time(time), committed(time, [](auto side) { return side >= 0; })};
}

Operand end_time_operand(Cursor& in) {
  const Timestamp time = read_time(in);
  return {trail::format_commit_time(time), committed(time, [](auto side) { return side <= 0; })};
}

struct Keyword {
  std::string_view name;
  Operand (*read)(Cursor&);
  bool is_bound = false;  // either of two ends would otherwise let every record through
};

constexpr auto kKeywords = std::to_array<Keyword>({{"FILENAME", table_operand},
                                                   {"RECTYPE", kind_operand},
                                                   {"IOTYPE", kind_operand},
                                                   {"STRING", string_operand},
                                                   {"HEX", hex_operand},
                                                   {"CSN", csn_operand},
                                                   {"LOGCSN", csn_operand},
                                                   {"TRANSIND", trans_ind_operand},
                                                   {"STARTTIME", start_time_operand, true},
                                                   {"ENDTIME", end_time_operand, true}});

const Keyword* accept_keyword(Cursor& in) {
  const auto* found =
      std::ranges::find_if(kKeywords, [&](const Keyword& each) { return in.accept(each.name); });
  return found != kKeywords.end() ? found : nullptr;
}

}  // namespace

void Filter::read(Cursor& in) {
  if (in.accept("CLEAR")) {
    *this = {};
  } else if (in.accept("MATCH")) {
    const bool all = in.accept("ALL");
    if (!all) in.expect("ANY");
    matches_all_ = all;
  } else if (in.accept("ON") || in.accept("OFF")) {
    is_on_ = equal_ignoring_case(in.previous().text, "ON");
  } else {
    read_conditions(in);
  }
}

void Filter::read_conditions(Cursor& in) {
  const bool excludes = in.accept("EXCLUDE") || in.accept("EXC");
  if (!excludes && !in.accept("INCLUDE")) in.accept("INC");
  const Keyword* keyword = accept_keyword(in);
  if (keyword == nullptr) throw in.unexpected("what to filter by");
  for (; keyword != nullptr; keyword = accept_keyword(in)) {
    auto [text, test] = keyword->read(in);
    const Role included = keyword->is_bound ? Role::bound : Role::inclusion;
    conditions_.push_back({excludes ? Role::exclusion : included,
                           fmt::format("{} {}", keyword->name, text), std::move(test)});
  }
  is_on_ = true;
}

bool Filter::passes(const Entry& entry, Browser& browser) const {
  if (!is_on_) return true;
  std::optional<bool> is_included;
  for (const Condition& condition : conditions_) {
    const bool met = condition.test(entry, browser);
    if (condition.role == Role::exclusion) {
      if (met) return false;
    } else if (condition.role == Role::bound || matches_all_) {
      if (!met) return false;
    } else {
      is_included = met || is_included.value_or(false);
    }
  }
  return is_included.value_or(true);
}

std::vector<std::string> Filter::describe() const {
  std::vector<std::string> lines;
  lines.reserve(conditions_.size() + 2);
  for (const Condition& each : conditions_) {
    lines.push_back(fmt::format("FILTER {} {}",
                                each.role == Role::exclusion ? "EXCLUDE" : "INCLUDE", each.text));
  }
  lines.emplace_back(matches_all_ ? "FILTER MATCH ALL" : "FILTER MATCH ANY");
  lines.emplace_back(is_on_ ? "FILTER ON" : "FILTER OFF");
  return lines;
}

Timestamp read_time(Cursor& in) {
  std::string text = in.text("a time");
  const std::string& next = in.peek().text;
  if (!next.empty() && std::isdigit(static_cast<unsigned char>(next.front())) != 0)
    text += " " + in.take().text;
  return trail::parse_commit_time(text);
}

}  // namespace trailspan::logdump
