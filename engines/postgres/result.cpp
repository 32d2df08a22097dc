#include "engines/postgres/result.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace trailspan::postgres {
namespace {

bool is_passing(std::string_view state) {
  // Lost connections, deadlocks and the like, a lack of resources, a busy lock or slot, a shutdown
  // or a cancelled query, and a server that is read-only in the middle of a failover.
  constexpr auto kPrefixes =
      std::to_array<std::string_view>({"08", "40", "53", "55P03", "55006", "57", "25006"});
  return state.empty() ||  // libpq's own errors have no state, and mean a broken connection
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return state.starts_with(prefix); });
}

std::string remedy_for(std::string_view state, std::string fallback) {
  if (state.starts_with("28")) return "Check the user and password, and the server's pg_hba.conf.";
  if (state == "3D000") return "Check the database's name in the URL.";
  if (state == sqlstate::kInsufficientPrivilege) {
    return "Grant this user that privilege; docs/postgresql.md lists what is needed.";
  }
  if (state.empty() || state.starts_with("08") || state.starts_with("57P")) {
    return "Check that the server is running and can be reached.";
  }
  return fallback;
}

}  // namespace

DatabaseError::DatabaseError(std::string failed, std::string_view state, std::string message,
                             std::string remedy)
    : Error{is_passing(state) ? Recovery::retry : Recovery::needs_operator,
            {.failed = std::move(failed),
             .cause = std::move(message),
             .remedy = remedy_for(state, std::move(remedy))}},
      state_{state} {}

void Result::Clear::operator()(pg_result* result) const noexcept { PQclear(result); }

int Result::status() const { return PQresultStatus(result_.get()); }

bool Result::failed() const {
  return status() == PGRES_FATAL_ERROR || status() == PGRES_BAD_RESPONSE;
}

DatabaseError Result::error(std::string failed) const {
  const auto field = [&](int code) {
    const char* value = PQresultErrorField(result_.get(), code);
    return std::string{value != nullptr ? value : ""};
  };
  std::string message = field(PG_DIAG_MESSAGE_PRIMARY);
  if (message.empty()) message = first_line(PQresultErrorMessage(result_.get()));
  if (const std::string detail = field(PG_DIAG_MESSAGE_DETAIL); !detail.empty()) {
    message += fmt::format(" ({})", first_line(detail.c_str()));
  }
  // The server ends the session with any FATAL error, whatever its state says.
  const bool fatal = field(PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR";
  return {std::move(failed), fatal ? "" : field(PG_DIAG_SQLSTATE), message,
          field(PG_DIAG_MESSAGE_HINT)};
}

int Result::rows() const { return PQntuples(result_.get()); }

std::uint64_t Result::affected() const {
  return parse_number(PQcmdTuples(result_.get())).value_or(0);
}

Cell Result::cell(int row, int column) const {
  if (PQgetisnull(result_.get(), row, column) != 0) return Cell::null();
  return Cell{PQgetvalue(result_.get(), row, column)};
}

std::string Result::text(int row, int column) const {
  ENSURE(row < rows() && column < PQnfields(result_.get()));
  return PQgetvalue(result_.get(), row, column);
}

std::int64_t Result::integer(int row, int column) const {
  const std::string digits = text(row, column);
  return digits.empty() ? 0 : std::stoll(digits);
}

std::string first_line(const char* message) {
  const std::string_view text{message};
  return std::string{trim(text.substr(0, text.find('\n')))};
}

}  // namespace trailspan::postgres
