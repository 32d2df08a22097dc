// What kind a statement is, and which tables it is about. Only its first words are read, so syntax
// that we have never seen does no harm.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/words.h"

namespace trailspan::mysql {

// It points into the words that it was read from.
struct Statement {
  enum class Kind : std::uint8_t {
    harmless,
    write,  // or anything else that we do not know
    create_table,
    alter_table,
    change_index,
    drop_tables,
    rename_tables,  // in pairs
    truncate,
    set_database,
    drop_database,
    create_object,  // a view, a trigger or the like
  };

  Kind kind = Kind::harmless;
  std::vector<TableName> names{};  // a database's has only its first part
  std::span<const Word> head{};    // what precedes the first name
  std::span<const Word> tail{};    // and what follows it
  std::string object{};            // "VIEW"
  bool replaces = false;
  bool spares_existing = false;

  static Statement read(std::span<const Word> words, const std::string& usual_database);
};

// What the clauses of an ALTER TABLE do that the table's definition would not show.
struct Alteration {
  std::vector<std::string> clauses{};  // those that change only the definition
  std::optional<TableName> new_name{};
  std::vector<std::pair<std::string, std::string>> columns{};  // renamed, or dropped if to nothing
  bool changes_rows = false;
  std::optional<TableName> partner{};  // another table, with which it trades a partition
  bool can_be_replayed = true;

  static Alteration read(const Statement& statement, const std::string& usual_database);
};

}  // namespace trailspan::mysql
