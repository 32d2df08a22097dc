#include "engines/mysql/script.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailspan::mysql {
namespace {

constexpr std::size_t kUsualSize = 256 * kKilobyte;
constexpr std::size_t kOverhead = 16;

}  // namespace

Script::Script(Connection& connection)
    : connection_{connection},
      largest_{connection.execute("SELECT @@max_allowed_packet").number() - kOverhead} {}

void Script::add(const Request& request, std::size_t set) {
  if (!request.upload.empty()) return upload(request, set);
  const std::string_view sql = request.sql;
  // Each backslash is sent twice.
  if (sql_.size() + sql.size() > std::min(kUsualSize, largest_ / 2)) send();
  // The server would hang up, which looks like a passing fault.
  if (sql.size() > largest_ / 2 &&
      sql.size() + static_cast<std::size_t>(std::ranges::count(sql, '\\')) > largest_) {
    throw Rejection{.set = set,
                    .error = fmt::format("it takes {} bytes; raise the server's max_allowed_packet",
                                         sql.size()),
                    .sqlstate = "54000"};
  }
  sql_.append(sql_.empty() ? "" : ";").append(sql);
  awaited_.push_back({request.expected, set});
}

// The caller finds out what is wrong with a row by sending it in a smaller set.
void Script::upload(const Request& request, std::size_t set) {
  send();
  try {
    if (connection_.upload(request.sql, request.upload) == request.expected) return;
  } catch (const DatabaseError& error) {
    if (error.recovery() == Recovery::retry) throw;
  }
  throw Rejection{.set = set, .error = "LOAD DATA has not taken every row as it is"};
}

void Script::send() {
  if (sql_.empty()) return;
  std::optional<Rejection> rejection;
  std::size_t next = 0;
  std::uint64_t selected = 0;
  const auto check = [&](const Result& result) {
    const auto& [expected, set] = awaited_.at(next++);
    const std::uint64_t count = std::exchange(selected, 0) + result.matched;
    if (expected && count != *expected && !rejection) rejection = {.set = set, .matched = count};
  };
  try {
    connection_.stream(sql_, [&](std::span<const Cell>) { ++selected; }, check);
  } catch (const DatabaseError& error) {
    if (error.recovery() == Recovery::retry) throw;
    if (!rejection)
      rejection = {awaited_.at(next).set, error.explanation().cause, 0, error.state()};
  }
  clear();
  if (rejection) throw std::move(*rejection);
}

void Script::clear() {
  recycle(sql_);
  awaited_.clear();
}

}  // namespace trailspan::mysql
