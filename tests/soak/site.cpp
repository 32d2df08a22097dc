#include "tests/soak/site.h"

#include <fmt/core.h>

#include <mutex>
#include <stdexcept>

#include "tests/support/mysql.h"
#include "tests/support/postgres.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

template <typename Server>
class ServerSite final : public Site {
 public:
  template <typename Options>
  ServerSite(const Options& options, std::string user) : server_{options}, user_{std::move(user)} {}

  Database& database() override { return *database_; }
  std::string url() override { return database_->url_for(user_, link_.port()); }
  Proxy* link() override { return &link_; }

  void crash() override {
    server_.crash();
    server_.start();
  }
  void back_up() override {
    server_.crash();
    output_of({"cp", "-a", server_.data(), backup_});
    server_.start();
  }
  void restore() override {
    server_.crash();
    remove_all(server_.data());
    rename(backup_, server_.data());
    server_.start();
  }

 private:
  Server server_;
  std::string user_;
  decltype(server_.create_database()) database_ = server_.create_database();
  Path backup_ = server_.data().replace_filename("backup");
  Proxy link_{server_.port()};
};

class SqliteSite final : public Site {
 public:
  Database& database() override { return database_; }

  // Of an application, with half a transaction in the log.
  void crash() override {
    const Outcome outcome = shell(
        "PRAGMA cache_size = 1; BEGIN IMMEDIATE; UPDATE accounts SET cents = 0, note = note || "
        "zeroblob(99);\n.shell kill -9 $PPID");
    if (outcome.status != 128 + 9) throw std::runtime_error{"no crash: " + outcome.output};
  }
  void back_up() override { require(shell(fmt::format(".backup '{}'", backup_.string()))); }
  void restore() override { require(shell(fmt::format(".restore '{}'", backup_.string()))); }

 private:
  Outcome shell(const std::string& script) {
    return run({{"sqlite3", "-bail", "-cmd", ".timeout 60000", database_.path()}, script + "\n"});
  }
  static void require(const Outcome& outcome) {
    if (outcome.status != 0) throw std::runtime_error{outcome.output};
  }

  SqliteDatabase database_;
  Path backup_ = database_.path().replace_filename("backup.db");
};

}  // namespace

std::unique_ptr<Site> make_site(const std::string& engine) {
  static std::mutex one_at_a_time;  // servers are copies of one that is made on first use
  const std::scoped_lock lock{one_at_a_time};
  if (engine == "sqlite") return std::make_unique<SqliteSite>();
  if (engine == "postgres")
    return std::make_unique<ServerSite<PostgresServer>>(
        std::vector<std::string>{"shared_buffers = 32MB", "max_wal_size = 64MB",
                                 "min_wal_size = 32MB"},
        "admin");
  if (engine == "mariadb" || engine == "mysql")
    return std::make_unique<ServerSite<MysqlServer>>(engine, "root");
  throw std::runtime_error{"there is no engine " + engine};
}

}  // namespace trailspan::test
