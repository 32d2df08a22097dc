#include "engines/postgres/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <sys/ioctl.h>

#include "common/base/bytes.h"
#include "common/base/descriptor.h"
#include "common/base/stop.h"

namespace trailspan::postgres {
namespace {

constexpr int kOldestServer = 150000;
constexpr Duration kSilenceLimit = 15s;

// The join skips settings that this server's version lacks. A SQL_ASCII database has no known
// encoding, so its bytes pass as they are.
constexpr const char* kPinSettings = R"(
  SELECT pg_catalog.pg_backend_pid(), pg_catalog.count(pg_catalog.set_config(name, value, false))
  FROM (VALUES
    ('search_path', 'pg_catalog'), ('standard_conforming_strings', 'on'),
    ('client_encoding', CASE pg_catalog.getdatabaseencoding()
                        WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END),
    ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
    ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'),
    ('xmloption', 'content'), ('array_nulls', 'on'), ('quote_all_identifiers', 'off'),
    ('row_security', 'off'), ('jit', 'off'), ('default_transaction_read_only', 'off'),
    ('default_transaction_isolation', 'read committed'),
    ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
    ('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
    ('client_connection_check_interval', '1s')
  ) AS wanted (name, value) JOIN pg_catalog.pg_settings USING (name))";

// If the server is waiting for us while we wait for it, what was sent has been lost on the way.
constexpr const char* kIsWorking = R"(
  SELECT FROM pg_stat_activity
  WHERE pid = $1 AND coalesce(wait_event_type, '') NOT IN ('Client', 'Activity'))";

}  // namespace

Connection::Connection(DatabaseAddress address, std::string application, Protocol protocol)
    : address_{std::move(address)},
      application_{std::move(application)},
      raw_{log_in(address_, application_, protocol)},
      name_{fmt::format("database {} at {}:{}", PQdb(raw_.get()), PQhost(raw_.get()),
                        PQport(raw_.get()))} {
  if (server_version() < kOldestServer) {
    throw Error{{.failed = fmt::format("cannot use {}", name_),
                 .cause = fmt::format("it runs PostgreSQL {}", server_version() / 10000),
                 .remedy = "Upgrade it to version 15 or later."}};
  }
  PQsetErrorVerbosity(raw_.get(), PQERRORS_DEFAULT);
  check(PQsetnonblocking(raw_.get(), 1) == 0 ? 1 : 0);
  backend_ = execute(kPinSettings).text();
}

Result Connection::execute(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  check(values.empty() ? PQsendQuery(raw_.get(), sql.c_str())
                       : PQsendQueryParams(raw_.get(), sql.c_str(), static_cast<int>(values.size()),
                                           nullptr, values.data(), nullptr, nullptr, 0));
  return checked(last_result());
}

Result Connection::execute_often(const std::string& sql,
                                 const std::vector<std::string>& parameters) {
  return std::move(execute_each_often({sql}, parameters).front());
}

std::vector<Result> Connection::execute_each_often(
    std::initializer_list<std::string_view> statements,
    const std::vector<std::string>& parameters) {
  std::vector<std::string> names;
  for (const std::string_view sql : statements) {
    const std::string& name = names.emplace_back(fmt::format("q{:x}", checksum(sql)));
    if (!prepared_.contains(name)) prepare(name, std::string{sql});
    prepared_.insert(name);
  }
  for (const std::string& name : names) queue_prepared(name, parameters, Format::text);
  std::vector<Result> results = run_queue();
  results.erase(results.begin(), results.end() - std::ssize(names));
  for (Result& result : results) result = checked(std::move(result));
  return results;
}

void Connection::prepare(const std::string& name, const std::string& sql) {
  check(PQsendPrepare(raw_.get(), name.c_str(), sql.c_str(), 0, nullptr));
  std::ignore = checked(last_result());
}

void Connection::queue(const std::string& sql) {
  check(PQenterPipelineMode(raw_.get()));
  check(PQsendQueryParams(raw_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0));
  ++queued_;
}

void Connection::queue_prepared(const std::string& name, std::span<const std::string> parameters,
                                Format format) {
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const std::string& parameter : parameters) {
    values.push_back(parameter.c_str());
    sizes.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> formats(values.size(), static_cast<int>(format));
  check(PQenterPipelineMode(raw_.get()));
  check(PQsendQueryPrepared(raw_.get(), name.c_str(), static_cast<int>(values.size()),
                            values.data(), sizes.data(), formats.data(), 0));
  ++queued_;
}

std::vector<Result> Connection::run_queue() {
  std::vector<Result> results;
  if (queued_ == 0) return results;
  check(PQpipelineSync(raw_.get()));
  for (; queued_ > 0; --queued_) results.push_back(last_result());
  check(next_result().status() == PGRES_PIPELINE_SYNC ? 1 : 0);
  check(PQexitPipelineMode(raw_.get()));
  return results;
}

Result Connection::copy_in(const std::string& sql, const std::function<std::string_view()>& next) {
  check(PQsendQuery(raw_.get(), sql.c_str()));
  if (Result refused = last_result(); refused.status() != PGRES_COPY_IN) return refused;
  while (true) {
    std::string_view data;
    try {
      data = next();
    } catch (...) {
      check(PQputCopyEnd(raw_.get(), "called off"));
      last_result();
      throw;
    }
    if (data.empty()) break;
    // libpq copies what it is given, so a huge value goes in parts.
    for (std::size_t done = 0; done < data.size(); done += kMegabyte) {
      const std::string_view part = data.substr(done, kMegabyte);
      check(PQputCopyData(raw_.get(), part.data(), static_cast<int>(part.size())));
      flush();
    }
  }
  check(PQputCopyEnd(raw_.get(), nullptr));
  return last_result();
}

void Connection::start_copy(const std::string& sql) {
  check(PQsendQuery(raw_.get(), sql.c_str()));
  flush();
  copy_ = Copy::starting;
}

std::optional<std::string_view> Connection::read_copy() {
  if (copy_ == Copy::starting) {
    consume();
    if (PQisBusy(raw_.get()) != 0) return std::nullopt;
    copy_ = Copy::none;
    std::ignore = checked(last_result());
    copy_ = Copy::running;
  }
  if (copy_ == Copy::none) return std::nullopt;
  message_.reset();
  char* buffer = nullptr;
  int size = PQgetCopyData(raw_.get(), &buffer, 1);
  if (size == 0 && is_trickling()) return std::nullopt;
  // One message may take many reads. The first is not waited for: TLS may hold bytes already.
  for (bool first = true; size == 0 && (first || wait_readable(descriptor(), 0s)); first = false) {
    consume();
    size = PQgetCopyData(raw_.get(), &buffer, 1);
    if (size != 0 || !first) last_heard_ = now();
  }
  message_.reset(buffer);
  if (size > 0) {
    taken_ += size;
    return std::string_view{buffer, static_cast<std::size_t>(size)};
  }
  check(size == -2 ? 0 : 1);
  if (size == -1) {
    copy_ = Copy::none;
    std::ignore = checked(last_result());
  }
  return std::nullopt;
}

// Whether the last read brought little, and little has come since. Chasing that would keep the
// caller from ever finding the socket empty.
bool Connection::is_trickling() {
  constexpr int kLittle = 4096;
  const int taken = std::exchange(taken_, 0);
  int waiting = 0;
  return taken > 0 && taken < kLittle && ioctl(descriptor(), FIONREAD, &waiting) == 0 &&
         waiting < kLittle;
}

void Connection::write_copy(std::string_view message) {
  if (copy_ != Copy::running) return;
  // A failure here shows in the next read.
  PQputCopyData(raw_.get(), message.data(), static_cast<int>(message.size()));
  PQflush(raw_.get());
}

void Connection::check_silence() {
  if (now() - last_heard_ < kSilenceLimit) return;
  // Without a backend this is itself the probe, or a login that never finished.
  if (!backend_.empty()) {
    try {
      Connection probe{address_, "trailspan probe"};
      probe.backend_.clear();
      if (probe.execute(kIsWorking, {backend_}).rows() > 0 || wait_readable(descriptor(), 2s)) {
        last_heard_ = now();
        return;
      }
    } catch (const DatabaseError& error) {
      if (!error.state().starts_with("53")) throw;
      last_heard_ = now();  // too busy to admit the probe, but alive
      return;
    }
  }
  throw DatabaseError{fmt::format("lost the connection to {}", name_), "",
                      fmt::format("it has been silent for {} seconds", (now() - last_heard_) / 1s)};
}

std::optional<std::string_view> BinaryCopy::next(Connection& connection) {
  constexpr std::size_t kHeaderSize = 19;
  while (const auto row = connection.read_copy()) {
    ByteReader in{*row, "a row from the server"};
    if (std::exchange(in_header_, false)) in.raw(kHeaderSize);
    if (in.fixed<std::int16_t>() >= 0) return in.rest();  // -1 fields end the data
  }
  return std::nullopt;
}

int Connection::descriptor() const { return PQsocket(raw_.get()); }

int Connection::server_version() const { return PQserverVersion(raw_.get()); }

void Connection::Free::operator()(char* buffer) const noexcept { PQfreemem(buffer); }

void Connection::check(int sent) const {
  if (sent == 1) return;
  throw DatabaseError{fmt::format("lost the connection to {}", name_), "",
                      first_line(PQerrorMessage(raw_.get()))};
}

void Connection::consume() { check(PQconsumeInput(raw_.get())); }

void Connection::flush() {
  last_heard_ = now();
  for (int state = PQflush(raw_.get()); state != 0; state = PQflush(raw_.get())) {
    check(state);
    wait(true);
  }
}

void Connection::wait(bool writing) {
  while (
      !(writing ? wait_readable_or_writable(descriptor(), 1s) : wait_readable(descriptor(), 1s))) {
    throw_if_stop_requested();
    check_silence();
  }
  last_heard_ = now();
  consume();
}

Result Connection::next_result() {
  flush();
  while (PQisBusy(raw_.get()) != 0) wait(false);
  return Result{PQgetResult(raw_.get())};
}

// Reads all the results of one query. The first failure counts, or else the last of them.
Result Connection::last_result() {
  Result kept{nullptr};
  for (Result result = next_result(); result.exists(); result = next_result()) {
    const int status = result.status();
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      return result;
    }
    // After a FATAL error only the end of the connection follows, and this says why.
    if (result.failed() && result.error({}).state().empty()) {
      throw result.error(fmt::format("lost the connection to {}", name_));
    }
    if (!kept.exists() || !kept.failed()) kept = std::move(result);
  }
  check(kept.exists() ? 1 : 0);
  return kept;
}

Result Connection::checked(Result result) const {
  if (result.failed()) throw result.error(fmt::format("{} refused a request", name_));
  return result;
}

}  // namespace trailspan::postgres
