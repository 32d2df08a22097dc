// The databases and tables that a command line names.
#pragma once

#include <vector>

#include "common/base/command_line.h"
#include "engines/api/engine.h"

namespace trailspan::tool {

struct Database {
  // A file's path is made absolute, and a password is kept apart from the URL.
  static Database read(const Arguments& arguments, std::size_t operand);

  [[nodiscard]] bool is_missing_file() const;
  [[nodiscard]] std::string schema() const { return engine->default_schema(address); }

  DatabaseAddress address;
  const Engine* engine;
};

struct Operands {
  explicit Operands(const Arguments& arguments);

  [[nodiscard]] bool is_one_engine() const { return source.engine == target.engine; }
  // Where a source table goes: within one engine to its own schema, and else to the usual one.
  [[nodiscard]] mapping::TablePattern target_pattern() const;

  Database source;
  Database target;
  std::vector<mapping::TablePattern> tables;
};

void say(std::string_view line);

}  // namespace trailspan::tool
