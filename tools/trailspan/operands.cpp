#include "tools/trailspan/operands.h"

#include <fmt/core.h>

#include <iostream>

#include "common/base/terminal.h"
#include "common/params/cursor.h"
#include "engines/registry.h"

namespace trailspan::tool {
namespace {

mapping::TablePattern read_pattern(const std::string& typed, std::string_view usual_schema) {
  try {
    params::Cursor in{
        mapping::parse_table_pattern(typed) ? typed : fmt::format("{}.{}", usual_schema, typed)};
    mapping::TablePattern pattern = in.table_pattern();
    if (!in.next_statement()) return pattern;
    throw Error{
        {.failed = "this is more than one name",
         .remedy =
             "Give --tables for each, and put a name with unusual characters in double quotes."}};
  } catch (Error& error) {
    error.add_context(fmt::format("--tables {}", typed));
    throw;
  }
}

}  // namespace

Database Database::read(const Arguments& arguments, std::size_t operand) {
  DatabaseAddress address{values_of(arguments, "").at(operand)};
  if (address.url.find(':') == std::string::npos || address.url != printable(address.url)) {
    throw Error{{.failed = fmt::format("'{}' does not name a database", address.text()),
                 .remedy = "Write postgresql://user@host:port/db, mysql://user@host:port/db, "
                           "sqlite:PATH or kafka://host:port."}};
  }
  const Engine& engine = engine_for(address);
  if (engine.create_file != nullptr) {
    const Path path = std::filesystem::current_path() / address.after_scheme();
    return {{address.scheme() + ":" + path.lexically_normal().string()}, &engine};
  }
  address = address.with_password_apart();
  if (arguments.contains("password"))
    address.password =
        read_secret(fmt::format("Password for {}: ", address.text()), std::cin, std::cerr);
  return {std::move(address), &engine};
}

bool Database::is_missing_file() const {
  return engine->create_file != nullptr && !std::filesystem::exists(address.after_scheme());
}

Operands::Operands(const Arguments& arguments)
    : source{Database::read(arguments, 0)}, target{Database::read(arguments, 1)} {
  for (const std::string& typed : values_of(arguments, "tables"))
    tables.push_back(read_pattern(typed, source.schema()));
  if (tables.empty()) tables.push_back(mapping::TablePattern::everything());
}

mapping::TablePattern Operands::target_pattern() const {
  const std::string schema = target.schema();
  if (schema.empty() || (is_one_engine() && source.schema() == schema)) return {{"*"}, {"*"}};
  const bool is_plain =
      schema.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return {{schema, !is_plain}, {"*"}};
}

void say(std::string_view line) { std::cout << printable(line) << '\n' << std::flush; }

}  // namespace trailspan::tool
