// Seeded transactions that any engine can run.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "tests/support/database.h"

namespace trailspan::test {

// Values are few, so that statements keep meeting each other's rows.
class RandomWorkload {
 public:
  explicit RandomWorkload(unsigned seed) : random_{seed} {}

  static constexpr const char* kTables =
      "CREATE TABLE keyed (id INTEGER PRIMARY KEY, seat INTEGER UNIQUE, doc TEXT, n INTEGER, "
      "  twice INTEGER GENERATED ALWAYS AS (n * 2) STORED);"
      "CREATE TABLE pairs (a INTEGER, b INTEGER, doc TEXT, PRIMARY KEY (a, b));"
      "CREATE TABLE keyless (a INTEGER, doc TEXT)";

  void play(Database& database, int transactions) {
    for (; transactions > 0; --transactions) {
      std::string script = "BEGIN;";
      for (unsigned left = 1 + roll(6); left > 0; --left) script += statement() + ";";
      database.execute(script + "COMMIT");
    }
  }

 private:
  unsigned roll(unsigned faces) { return static_cast<unsigned>(random_() % faces); }
  std::string number(unsigned faces) { return roll(5) == 0 ? "NULL" : std::to_string(roll(faces)); }

  // A long one is left out of an update that does not change it.
  std::string doc() {
    if (roll(4) > 0) return std::array{"NULL", "''", "'short'"}.at(roll(3));
    std::string text(10'000, ' ');
    std::ranges::generate(text, [&] { return static_cast<char>('a' + roll(26)); });
    return "'" + text + "'";
  }

  std::string statement() {
    constexpr auto kForms = std::to_array<std::string_view>({
        "INSERT INTO keyed (id, seat, doc, n) VALUES ({0}, {1}, {3}, {2}) ON CONFLICT DO NOTHING",
        "INSERT INTO keyed (id, doc) VALUES ({0}, {3}), ({1}, NULL) ON CONFLICT DO NOTHING",
        "UPDATE keyed SET n = {2} WHERE id >= {0}",
        "UPDATE keyed SET doc = {3}, n = n + 1 WHERE id = {0}",
        "UPDATE keyed SET id = {1} WHERE id = {0} AND {1} NOT IN (SELECT id FROM keyed)",
        "UPDATE keyed SET seat = NULL WHERE seat = {1}; UPDATE keyed SET seat = {1} WHERE id = {0}",
        "DELETE FROM keyed WHERE id = {0} OR seat = {1}",
        "INSERT INTO pairs VALUES ({0} % 3, {1} % 3, {3}) ON CONFLICT (a, b) DO UPDATE SET doc = "
        "{3}",
        "DELETE FROM pairs WHERE a = {0}",
        "INSERT INTO keyless VALUES ({2}, {3}), ({2}, {3})",
        "UPDATE keyless SET a = {2} WHERE a = {0} % 3 OR a IS NULL",
        "UPDATE keyless SET doc = {3} WHERE a = {0}",
        "DELETE FROM keyless WHERE a = {0} % 4",
    });
    const std::string_view form = kForms.at(roll(kForms.size()));
    const std::array values{std::to_string(roll(10)), std::to_string(roll(10)), number(3), doc()};
    return fmt::format(fmt::runtime(form), values[0], values[1], values[2], values[3]);
  }

  std::mt19937 random_;
};

}  // namespace trailspan::test
