#include "engines/postgres/login.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <array>

#include "common/base/descriptor.h"
#include "common/base/stop.h"
#include "engines/postgres/result.h"

namespace trailspan::postgres {
namespace {

constexpr Duration kConnectTimeout = 15s;
constexpr std::size_t kStateSize = 5;

// libpq wants the scheme in lower case.
std::string checked_url(const DatabaseAddress& address) {
  const std::size_t colon = address.url.find(':');
  std::string url = address.with_lower_case_scheme();
  const std::size_t at = url.find('@');
  // With a stray @ or / in a password, libpq would take part of it for the host, and repeat it.
  const bool misleading = at < url.find('?') &&
                          (url.find('@', at + 1) < url.find('?') || url.find('/', colon + 3) < at);
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  if (parsed && !misleading) return url;
  throw Error{{.failed = fmt::format("{} is not a PostgreSQL URL", address.text()),
               .remedy = "Write postgresql://user@host:port/database. In a password, write @ as "
                         "%40, / as %2F and % as %25."}};
}

// libpq gives the SQLSTATE of a failed login only inside a verbose message:
//   connection to server at ... failed: FATAL:  28P01: password authentication failed
DatabaseError login_error(PGconn* connection, const DatabaseAddress& address) {
  const std::string failed = fmt::format("cannot connect to {}", address.text());
  if (PQconnectionNeedsPassword(connection) != 0) {
    return {failed, "28P01", "the server asks for a password, and none was given"};
  }
  const std::string_view message = PQerrorMessage(connection);
  for (auto at = message.find(":  "); at != std::string::npos; at = message.find(":  ", at + 1)) {
    const std::string_view rest = message.substr(at + 3);
    if (rest.find(": ") == kStateSize) {
      return {failed, rest.substr(0, kStateSize), first_line(&rest[kStateSize + 1]),
              "Check the URL and the server's settings."};
    }
  }
  return {failed, "", first_line(PQerrorMessage(connection))};
}

}  // namespace

void Finish::operator()(pg_conn* connection) const noexcept { PQfinish(connection); }

RawConnection log_in(const DatabaseAddress& address, const std::string& application,
                     Protocol protocol) {
  const std::string url = checked_url(address);
  // Later entries win, and empty ones are ignored, so the URL overrides only what precedes it.
  const std::array keywords{"keepalives_idle",
                            "dbname",
                            "user",
                            "password",
                            "application_name",
                            "replication",
                            static_cast<const char*>(nullptr)};
  const std::array values{"30",
                          url.c_str(),
                          address.user.c_str(),
                          address.password.c_str(),
                          application.c_str(),
                          protocol == Protocol::replication ? "database" : "",
                          static_cast<const char*>(nullptr)};
  RawConnection connection{PQconnectStartParams(keywords.data(), values.data(), 1)};
  ENSURE(connection != nullptr);
  PGconn* const raw = connection.get();
  PQsetErrorVerbosity(raw, PQERRORS_VERBOSE);
  PQsetNoticeProcessor(raw, [](void*, const char*) {}, nullptr);

  const Instant deadline = now() + kConnectTimeout;
  for (auto step = PGRES_POLLING_WRITING; PQstatus(raw) != CONNECTION_BAD;) {
    if (step == PGRES_POLLING_OK) return connection;
    if (step == PGRES_POLLING_READING ? wait_readable(PQsocket(raw), 1s)
                                      : wait_readable_or_writable(PQsocket(raw), 1s)) {
      step = PQconnectPoll(raw);
      continue;
    }
    throw_if_stop_requested();
    if (now() > deadline) {
      throw DatabaseError{fmt::format("cannot connect to {}", address.text()), "",
                          fmt::format("no answer in {} seconds", kConnectTimeout / 1s)};
    }
  }
  throw login_error(raw, address);
}

}  // namespace trailspan::postgres
