#include "tests/support/mysql.h"

#include <fmt/format.h>
#include <mysql.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <regex>
#include <stdexcept>

#include "common/base/descriptor.h"

namespace trailspan::test {
namespace {

const char* mysql_folder() { return secure_getenv("TRAILSPAN_TEST_MYSQL"); }

// Without syncs a crash of the server still loses nothing; only one of the machine would.
std::vector<std::string> server_command(const std::string& flavour, const Path& data) {
  const bool is_mysql = flavour == "mysql";
  std::vector<std::string> command{
      is_mysql ? Path{mysql_folder()} / "mysqld" : Path{"/usr/sbin/mariadbd"},
      "--no-defaults",
      "--datadir=" + data.string(),
      "--innodb-flush-method=nosync",
      "--innodb-doublewrite=OFF",
      is_mysql ? "--innodb-redo-log-capacity=32M" : "--innodb-log-file-size=32M",
      is_mysql ? "--mysqlx=OFF" : "--debug-no-sync"};
  if (geteuid() == 0) command.emplace_back("--user=root");
  return command;
}

// Copying a server's files is much quicker than making them, so they stay with the build.
Path empty_data(const std::string& flavour) {
  const Path server = server_command(flavour, {}).front();
  Path kept = program(fmt::format("../tests/empty-{}-{}", flavour, file_size(server)));
  if (exists(kept)) return kept;
  const Path data = Path{kept} += std::to_string(-getpid());
  std::vector<std::string> command = server_command(flavour, data);
  if (flavour == "mysql") {
    command.emplace_back("--initialize-insecure");
  } else {
    command.front() = "mariadb-install-db";
    command.insert(command.end(), {"--auth-root-authentication-method=normal", "--skip-test-db"});
  }
  output_of(command);
  std::filesystem::remove(data / "auto.cnf");  // so that each copy draws its own UUID
  std::error_code another_test_was_first;
  rename(data, kept, another_test_was_first);
  remove_all(data);
  return kept;
}

// Texts are left alone, and they may be too long for a regular expression.
std::string in_own_spelling(const std::string& script) {
  static const std::vector<std::pair<std::regex, const char*>> kRewrites{
      {std::regex{R"((WITH RECURSIVE n \(i\) AS \([^)]*\))\s*(INSERT INTO \w+))"}, "$2 $1"},
      {std::regex{R"(CAST\(random\(\) AS TEXT\))"}, "CAST(rand() AS CHAR(30))"},
      {std::regex{R"(AS DOUBLE PRECISION)"}, "AS DOUBLE"},
      {std::regex{R"(\bTEXT\b)", std::regex::icase}, "LONGTEXT"},
      {std::regex{R"(\bTIMESTAMP\b)"}, "DATETIME(6)"},
      {std::regex{R"(DROP INDEX (\w+))"},
       "SELECT concat('$& ON ', max(table_name)) INTO @statement FROM "
       "information_schema.statistics WHERE table_schema = database() AND index_name = '$1'; "
       "PREPARE found FROM @statement; EXECUTE found"},
      {std::regex{R"(^ANALYZE )"}, "ANALYZE TABLE "},
      {std::regex{R"((\w+) (INTEGER) REFERENCES (\w+)( \(id\))?)"},
       "$1 $2, FOREIGN KEY ($1) REFERENCES $3 (id)"},
      {std::regex{R"(ON CONFLICT DO NOTHING)"}, "ON DUPLICATE KEY UPDATE id = id"},
      {std::regex{R"(ON CONFLICT \([^)]*\) DO UPDATE SET)"}, "ON DUPLICATE KEY UPDATE"},
      {std::regex{R"(excluded\.(\w+))"}, "VALUES($1)"},
      {std::regex{R"(NOT IN \((SELECT id FROM \w+)\))"}, "NOT IN (SELECT * FROM ($1) AS ids)"}};
  std::string result;
  for (std::size_t start = 0, quotes = 0; start < script.size(); ++quotes) {
    const std::size_t end = std::min(script.size() - 1, script.find('\'', start)) + 1;
    std::string part = script.substr(start, end - start);
    for (const auto& [pattern, spelling] : kRewrites) {
      if (quotes % 2 == 0) part = std::regex_replace(part, pattern, spelling);
    }
    result += part;
    start = end;
  }
  return result;
}

std::string standard_text(std::string text, const MYSQL_FIELD& field) {
  if (field.type != MYSQL_TYPE_DATETIME || field.decimals == 0) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

std::vector<std::string> mysql_flavours() {
  if (mysql_folder() != nullptr) return {"mariadb", "mysql"};
  static const bool kHasSaid =
      std::fputs("Skipping MySQL, since TRAILSPAN_TEST_MYSQL is not set.\n", stderr) >= 0;
  std::ignore = kHasSaid;
  return {"mariadb"};
}

std::string MysqlDatabase::url_for(const std::string& user, std::uint16_t port) const {
  return fmt::format("mysql://{}@127.0.0.1:{}/{}", user, port != 0 ? port : port_, name_);
}

void MysqlDatabase::log_in() {
  connection_ = {mysql_init(nullptr), mysql_close};
  mysql_options(connection_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (mysql_real_connect(connection_.get(), "127.0.0.1", "root", "", name_.c_str(), port_, nullptr,
                         CLIENT_MULTI_STATEMENTS) == nullptr)
    throw std::runtime_error{mysql_error(std::exchange(connection_, nullptr).get())};
  run("SET time_zone = '+00:00' /*M! , max_recursive_iterations = 10000000 */ "
      "/*!80000 , cte_max_recursion_depth = 10000000 */");
  if (manner_ == Manner::standard) {
    run("SET sql_mode = "
        "'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES'"
        "; "
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }
}

Rows MysqlDatabase::query(const std::string& sql) {
  // An idle session is readable only if the server has gone.
  if (!connection_ || mysql_get_socket(connection_.get()) < 0 ||
      wait_readable(mysql_get_socket(connection_.get()), 0s))
    log_in();
  return run(manner_ == Manner::standard ? in_own_spelling(sql) : sql);
}

Rows MysqlDatabase::run(const std::string& sql) {
  MYSQL* const raw = connection_.get();
  Rows rows;
  int status = mysql_real_query(raw, sql.data(), sql.size()) == 0 ? 0 : 1;
  for (; status == 0; status = mysql_next_result(raw)) {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result{mysql_store_result(raw),
                                                                          mysql_free_result};
    if (!result && mysql_errno(raw) != 0) break;
    rows.clear();
    for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get())) != nullptr;) {
      std::string& text = rows.emplace_back();
      for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i) {
        if (i > 0) text += '|';
        const std::string value = row[i] != nullptr
                                      ? std::string{row[i], mysql_fetch_lengths(result.get())[i]}
                                      : "<null>";
        text += manner_ == Manner::standard
                    ? standard_text(value, *mysql_fetch_field_direct(result.get(), i))
                    : value;
      }
    }
  }
  if (status < 0) return rows;
  throw std::runtime_error{fmt::format("{} in: {}", mysql_error(raw), sql.substr(0, 300))};
}

std::unique_ptr<Database> MysqlDatabase::connect() const {
  return std::make_unique<MysqlDatabase>(port_, name_, manner_);
}

Rows MysqlDatabase::rows(const std::string& table) {
  Rows all = query("SELECT * FROM " + table);
  std::ranges::sort(all);
  return all;
}

MysqlServer::MysqlServer(std::string flavour, std::vector<std::string> settings)
    : flavour_{std::move(flavour)}, settings_{std::move(settings)} {
  output_of({"cp", "-a", empty_data(flavour_), data()});
  start();
  admin_.execute(
      "SET sql_log_bin = 0; CREATE USER admin@'127.0.0.1' IDENTIFIED BY 'admin'; "
      "GRANT ALL ON *.* TO admin@'127.0.0.1'; SET sql_log_bin = 1");
}

void MysqlServer::start() {
  std::vector<std::string> command = server_command(flavour_, data());
  command.insert(
      command.end(),
      {fmt::format("--port={}", port_), fmt::format("--server-id={}", port_),
       "--bind-address=127.0.0.1", "--socket=" + (folder_.path() / "socket").string(),
       "--log-bin=binlog", "--binlog-format=ROW", "--sync-binlog=0", "--max-allowed-packet=64M",
       "--performance-schema=OFF", "--character-set-server=utf8mb4"});
  command.insert(command.end(), settings_.begin(), settings_.end());
  process_.emplace(Launch{command});
  wait_until("the server is up", [&] {
    if (!process_->is_running()) throw std::runtime_error{process_->output()};
    return process_->output().find(fmt::format("port: {} ", port_)) != std::string::npos;
  });
}

std::shared_ptr<MysqlDatabase> MysqlServer::create_database(MysqlDatabase::Manner manner) {
  std::string name = "app";
  while (!databases_.insert(name).second) name += "x";
  admin_.execute("CREATE DATABASE " + name);
  return {std::make_unique<MysqlDatabase>(port_, name, manner).release(),
          [this, name](MysqlDatabase* created) {
            std::unique_ptr<MysqlDatabase>{created}.reset();
            drop_database(name);
          }};
}

void MysqlServer::drop_database(const std::string& name) {
  databases_.erase(name);
  try {
    if (process_) admin_.execute("DROP DATABASE IF EXISTS " + name);
    if (process_ && databases_.empty()) admin_.execute("DROP DATABASE IF EXISTS trailspan");
  } catch (const std::exception& failure) {
    fmt::print(stderr, "cannot drop a test's database: {}\n", failure.what());
  }
}

MysqlServer& shared_source_server(const std::string& flavour) {
  static std::map<std::string, MysqlServer> servers;
  return servers.try_emplace(flavour, flavour).first->second;
}

MysqlServer& shared_target_server(const std::string& flavour) {
  static std::map<std::string, MysqlServer> servers;
  return servers.try_emplace(flavour, flavour).first->second;
}

}  // namespace trailspan::test
