// Which of the source's tables an extract takes, and what each looks like at the current place in
// the log. The rows of a partition count as rows of its root, if the root is taken.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/mapping/rules.h"
#include "engines/postgres/definition.h"

namespace trailspan::postgres {

// A table as pgoutput announces it before its rows.
struct Relation {
  struct Attribute {
    std::string name{};
    Oid type = 0;
    std::int32_t modifier = -1;
    bool in_identity = false;
  };

  Oid id = 0;
  TableName name{};
  bool full_identity = false;
  std::vector<Attribute> attributes{};
};

enum class OwnTable : std::uint8_t { none, definitions, ddl, checkpoints, versions };

// How the values of one relation become a row of the model.
struct Layout {
  struct Place {
    std::size_t column = 0;
    std::size_t prefix = 0;  // bytes to drop from the front of the value
  };

  const Table* table = nullptr;  // null if its rows are not wanted
  OwnTable own = OwnTable::none;
  Oid versions_of = 0;          // the root table, if this has versions or holds them
  bool is_unused = true;        // no row has come yet
  std::vector<Place> places{};  // one per attribute
};

class CapturedTables {
 public:
  CapturedTables(mapping::Rules rules, Types& types, std::vector<Definition> definitions);

  [[nodiscard]] const mapping::Rules& rules() const { return rules_; }
  // What the server has been asked to send. It has one setting for all tables.
  [[nodiscard]] Encoding encoding() const { return encoding_; }

  // False if it has a type whose binary form is of no use. The encoding is then text from here on,
  // and the server must be asked again.
  [[nodiscard]] bool announce(Relation relation);
  // Returns what changed without row events.
  std::vector<Gap> redefine(const Definition& definition);

  Layout& layout(Oid relation);
  [[nodiscard]] const Definition& definition(Oid id) const;
  [[nodiscard]] std::vector<Truncate> truncates(std::span<const Oid> relations) const;

 private:
  [[nodiscard]] const Relation& relation(Oid id) const;
  [[nodiscard]] std::optional<TableName> name_for(const Definition& definition) const;
  Layout build_layout(const Relation& relation);
  Column build_column(const std::string& name, Oid type, std::int32_t modifier);

  mapping::Rules rules_;
  Types& types_;
  Encoding encoding_ = Encoding::binary;
  std::map<Oid, Definition> definitions_;
  std::map<TableName, Oid> owners_;  // the table that last had each captured name
  std::map<Oid, Relation> relations_;
  boost::unordered_flat_map<Oid, Layout> layouts_;
  std::set<Table> tables_;  // every version that was handed out, once
};

}  // namespace trailspan::postgres
