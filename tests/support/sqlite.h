// A SQLite file, used as an application would use it.
#pragma once

#include "tests/support/database.h"
#include "tests/support/system.h"

struct sqlite3;

namespace trailspan::test {

class SqliteDatabase final : public Database {
 public:
  // A new file. `set_up` runs before anything is in it.
  explicit SqliteDatabase(const std::string& set_up = "PRAGMA journal_mode = WAL");

  [[nodiscard]] std::string url() const override { return "sqlite:" + path().string(); }
  [[nodiscard]] std::string schema() const override { return "main"; }
  [[nodiscard]] Path path() const { return folder_->path() / "app.db"; }
  Rows query(const std::string& sql) override;
  [[nodiscard]] std::unique_ptr<Database> connect() const override;
  Rows rows(const std::string& table) override;

  // It connects again when it is next used.
  void disconnect() { connection_.reset(); }
  sqlite3* raw();

 private:
  std::shared_ptr<TemporaryFolder> folder_ = std::make_shared<TemporaryFolder>();
  std::shared_ptr<sqlite3> connection_;
};

}  // namespace trailspan::test
