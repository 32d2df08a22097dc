#include "engines/mysql/connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <mysql.h>
#include <sys/socket.h>
// It needs the one above.
#include <mariadb_rpl.h>

#include <exception>

#include "common/base/descriptor.h"
#include "common/base/stop.h"

namespace trailspan::mysql {
namespace {

constexpr Duration kLongestSilence = 20s;
constexpr unsigned long kFailedRead = ~0UL;
constexpr unsigned kSendAnnotations = 2;  // so that no event is missing from our count of bytes

constexpr const char* kSqlMode =
    "SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,"
    "ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'";

// Results come in each column's own character set, as in the binlog. Foreign keys had their effects
// at the source.
constexpr const char* kSettings = R"(
  SET NAMES utf8mb4;
  SET character_set_results = binary, time_zone = '+00:00', autocommit = 1, completion_type = 0,
      foreign_key_checks = 0, sql_quote_show_create = 1, sql_safe_updates = 0, sql_auto_is_null = 0,
      sql_select_limit = 18446744073709551615, sql_big_selects = 1, wait_timeout = 2000000,
      net_write_timeout = 2000000, explicit_defaults_for_timestamp = 1)";
constexpr const char* kMariadbSettings =
    "max_statement_time = 0, in_predicate_conversion_threshold = 0";
constexpr const char* kMysqlSettings =
    "max_execution_time = 0, range_optimizer_max_mem_size = 0, information_schema_stats_expiry = 0";

// "Records: 3  Duplicates: 2  Warnings: 0" follows an insert of several rows.
std::uint64_t matched_rows(MYSQL* raw) {
  constexpr std::string_view kLabel = "Duplicates: ";
  const std::string_view info = mysql_info(raw) != nullptr ? mysql_info(raw) : "";
  const std::size_t label = info.find(kLabel);
  if (label == std::string_view::npos) return mysql_affected_rows(raw);
  const std::string_view rest = info.substr(label + kLabel.size());
  return parse_number(rest.substr(0, rest.find(' '))).value_or(0);
}

// NO_BACKSLASH_ESCAPES would spare us this, but with it MySQL misreads the texts in a table's own
// checks and defaults when it opens the table. Our SQL has no comments.
std::string with_backslashes_doubled(std::string_view standard) {
  std::string sql;
  char quote = 0;
  for (const char c : standard) {
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"' || c == '`')) {
      quote = c;
    }
    sql.append(c == '\\' && quote == '\'' ? 2 : 1, c);
  }
  return sql;
}

const char* unless_empty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

std::string quote_table(const TableName& table) {
  return quote_name(table.schema) + "." + quote_name(table.name);
}

std::string quote_bytes(std::string_view bytes) { return "_binary" + quote_text(bytes); }

// A polite goodbye could wait for good on a link that is dead.
void Connection::Close::operator()(st_mysql* raw) const noexcept {
  if (raw->status != MYSQL_STATUS_READY) mariadb_cancel(raw);
  mysql_close(raw);
}

Connection::Connection(DatabaseAddress address, Use use)
    : address_{std::move(address)},
      url_{Url::parse(address_)},
      use_{use},
      name_{fmt::format(
          "database {} at {}", url_.database,
          url_.socket.empty() ? fmt::format("{}:{}", url_.host, url_.port) : url_.socket)} {
  static const int kLibrary = mysql_library_init(0, nullptr, nullptr);
  raw_.reset(mysql_init(nullptr));
  ENSURE(kLibrary == 0 && raw_ != nullptr);
  log_in();
  is_open_ = true;
  socket_ = {fcntl(mysql_get_socket(raw_.get()), F_DUPFD_CLOEXEC, 0), "cannot keep a connection"};
  is_mariadb_ = mariadb_connection(raw_.get()) != 0;
  execute(fmt::format("{}; {}, {}", kSqlMode, kSettings,
                      is_mariadb_ ? kMariadbSettings : kMysqlSettings));
}

void Connection::log_in() {
  MYSQL* const raw = raw_.get();
  const unsigned on = 1;
  const my_bool yes = 1;
  const unsigned protocol = url_.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const auto patience = static_cast<unsigned>(kLongestSilence / 1s);
  mysql_options(raw, MYSQL_OPT_NONBLOCK, nullptr);
  mysql_options(raw, MYSQL_OPT_LOCAL_INFILE, &on);
  mysql_set_local_infile_handler(
      raw,
      [](void** state, const char* /*file*/, void* bytes) {
        *state = bytes;
        return 0;
      },
      [](void* state, char* room, unsigned size) {
        std::string_view& rest = *static_cast<std::string_view*>(state);
        const std::size_t taken = rest.copy(room, size);
        rest.remove_prefix(taken);
        return static_cast<int>(taken);
      },
      [](void* /*state*/) {}, [](void* /*state*/, char* /*text*/, unsigned /*size*/) { return 0; },
      upload_.get());
  mysql_options(raw, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(raw, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options(raw, MYSQL_OPT_SSL_ENFORCE, &yes);  // by itself, only if the server offers it
  if (!url_.authority_file.empty()) {
    mysql_options(raw, MYSQL_OPT_SSL_CA, url_.authority_file.c_str());
    mysql_options(raw, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
  }
  if (use_ == Use::binlog) mysql_options(raw, MYSQL_OPT_READ_TIMEOUT, &patience);

  MYSQL* connected = nullptr;
  await(mysql_real_connect_start(
            &connected, raw, url_.socket.empty() ? unless_empty(url_.host) : nullptr,
            unless_empty(url_.user), url_.password.c_str(), url_.database.c_str(), url_.port,
            unless_empty(url_.socket), CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS),
        [&](int ready) { return mysql_real_connect_cont(&connected, raw, ready); });
  if (connected == nullptr) throw error();
}

template <typename Resume>
void Connection::await(int wanted, Resume resume) {
  for (Instant heard = wanted != 0 ? now() : Instant{}; wanted != 0;) {
    const int socket = mysql_get_socket(raw_.get());
    if ((wanted & MYSQL_WAIT_WRITE) != 0 ? wait_readable_or_writable(socket, 1s)
                                         : wait_readable(socket, 1s)) {
      wanted = resume(wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
      heard = now();
      continue;
    }
    try {
      throw_if_stop_requested();
      if (now() - heard < kLongestSilence) continue;
      require_work();
      heard = now();
    } catch (...) {
      // The library's call has to come to an end before anything is freed.
      shutdown(socket, SHUT_RDWR);
      while (wanted != 0) wanted = resume(wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
      throw;
    }
  }
}

void Connection::require_work() {
  if (is_open_ && use_ != Use::probe &&
      !Connection{address_, Use::probe}
           .execute(fmt::format("SELECT 1 FROM information_schema.processlist "
                                "WHERE id = {} AND command <> 'Sleep'",
                                session()))
           .rows.empty())
    return;
  throw DatabaseError{fmt::format("cannot reach {}", name_), code::kConnectionLost, "",
                      fmt::format("no answer in {} seconds", kLongestSilence / 1s)};
}

Result Connection::execute(std::string_view script) {
  Result last;
  std::vector<std::vector<std::string>> rows;
  stream(
      script,
      [&](std::span<const Cell> cells) {
        std::vector<std::string>& row = rows.emplace_back();
        for (const Cell& cell : cells) row.emplace_back(cell.value());
      },
      [&](const Result& result) { last = {std::exchange(rows, {}), result.matched}; });
  return last;
}

void Connection::stream(std::string_view script, const TakeRow& take_row,
                        const TakeResult& take_result) {
  MYSQL* const raw = raw_.get();
  std::string escaped;
  if (script.find('\\') != std::string_view::npos)
    script = escaped = with_backslashes_doubled(script);
  int status = 0;
  await(mysql_real_query_start(&status, raw, script.data(), script.size()),
        [&](int ready) { return mysql_real_query_cont(&status, raw, ready); });
  while (status == 0) {
    const bool has_rows = mysql_field_count(raw) > 0;
    if (has_rows) read_rows(take_row);
    take_result({.matched = has_rows ? 0 : matched_rows(raw)});
    if (mysql_more_results(raw) == 0) return;
    await(mysql_next_result_start(&status, raw),
          [&](int ready) { return mysql_next_result_cont(&status, raw, ready); });
  }
  throw error();
}

std::uint64_t Connection::upload(std::string_view sql, std::string_view bytes) {
  *upload_ = bytes;
  try {
    const std::uint64_t count = execute(sql).matched;
    *upload_ = {};
    return mysql_warning_count(raw_.get()) == 0 ? count : 0;
  } catch (...) {
    *upload_ = {};
    throw;
  }
}

void Connection::read_rows(const TakeRow& take) {
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result{
      mysql_use_result(raw_.get()), mysql_free_result};
  if (!result) throw error();
  std::vector<Cell> cells(mysql_num_fields(result.get()));
  for (MYSQL_ROW row = nullptr;;) {
    await(mysql_fetch_row_start(&row, result.get()),
          [&](int ready) { return mysql_fetch_row_cont(&row, result.get(), ready); });
    if (row == nullptr) break;
    const unsigned long* const lengths = mysql_fetch_lengths(result.get());
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = row[i] != nullptr ? Cell{{row[i], lengths[i]}} : Cell::null();
    try {
      take(cells);
    } catch (const Stopped&) {
      hang_up();  // or freeing the result would read the rest of it
      throw;
    }
  }
  if (mysql_errno(raw_.get()) != 0) throw error();
}

void Connection::reset_sql_mode() { execute(kSqlMode); }

void Connection::request_binlog(const std::string& file, std::uint32_t offset, std::uint32_t reader,
                                bool follows) {
  const std::unique_ptr<MARIADB_RPL, decltype(&mariadb_rpl_close)> request{
      mariadb_rpl_init(raw_.get()), mariadb_rpl_close};
  ENSURE(request != nullptr);
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_FILENAME, file.c_str(), file.size());
  request->start_position = offset;
  request->server_id = reader;
  request->flags =
      (follows ? 0 : MARIADB_RPL_BINLOG_DUMP_NON_BLOCK) | (is_mariadb_ ? kSendAnnotations : 0);
  if (mariadb_rpl_open(request.get()) != 0) throw error();
}

std::string_view Connection::read_event() {
  const unsigned long size = mysql_net_read_packet(raw_.get());
  if (size == 0 || size == kFailedRead || mysql_errno(raw_.get()) != 0) throw error();
  const std::string_view packet{reinterpret_cast<const char*>(raw_->net.read_pos), size};
  return packet.front() == '\0' ? packet.substr(1) : std::string_view{};
}

void Connection::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

std::uint64_t Connection::session() const { return mysql_thread_id(raw_.get()); }

std::string Connection::identity() {
  return fmt::format(
      "{} {}",
      execute("SELECT hex(concat_ws(' ', @@server_id, @@hostname, @@port, @@datadir))").text(),
      database());
}

DatabaseError Connection::error() const {
  MYSQL* const raw = raw_.get();
  // A link that breaks under TLS counts as a fault of TLS, as a bad certificate does.
  const bool is_lost = mysql_errno(raw) == 0 || (mysql_errno(raw) == code::kTlsFailed &&
                                                 (is_open_ || url_.authority_file.empty()));
  return {is_open_ ? fmt::format("a request to {} has failed", name_)
                   : fmt::format("cannot connect to {}", address_.text()),
          is_lost ? code::kConnectionLost : mysql_errno(raw), mysql_sqlstate(raw),
          mysql_error(raw)};
}

}  // namespace trailspan::mysql
