#include "tests/support/postgres.h"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "common/base/descriptor.h"

namespace trailspan::test {
namespace {

// The same text for the same value, whatever a test has set for the database.
constexpr const char* kReadingSettings =
    "?options=-cDateStyle%3DISO,YMD%20-cIntervalStyle%3Dpostgres%20-cTimeZone%3DUTC%20"
    "-cextra_float_digits%3D3%20-cbytea_output%3Dhex&client_encoding=UTF8";

// PostgreSQL refuses to run as root.
std::vector<std::string> as_server_user(std::vector<std::string> command) {
  if (geteuid() == 0) {
    command.insert(command.begin(), {"setpriv", "--reuid=postgres", "--regid=postgres",
                                     "--clear-groups", "--pdeathsig=QUIT"});
  }
  return command;
}

void give_to_server_user(const Path& folder) {
  if (geteuid() == 0) output_of({"chown", "postgres", folder});
}

// Copying a cluster is much quicker than making one. The copies share a system identifier.
Path empty_cluster(const Path& programs) {
  static const TemporaryFolder kFolder;
  Path data = kFolder.path() / std::to_string(hash_value(programs));
  if (exists(data)) return data;
  give_to_server_user(kFolder.path());
  output_of(as_server_user({programs / "initdb", "-D", data, "-U", "admin", "-A", "trust", "-E",
                            "UTF8", "--locale=C.UTF-8", "--no-sync"}));
  return data;
}

}  // namespace

Path postgres_program(const std::string& name) {
  const char* const folder = secure_getenv("TRAILSPAN_TEST_POSTGRES");
  return Path{folder != nullptr ? folder : "/usr/lib/postgresql/15/bin"} / name;
}

std::string PostgresDatabase::url_for(const std::string& user, std::uint16_t port) const {
  return fmt::format("postgresql://{}@127.0.0.1:{}/{}", user, port != 0 ? port : port_, name_);
}

Rows PostgresDatabase::query(const std::string& sql) {
  // An idle session is readable only if the server has said goodbye.
  if (!connection_ || PQstatus(connection_.get()) != CONNECTION_OK ||
      wait_readable(PQsocket(connection_.get()), 0s)) {
    connection_ = {PQconnectdb((url() + kReadingSettings).c_str()), PQfinish};
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }
  const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(connection_.get(), sql.c_str()),
                                                             PQclear};
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
    throw std::runtime_error{fmt::format("{}in: {:.300}", PQerrorMessage(connection_.get()), sql)};
  }
  Rows rows;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    std::string& text = rows.emplace_back();
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      if (column > 0) text += '|';
      text += PQgetisnull(result.get(), row, column) != 0 ? "<null>"
                                                          : PQgetvalue(result.get(), row, column);
    }
  }
  return rows;
}

std::unique_ptr<Database> PostgresDatabase::connect() const {
  return std::make_unique<PostgresDatabase>(port_, name_);
}

Rows PostgresDatabase::rows(const std::string& table) {
  Rows all = query("SELECT * FROM " + table);
  std::ranges::sort(all);
  return all;
}

PostgresServer::PostgresServer(const std::vector<std::string>& settings, Path programs)
    : programs_{std::move(programs)} {
  give_to_server_user(folder_.path());
  output_of({"cp", "-a", empty_cluster(programs_), data()});
  write_text(data() / "pg_hba.conf",
             "host all guarded 127.0.0.1/32 scram-sha-256\n"
             "host all,replication all 127.0.0.1/32 trust\n");
  // Without fsync a crash of the server still loses nothing; only one of the machine would.
  write_text(data() / "postgresql.conf", fmt::format(R"(
    port = {}
    listen_addresses = '127.0.0.1'
    unix_socket_directories = ''
    wal_level = logical
    max_replication_slots = 50
    max_wal_senders = 50
    max_prepared_transactions = 5
    fsync = off
    logging_collector = on
    log_filename = 'log'
    {}
  )",
                                                     port_, fmt::join(settings, "\n")));
  start();
}

PostgresServer::~PostgresServer() {
  if (!process_) return;
  process_->signal(SIGQUIT);
  while (process_->is_running()) wait_readable(-1, 5ms);
}

std::unique_ptr<PostgresDatabase> PostgresServer::create_database(const std::string& options) {
  const std::string name = fmt::format("db{}", ++databases_);
  admin_.execute(fmt::format("CREATE DATABASE {} {}", name, options));
  return std::make_unique<PostgresDatabase>(port_, name);
}

void PostgresServer::drop_database(const std::string& name) {
  wait_until("the slots are free", [&] {
    return admin_
        .query(fmt::format("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots "
                           "WHERE database = '{}' AND active",
                           name))
        .empty();
  });
  admin_.execute(fmt::format("DROP DATABASE {} WITH (FORCE)", name));
}

void PostgresServer::start() {
  process_.emplace(Launch{as_server_user({programs_ / "postgres", "-D", data()})});
  wait_until("PostgreSQL is up", [&] {
    if (!process_->is_running()) throw std::runtime_error{process_->output() + log()};
    return PQping(admin_.url().c_str()) == PQPING_OK;
  });
}

void PostgresServer::stop() { end_with(SIGINT); }

void PostgresServer::crash() { end_with(SIGQUIT); }

void PostgresServer::back_up() { output_of({"cp", "-a", data(), folder_.path() / "backup"}); }

void PostgresServer::restore() {
  std::filesystem::remove_all(data());
  std::filesystem::rename(folder_.path() / "backup", data());
}

void PostgresServer::end_with(int signal) {
  process_.value().signal(signal);
  process_.value().finish(30s);
  process_.reset();
}

PostgresServer& shared_source_server() {
  static PostgresServer server;
  return server;
}

PostgresServer& shared_target_server() {
  static PostgresServer server;
  return server;
}

}  // namespace trailspan::test
