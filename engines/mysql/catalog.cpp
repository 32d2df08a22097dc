#include "engines/mysql/catalog.h"

#include <fmt/format.h>

#include "engines/mysql/definition.h"

namespace trailspan::mysql {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "the stored definitions of a MySQL source";
constexpr std::string_view kSuffix = ".tables";

std::string file_name(const CaptureName& capture, CatalogId id) {
  return fmt::format("{}.{:016x}{}", capture.text, static_cast<std::uint64_t>(id), kSuffix);
}

}  // namespace

Catalog Catalog::read(Connection& connection, const mapping::Rules& tables) {
  const std::string& database = connection.database();
  Catalog catalog{read_collation(connection, database)};
  for (const auto& row : connection.execute("SHOW FULL TABLES").rows) {
    const TableName name{database, row[0]};
    if (!tables.selects(name)) continue;
    const bool is_table = row[1] == "BASE TABLE" || row[1] == "SYSTEM VERSIONED";
    if (auto body = is_table ? read_table_body(connection, name) : "")
      catalog.tables[name.name] = std::move(*body);
  }
  return catalog;
}

std::string Catalog::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.fixed(kFormat).blob(collation);
  for (const auto& [name, body] : tables) out.blob(name).blob(body);
  return bytes;
}

CatalogId Catalog::save(const CaptureName& capture) const {
  const std::string bytes = encode();
  const CatalogId id{checksum(bytes)};
  std::filesystem::create_directories(capture.folder);
  write_whole(capture.folder / file_name(capture, id), bytes);
  return id;
}

Catalog Catalog::load(const CaptureName& capture, CatalogId id) {
  const Path path = capture.folder / file_name(capture, id);
  const std::optional<std::string> bytes = read_file(path, SIZE_MAX);
  if (!bytes || CatalogId{checksum(*bytes)} != id) {
    throw Error{{.failed = "cannot tell how the source's tables were defined where capture stopped",
                 .cause = fmt::format("{} is missing or damaged", path.string()),
                 .remedy = "Restore that file. Or run ALTER EXTRACT group, BEGIN NOW, and then "
                           "LOAD REPLICAT group."}};
  }
  ByteReader in{*bytes, kSubject};
  require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
  Catalog catalog{in.text()};
  while (!in.empty()) {
    const std::string name = in.text();
    catalog.tables[name] = in.text();
  }
  return catalog;
}

void Catalog::remove_others(const CaptureName& capture, const std::set<CatalogId>& kept) {
  for (const std::string& name : disk().list(capture.folder)) {
    const auto is_it = [&](CatalogId id) { return file_name(capture, id) == name; };
    if (name.starts_with(capture.text + ".") && name.ends_with(kSuffix) &&
        std::ranges::none_of(kept, is_it))
      disk().remove(capture.folder / name);
  }
}

std::string read_collation(Connection& connection, const std::string& database) {
  return connection
      .execute(
          "SELECT max(default_collation_name) FROM information_schema.schemata WHERE "
          "schema_name = " +
          quote_text(database))
      .text();
}

mapping::Rules all_tables() {
  return mapping::Rules::of(std::array{mapping::TablePattern::everything()});
}

}  // namespace trailspan::mysql
