#include "engines/mysql/notes.h"

#include <fmt/format.h>

namespace trailspan::mysql {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "a row of trailspan.notes";

}  // namespace

std::string Note::sql() const {
  std::string bytes;
  ByteWriter{bytes}.fixed(kFormat).fixed(kind).varint(number).blob(tag);
  return fmt::format(
      "INSERT INTO trailspan.notes VALUES ({0}, x'{1}'); DELETE FROM trailspan.notes WHERE id = "
      "{0}",
      random_number(), to_hex(bytes));
}

Note Note::decode(std::string_view bytes) {
  ByteReader in{bytes, kSubject};
  require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
  return {in.fixed<Kind>(), in.varint(), in.text()};
}

bool has_own_table(Connection& connection, const std::string& name) {
  return !connection
              .execute(
                  "SELECT 1 FROM information_schema.tables WHERE table_schema = 'trailspan' "
                  "AND table_name = " +
                  quote_text(name))
              .rows.empty();
}

void create_own_table(Connection& connection, const std::string& name, std::string_view body) {
  if (has_own_table(connection, name)) return;
  connection.execute(fmt::format(
      "CREATE DATABASE IF NOT EXISTS trailspan; CREATE TABLE IF NOT EXISTS trailspan.{} {}", name,
      body));
}

void emit_marker(Connection& connection, Marker marker) {
  connection.execute(
      fmt::format("BEGIN; {}; COMMIT", Note{.number = static_cast<std::uint64_t>(marker)}.sql()));
}

}  // namespace trailspan::mysql
