// The definitions of a database's tables at one place in its binlog, which does not describe them.
//
// A capture keeps each catalog in a file that is named after its contents. A position names its
// catalog, and the file is synced before any trail can hold that position.
#pragma once

#include <map>
#include <set>
#include <string>

#include "engines/api/source.h"
#include "engines/mysql/connection.h"

namespace trailspan::mysql {

enum class CatalogId : std::uint64_t {};

struct Catalog {
  std::string collation{};  // of new tables
  // Their bodies. A view or a sequence has none. One that we have lost track of is missing.
  std::map<std::string, std::string> tables{};

  bool operator==(const Catalog&) const = default;

  // As it is now.
  static Catalog read(Connection& connection, const mapping::Rules& tables);
  [[nodiscard]] std::string encode() const;

  [[nodiscard]] CatalogId save(const CaptureName& capture) const;
  static Catalog load(const CaptureName& capture, CatalogId id);
  static void remove_others(const CaptureName& capture, const std::set<CatalogId>& kept);
};

std::string read_collation(Connection& connection, const std::string& database);

// Rules that take every table.
mapping::Rules all_tables();

}  // namespace trailspan::mysql
