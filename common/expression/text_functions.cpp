// Functions on text. A number counts as its digits, and positions count characters from 1.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/base/text.h"
#include "common/cipher/keyed_hash.h"
#include "common/expression/characters.h"
#include "common/expression/functions.h"

namespace trailspan::expression {
namespace {

constexpr std::size_t kAny = Function::Count::kAny;
constexpr std::size_t kLongestText = 256 * kMegabyte;
constexpr std::size_t kShortestKey = 16;
constexpr int kHashDigits = 64;

// Nested replacements multiply a text's length.
void append(std::string& text, std::string_view more) {
  if (text.size() + more.size() > kLongestText)
    throw Fault{fmt::format("overflow: a text is longer than {} MB", kLongestText / kMegabyte)};
  text += more;
}

Value sign_of(std::strong_ordering order) {
  if (std::is_eq(order)) return Value{std::int64_t{0}};
  return Value{std::int64_t{std::is_lt(order) ? -1 : 1}};
}

std::string_view from_position(std::string_view text, std::int64_t position) {
  return text.substr(first_characters(text, std::max<std::int64_t>(position, 1) - 1).size());
}

Term concatenate(const Call& call) {
  return strict(Type::text, call.values(), [](Values values, Scratch& scratch) {
    std::string text;
    for (const Value& each : values) append(text, each.text(scratch));
    return Value{scratch.keep(std::move(text))};
  });
}

Term concatenate_beginnings(const Call& call) {
  std::vector<Term> operands = call.values();
  for (std::size_t i = 1; i < call.size(); i += 2) require_number(operands[i], call.operand(i));
  return strict(Type::text, std::move(operands), [](Values values, Scratch& scratch) {
    std::string text;
    for (std::size_t i = 0; i < values.size(); i += 2)
      append(text, first_characters(values[i].text(scratch), values[i + 1].whole()));
    return Value{scratch.keep(std::move(text))};
  });
}

// The first two operands, and a number if there is a third.
std::vector<Term> two_texts(const Call& call) {
  std::vector<Term> operands{call.value(0), call.value(1)};
  if (call.size() > 2) operands.push_back(call.number(2));
  return operands;
}

Term compare(const Call& call) {
  return strict(Type::integer, two_texts(call), [](Values values, Scratch& scratch) {
    const std::int64_t count = values.size() > 2 ? values[2].whole() : INT64_MAX;
    return sign_of(first_characters(values[0].text(scratch), count) <=>
                   first_characters(values[1].text(scratch), count));
  });
}

Term equal(const Call& call) {
  return strict(Type::integer, two_texts(call), [](Values values, Scratch& scratch) {
    return Value::truth(values[0].text(scratch) == values[1].text(scratch));
  });
}

Term find(const Call& call) {
  return strict(Type::integer, two_texts(call), [](Values values, Scratch& scratch) {
    const std::string_view text = values[0].text(scratch);
    const std::string_view rest = values.size() > 2 ? from_position(text, values[2].whole()) : text;
    const std::size_t found = text.find(values[1].text(scratch), text.size() - rest.size());
    return Value{static_cast<std::int64_t>(
        found == std::string_view::npos ? 0 : count_characters(text.substr(0, found)) + 1)};
  });
}

Term extract(const Call& call) {
  return strict(
      Type::text, {call.value(0), call.number(1), call.number(2)},
      [](Values values, Scratch& scratch) {
        return Value{from_position(first_characters(values[0].text(scratch), values[2].whole()),
                                   values[1].whole())};
      });
}

Term length(const Call& call) {
  return strict(Type::integer, call.values(), [](Values values, Scratch& scratch) {
    return Value{static_cast<std::int64_t>(count_characters(values[0].text(scratch)))};
  });
}

template <bool kFront, bool kBack>
Term trim_blanks(const Call& call) {
  return strict(Type::text, call.values(), [](Values values, Scratch& scratch) {
    std::string_view text = values[0].text(scratch);
    if (kFront) text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
    return Value{kBack ? text.substr(0, text.find_last_not_of(' ') + 1) : text};
  });
}

Term upper(const Call& call) {
  return strict(Type::text, call.values(), [](Values values, Scratch& scratch) {
    return Value{scratch.keep(to_upper(values[0].text(scratch)))};
  });
}

Term substitute(const Call& call) {
  return strict(Type::text, call.values(), [](Values values, Scratch& scratch) {
    std::vector<std::string_view> texts;
    for (const Value& each : values) texts.push_back(each.text(scratch));
    std::string result;
    for (std::string_view rest = texts[0]; !rest.empty();) {
      std::size_t i = 1;
      while (i < texts.size() && (texts[i].empty() || !rest.starts_with(texts[i]))) i += 2;
      const bool is_found = i < texts.size();
      append(result, is_found ? texts[i + 1] : rest.substr(0, 1));
      rest.remove_prefix(is_found ? texts[i].size() : 1);
    }
    return Value{scratch.keep(std::move(result))};
  });
}

// No error repeats what was written, in case that is the key itself.
std::string read_key(const Call& call) {
  const Node& variable = call.operand(1);
  if (variable.kind != Piece::Kind::name) {
    throw variable.error({.failed = "the key of @HMAC cannot be written here",
                          .cause = "reports show the parameter file",
                          .remedy = "Name an environment variable that holds it, without quotes."});
  }
  if (call.scope.table == nullptr) return {};
  const char* const key = secure_getenv(variable.text.c_str());
  if (key != nullptr && std::string_view{key}.size() >= kShortestKey) return key;
  throw variable.error(
      {.failed = "@HMAC has no key",
       .cause = fmt::format("this environment variable is not set, or has fewer than {} bytes",
                            kShortestKey),
       .remedy = "Set it for the manager, or with SETENV."});
}

Term keyed_hash(const Call& call) {
  const int digits = call.size() > 2 ? call.constant(2, 1, kHashDigits) : kHashDigits;
  return strict(Type::text, {call.value(0)},
                [key = read_key(call), digits](Values values, Scratch& scratch) {
                  const std::string hash = cipher::keyed_hash(key, values[0].canonical(scratch));
                  return Value{first_characters(scratch.keep(to_hex(hash)), digits)};
                });
}

constexpr auto kFunctions = std::to_array<Function>({
    {"@STRCAT", "(text, ...)", {1, kAny}, concatenate, "The texts, joined."},
    {"@STRNCAT",
     "(text, length, ...)",
     {2, kAny, 2},
     concatenate_beginnings,
     "So many characters of each text, joined."},
    {"@STRCMP",
     "(text, text)",
     {2},
     compare,
     "-1, 0 or 1, as the first comes before, equals or comes after the second."},
    {"@STRNCMP", "(text, text, length)", {3}, compare, "The same, for so many characters."},
    {"@STREQ", "(text, text)", {2}, equal, "Whether they are equal."},
    {"@STREXT",
     "(text, first, last)",
     {3},
     extract,
     "The characters from one position to another, as far as there are any."},
    {"@STRFIND",
     "(text, part [, first])",
     {2, 3},
     find,
     "Where the part first occurs, from that position on; 0 if it does not."},
    {"@STRLEN", "(text)", {1}, length, "How many characters it has."},
    {"@STRLTRIM", "(text)", {1}, trim_blanks<true, false>, "Without blanks in front."},
    {"@STRRTRIM", "(text)", {1}, trim_blanks<false, true>, "Without blanks behind."},
    {"@STRTRIM", "(text)", {1}, trim_blanks<true, true>, "Without either."},
    {"@STRSUB",
     "(text, part, replacement, ...)",
     {3, kAny, 2},
     substitute,
     "With each part replaced. A replacement is not searched again."},
    {"@STRUP", "(text)", {1}, upper, "With a to z in upper case."},
    {"@HMAC",
     "(value, VARIABLE [, length])",
     {2, 3},
     keyed_hash,
     "HMAC-SHA-256 of the value's text, as 64 hexadecimal digits or the first so many. The "
     "environment variable holds the key, of 16 bytes or more."},
});

}  // namespace

std::span<const Function> text_functions() { return kFunctions; }

}  // namespace trailspan::expression
