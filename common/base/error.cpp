#include "common/base/error.h"

#include <fmt/core.h>

#include <system_error>
#include <utility>

namespace trailspan {

Error::Error(Recovery recovery, Explanation explanation)
    : recovery_{recovery}, explanation_{std::move(explanation)}, message_{explanation_.failed} {
  if (!explanation_.cause.empty()) message_ += ": " + explanation_.cause;
  if (!message_.ends_with('.') && !message_.ends_with('?')) message_ += '.';
  if (!explanation_.remedy.empty()) message_ += " " + explanation_.remedy;
}

Error::Error(Explanation explanation) : Error{Recovery::needs_operator, std::move(explanation)} {}

void Error::add_context(std::string_view place) {
  message_ = fmt::format("{}: {}", place, message_);
}

std::string system_message(int code) { return std::generic_category().message(code); }

void broken_invariant(const char* condition, const char* file, int line) {
  throw Error{Recovery::restart,
              {.failed = fmt::format("internal error at {}:{}", file, line),
               .cause = fmt::format("'{}' does not hold", condition),
               .remedy = "This is a fault in Trailspan; please report it."}};
}

}  // namespace trailspan
