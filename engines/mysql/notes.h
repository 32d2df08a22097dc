// What we tell the readers of a binlog. A note is a row that its transaction inserts and deletes.
#pragma once

#include <cstdint>
#include <string>

#include "common/model/request.h"
#include "engines/mysql/connection.h"

namespace trailspan::mysql {

struct Note {
  // The numbers are stored in binlogs.
  enum class Kind : std::uint8_t {
    marker = 1,
    tag = 2,        // of its own transaction
    announces = 3,  // the tag of a session's next DDL; an empty one takes that back
    shift = 4,      // of the server whose number is the tag; see failover.h
  };

  Kind kind = Kind::marker;
  std::uint64_t number = 0;  // the marker, the session or the shift
  std::string tag{};

  // For a transaction that is open.
  [[nodiscard]] std::string sql() const;
  static Note decode(std::string_view bytes);
};

inline const TableName kNotesTable{"trailspan", "notes"};
inline constexpr std::string_view kNotesBody =
    "(`id` bigint unsigned NOT NULL, `note` blob NOT NULL, PRIMARY KEY (`id`)) ENGINE=InnoDB";

bool has_own_table(Connection& connection, const std::string& name);
// In our own database, unless it is there. It would commit an open transaction.
void create_own_table(Connection& connection, const std::string& name, std::string_view body);

// Commits a note that comes out of every capture on the server as a Marker.
void emit_marker(Connection& connection, Marker marker);

}  // namespace trailspan::mysql
