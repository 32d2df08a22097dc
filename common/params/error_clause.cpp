#include "common/params/error_clause.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace trailspan::params {
namespace {

using expression::LastError;
using mapping::Reaction;
using mapping::Response;

constexpr std::size_t kSqlstateSize = 5;
constexpr std::uint64_t kSqlNoData = 100;
constexpr Range kRetries{0, 1'000'000};

constexpr auto kResponses = std::to_array<std::pair<std::string_view, Response>>({
    {"ABEND", Response::abend},
    {"DISCARD", Response::discard},
    {"IGNORE", Response::ignore},
    {"EXCEPTION", Response::exception},
    {"RETRYOP", Response::retry_operation},
    {"TRANSABORT", Response::retry_transaction},
    {"TRANSDISCARD", Response::discard_transaction},
    {"TRANSEXCEPTION", Response::except_transaction},
});

// A key of ErrorRules::by_code.
std::string read_code(Cursor& in, Settings& settings) {
  if (in.accept("DUPLICATE")) return std::to_string(LastError::kDuplicate);
  if (in.accept("MISSING")) return std::to_string(LastError::kMissing);
  std::string code = to_upper(in.peek().text);
  const auto number = parse_number(code.substr(code.starts_with('-') ? 1 : 0));
  if (!is_sqlstate(code) && number.value_or(0) == 0)
    throw in.unexpected("an error, or its SQLSTATE");
  in.take();
  if (number == kSqlNoData) return std::to_string(LastError::kMissing);
  if (number == LastError::kDuplicate || number == LastError::kMissing)
    return std::to_string(*number);
  if (is_sqlstate(code)) return code;
  settings.notices.push_back(fmt::format(
      "{}: error {} comes only from a filter's RAISEERROR. A database's errors go by SQLSTATE.",
      in.place(in.previous()), code));
  return std::to_string(*number);
}

Reaction read_reaction(Cursor& in) {
  const auto* found =
      std::ranges::find_if(kResponses, [&](const auto& each) { return in.accept(each.first); });
  if (found == kResponses.end()) throw in.unexpected("a response");
  Reaction reaction{found->second};
  if (reaction.response == Response::retry_operation ||
      reaction.response == Response::retry_transaction) {
    in.options({{"MAXRETRIES", [&] { reaction.retries = in.number("a count", kRetries); }},
                {"DELAYSECS", [&] { reaction.delay = in.duration(1s); }},
                {"DELAYCSECS", [&] { reaction.delay = in.duration(10ms); }}});
  }
  return reaction;
}

}  // namespace

// Every class that a database uses has a digit in it.
bool is_sqlstate(std::string_view code) {
  return code.size() == kSqlstateSize && code.find_first_of("0123456789") != std::string::npos &&
         to_upper(code).find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") ==
             std::string::npos;
}

void read_error_rule(Cursor& in, Settings& settings, mapping::ErrorRules& rules) {
  const bool is_enclosed = in.accept("(");
  if (in.accept("RESET")) {
    rules = {};
  } else if (in.accept("DEFAULT")) {
    rules.otherwise = read_reaction(in);
  } else if (in.accept("DEFAULT2")) {
    rules.without_exception = read_reaction(in);
    if (needs_exception_table(rules.without_exception.response)) {
      throw in.error({.failed = "DEFAULT2 is for a MAP that has no table for exceptions",
                      .remedy = "Give it another response."});
    }
  } else {
    const std::string code = read_code(in, settings);
    rules.by_code[code] = read_reaction(in);
  }
  if (is_enclosed) in.expect(")");
}

}  // namespace trailspan::params
