// What would keep a user from capturing from a server, or from applying to it.
#pragma once

#include <optional>
#include <vector>

#include "common/mapping/rules.h"
#include "engines/mysql/definition.h"

namespace trailspan::mysql {

// What SHOW GRANTS says, with the user's active roles.
class Grants {
 public:
  explicit Grants(Connection& connection);

  // An error if the user lacks any of them. An empty part of the name stands for all.
  [[nodiscard]] std::optional<Error> find_lack(std::initializer_list<const char*> privileges,
                                               const TableName& object) const;

 private:
  struct Grant {
    std::string privilege;
    std::string database;  // a pattern for wildcard_match()
    std::string table;
  };

  std::string server_;
  std::string user_;
  std::vector<Grant> all_;
};

void require_row_logging(Connection& connection);
// Each statement must be able to match a table of the connection's database.
void require_known_names(Connection& connection, const mapping::Rules& rules);
void require_known_name(Connection& connection, const mapping::TablePattern& wanted);
// Without them, a snapshot is of no one moment, and a target cannot apply exactly once.
void require_transactions(const Definition& table);

std::vector<Error> find_source_obstacles(Connection& connection, const mapping::Rules& rules);

}  // namespace trailspan::mysql
