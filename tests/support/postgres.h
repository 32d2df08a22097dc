// Real PostgreSQL servers on loopback. TRAILSPAN_TEST_POSTGRES names the folder of other binaries
// than Debian's version 15.
#pragma once

#include <optional>

#include "tests/support/database.h"
#include "tests/support/system.h"

struct pg_conn;

namespace trailspan::test {

Path postgres_program(const std::string& name);

// Connects again by itself after a restart of the server.
class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(std::uint16_t port, std::string name) : port_{port}, name_{std::move(name)} {}

  [[nodiscard]] std::string url() const override { return url_for("admin", port_); }
  [[nodiscard]] std::string url_for(const std::string& user, std::uint16_t port = 0) const;
  [[nodiscard]] std::string schema() const override { return "public"; }
  [[nodiscard]] const std::string& name() const { return name_; }
  Rows query(const std::string& sql) override;
  [[nodiscard]] std::unique_ptr<Database> connect() const override;
  Rows rows(const std::string& table) override;
  void disconnect() { connection_.reset(); }

 private:
  std::uint16_t port_;
  std::string name_;
  std::shared_ptr<pg_conn> connection_;
};

// The superuser `admin` is trusted; so is any other user whose name does not start with `guarded`.
class PostgresServer {
 public:
  // Each setting is a line of postgresql.conf.
  explicit PostgresServer(const std::vector<std::string>& settings = {},
                          Path programs = postgres_program(""));
  ~PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;

  std::unique_ptr<PostgresDatabase> create_database(const std::string& options = "");
  // Drops a database that create_database() made, and its slots.
  void drop_database(const std::string& name);
  PostgresDatabase& admin() { return admin_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] Path data() const { return folder_.path() / "data"; }
  [[nodiscard]] std::string log() const { return read_text(folder_.path() / "data" / "log/log"); }

  void start();
  // As pg_ctl's "fast", which waits for replication clients to confirm.
  void stop();
  // As pg_ctl's "immediate".
  void crash();
  // Both while it is stopped.
  void back_up();
  void restore();

 private:
  void end_with(int signal);

  Path programs_;
  TemporaryFolder folder_;
  std::uint16_t port_ = free_port();
  std::optional<Subprocess> process_;
  PostgresDatabase admin_{port_, "postgres"};
  int databases_ = 0;
};

// Started on first use, and shared by the tests that leave servers running.
PostgresServer& shared_source_server();
PostgresServer& shared_target_server();

}  // namespace trailspan::test
