// Seeded transactions that mix DDL with writes, in SQL that any engine can run.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/support/database.h"

namespace trailspan::test {

// Names are few, so that they keep being used again for other tables and columns.
class RandomMigrations {
 public:
  RandomMigrations(Database& database, unsigned seed);

  // Runs one transaction.
  void play();
  [[nodiscard]] const std::string& history() const { return history_; }

 private:
  struct Column {
    std::string name;
    bool is_text = false;
    std::string index{};  // if it has one
  };
  struct Table {
    std::string name;
    bool has_key = false;
    std::vector<Column> columns{};  // beside id
  };

  std::size_t roll(std::size_t faces) { return random_() % faces; }
  // Empty if it has picked one that is in use.
  std::string free_name(char prefix, const auto& used);
  std::string value(const Column& column);
  std::string statement();
  std::string create();
  std::string write(const Table& table);
  std::string alter(Table& table);
  std::string alter(Table& table, Column& column);
  static std::string definition(const Table& table, const std::string& name);
  static std::string rebuild(Table& table);

  Database& database_;
  bool is_postgres_;
  std::mt19937 random_;
  std::vector<Table> tables_;
  int counter_ = 0;
  std::string history_;
};

}  // namespace trailspan::test
