// kafka://[user:password@]host:port[,host:port][?setting=value&...]
#pragma once

#include <map>
#include <string>

#include "common/model/database_address.h"
#include "common/model/table.h"

namespace trailspan::kafka {

// How changes become messages. The settings have Debezium's names, where it has any.
struct Style {
  std::string prefix = "trailspan";
  std::string topic = "{prefix}.{schema}.{table}";
  bool has_schemas = true;
  bool has_tombstones = true;
  bool spells_decimals = false;

  [[nodiscard]] std::string topic_for(const TableName& table) const;
};

struct Url {
  std::string name{};  // for messages
  Style style{};
  std::map<std::string, std::string> settings{};  // librdkafka's

  static Url parse(const DatabaseAddress& address);
};

}  // namespace trailspan::kafka
