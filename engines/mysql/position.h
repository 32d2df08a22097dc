// A place in a server's binlog, together with the history that it belongs to.
#pragma once

#include <string>
#include <vector>

#include "common/model/record.h"
#include "engines/mysql/catalog.h"
#include "engines/mysql/gtids.h"

namespace trailspan::mysql {

struct Place {
  std::string file{};
  std::uint64_t offset = 0;

  [[nodiscard]] std::uint64_t file_number() const;
  // Of the transaction that starts here.
  [[nodiscard]] std::string csn(std::uint64_t shift) const;
  // Sorts behind every transaction before this place, and ahead of the rest.
  [[nodiscard]] std::string csn_before(std::uint64_t shift) const {
    return Place{file, offset - 1}.csn(shift);
  }

  bool operator==(const Place&) const = default;
};

// Who began a file, and when. It tells the file from another of the same name.
struct FileStamp {
  std::uint32_t server = 0;
  std::uint32_t time = 0;

  bool operator==(const FileStamp&) const = default;
};

struct Position {
  Place place{};  // between two transactions
  FileStamp stamp{};
  CatalogId catalog{};
  // The tags of replicats' sessions that have announced DDL, which can carry none itself.
  std::map<std::uint64_t, std::string> announced{};

  // For a failover; see failover.h.
  Gtids captured{};
  bool is_nameless = false;  // the last transaction had no GTID
  std::uint64_t shift = 0;
  std::uint64_t repeats_until = 0;  // the last file that may hold what another server has given us

  [[nodiscard]] SourcePosition encode() const;
  static Position decode(const SourcePosition& position);
};

// Its last file, the size of that, the databases that alone are logged, and those that are not.
std::vector<std::string> binlog_status(Connection& connection);
Place end_of_binlog(Connection& connection);
// Each with its size, the oldest first.
std::vector<Place> binlog_files(Connection& connection);

// For every case in which the changes after our position cannot be had from this server.
Error broken_history(const Connection& connection, std::string cause);
// What to do when capture cannot get past something.
inline constexpr const char* kStartAgain =
    "run ALTER EXTRACT group, BEGIN NOW, start it, and run LOAD REPLICAT group.";

}  // namespace trailspan::mysql
