// A session in which values read the same everywhere, nothing is coerced, and names and texts are
// quoted as in standard SQL.
//
// A statement may rightly take hours, so there is no fixed timeout. Instead, after a silence we ask
// the server over a new connection whether it is still working for us. Every wait also gives way
// to a request to stop.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/descriptor.h"
#include "common/model/row.h"
#include "engines/mysql/errors.h"
#include "engines/mysql/url.h"

struct st_mysql;

namespace trailspan::mysql {

// The two differ in their types and collations, so neither runs the other's DDL.
inline constexpr std::string_view kMariadb = "mariadb";
inline constexpr std::string_view kMysql = "mysql";

std::string quote_table(const TableName& table);
std::string quote_bytes(std::string_view bytes);

struct Result {
  std::vector<std::vector<std::string>> rows{};  // NULL reads as empty
  std::uint64_t matched = 0;                     // by a write; of an upsert, those that were there

  [[nodiscard]] const std::string& text() const { return rows.at(0).at(0); }
  [[nodiscard]] std::uint64_t number() const { return parse_number(text()).value_or(0); }
};

class Connection {
 public:
  using TakeResult = std::function<void(Result)>;
  using TakeRow = std::function<void(std::span<const Cell>)>;
  enum class Use : std::uint8_t { sql, probe, binlog };

  explicit Connection(DatabaseAddress address, Use use = Use::sql);

  // Runs a script up to its first failure, which throws DatabaseError. Returns the last result.
  Result execute(std::string_view script);
  // The same, but each statement's rows and then its result are passed on as they come.
  void stream(std::string_view script, const TakeRow& take_row, const TakeResult& take_result);
  // Runs LOAD DATA LOCAL with these bytes as its file. That makes a warning of each bad row, so the
  // result is the number of rows only if there was none, and else 0.
  std::uint64_t upload(std::string_view sql, std::string_view bytes);
  // Back to the settings of a new session.
  void reset_sql_mode();

  // Turns the session into a stream of the binlog, which only read_event() and hang_up() may use.
  // Unless it follows, the stream ends where the log now does.
  void request_binlog(const std::string& file, std::uint32_t offset, std::uint32_t reader,
                      bool follows);
  // Waits for it. It lasts until the next call, and is empty at the end.
  std::string_view read_event();
  // Any thread may call it, to end a wait.
  void hang_up() const;

  [[nodiscard]] const DatabaseAddress& address() const { return address_; }
  [[nodiscard]] const std::string& database() const { return url_.database; }
  // "database shop at 127.0.0.1:3306"
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_mariadb() const { return is_mariadb_; }
  [[nodiscard]] std::string engine() const { return std::string{is_mariadb_ ? kMariadb : kMysql}; }
  [[nodiscard]] std::uint64_t session() const;
  // The same for every login to this database, and for no other.
  std::string identity();

 private:
  struct Close {
    void operator()(st_mysql* raw) const noexcept;
  };

  void log_in();
  template <typename Resume>
  void await(int wanted, Resume resume);
  void require_work();
  void read_rows(const TakeRow& take);
  [[nodiscard]] DatabaseError error() const;

  DatabaseAddress address_;
  Url url_;
  Use use_;
  std::string name_;
  std::unique_ptr<st_mysql, Close> raw_;
  // All that a server gets, whatever file it asks for. It does not move with the object.
  std::unique_ptr<std::string_view> upload_ = std::make_unique<std::string_view>();
  Descriptor socket_;  // our own, since the library closes its one on any failure
  bool is_open_ = false;
  bool is_mariadb_ = false;
};

}  // namespace trailspan::mysql
