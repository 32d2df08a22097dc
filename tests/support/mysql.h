// Real MariaDB and MySQL servers on loopback. MariaDB is Debian's; TRAILSPAN_TEST_MYSQL names the
// folder of MySQL's mysqld.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/support/database.h"
#include "tests/support/system.h"

struct st_mysql;

namespace trailspan::test {

// "mariadb", and "mysql" if it is at hand. Says once if it is not.
std::vector<std::string> mysql_flavours();

// Connects again by itself after a restart of the server.
class MysqlDatabase final : public Database {
 public:
  // `standard` is for tests that all engines share. It rewrites the few things that they spell
  // otherwise, and prints times as the others do.
  enum class Manner : std::uint8_t { native, standard };

  MysqlDatabase(std::uint16_t port, std::string name, Manner manner = Manner::native)
      : port_{port}, name_{std::move(name)}, manner_{manner} {}

  [[nodiscard]] std::string url() const override { return url_for("root"); }
  [[nodiscard]] std::string url_for(const std::string& user, std::uint16_t port = 0) const;
  [[nodiscard]] std::string schema() const override { return name_; }
  Rows query(const std::string& sql) override;
  [[nodiscard]] std::unique_ptr<Database> connect() const override;
  Rows rows(const std::string& table) override;
  void disconnect() { connection_.reset(); }

 private:
  void log_in();
  Rows run(const std::string& sql);

  std::uint16_t port_;
  std::string name_;
  Manner manner_;
  std::shared_ptr<st_mysql> connection_;
};

// The users `root` and `admin` may do anything. The password of the second is its name.
class MysqlServer {
 public:
  // Each setting is an option of the server's command line.
  explicit MysqlServer(std::string flavour, std::vector<std::string> settings = {});
  MysqlServer(const MysqlServer&) = delete;
  MysqlServer& operator=(const MysqlServer&) = delete;

  // Dropped when the last pointer to it goes. The first on any server have the same name.
  std::shared_ptr<MysqlDatabase> create_database(
      MysqlDatabase::Manner manner = MysqlDatabase::Manner::native);
  MysqlDatabase& admin() { return admin_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] Path data() const { return folder_.path() / "data"; }

  void start();
  void crash() {
    process_.reset();
    admin_.disconnect();
  }

 private:
  void drop_database(const std::string& name);

  std::string flavour_;
  std::vector<std::string> settings_;
  TemporaryFolder folder_;
  std::uint16_t port_ = free_port();
  std::optional<Subprocess> process_;
  MysqlDatabase admin_{port_, "mysql"};
  std::set<std::string> databases_;
};

// Started on first use, and shared by the tests that leave servers as they find them.
MysqlServer& shared_source_server(const std::string& flavour);
MysqlServer& shared_target_server(const std::string& flavour);

}  // namespace trailspan::test
