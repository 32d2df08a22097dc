// What REPERROR says to do about a change that cannot be applied.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/expression/occasion.h"

namespace trailspan::mapping {

enum class Response : std::uint8_t {
  abend,
  discard,
  ignore,
  exception,
  retry_operation,
  retry_transaction,  // TRANSABORT
  discard_transaction,
  except_transaction,
};

struct Reaction {
  Response response = Response::abend;
  std::optional<std::uint64_t> retries{};  // MAXRETRIES, if it was given
  std::optional<Duration> delay{};
};

struct ErrorRules {
  // By SQLSTATE, or by an error's number in digits. Five digits may be either.
  std::map<std::string, Reaction> by_code{};
  Reaction otherwise{};
  Reaction without_exception{};  // DEFAULT2

  // The SQLSTATE counts before the number. With no table for exceptions, a reaction that needs one
  // gives way to `without_exception`, which never does.
  [[nodiscard]] Reaction find(const expression::LastError& error, bool has_exception_table) const;
};

inline bool needs_exception_table(Response response) {
  return response == Response::exception || response == Response::except_transaction;
}

}  // namespace trailspan::mapping
