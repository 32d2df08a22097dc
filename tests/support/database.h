// What the contract suite needs of an engine: a fresh database, and a plain client for it that
// shares no code with the product.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace trailspan::test {

// Each row is its values joined by |, with NULL as <null>.
using Rows = std::vector<std::string>;

class Database {
 public:
  virtual ~Database() = default;

  [[nodiscard]] virtual std::string url() const = 0;
  // Where unqualified tables go.
  [[nodiscard]] virtual std::string schema() const = 0;
  // Runs a script in this object's own session. Only its last statement may return rows.
  virtual Rows query(const std::string& sql) = 0;
  // Another session with the same database.
  [[nodiscard]] virtual std::unique_ptr<Database> connect() const = 0;
  // Every row of a table, sorted.
  virtual Rows rows(const std::string& table) = 0;

  void execute(const std::string& sql) { query(sql); }
  std::string value(const std::string& sql) { return query(sql).at(0); }
};

}  // namespace trailspan::test
