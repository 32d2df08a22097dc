#include "engines/mysql/engine.h"

#include "engines/mysql/fence.h"
#include "engines/mysql/schema_copy.h"
#include "engines/mysql/setup.h"
#include "engines/mysql/snapshot.h"
#include "engines/mysql/source.h"
#include "engines/mysql/target.h"
#include "engines/mysql/url.h"

namespace trailspan::mysql {

const Engine& engine() {
  static const Engine kEngine{
      .schemes = {"mysql", "mariadb"},
      .default_schema = [](const DatabaseAddress& address) { return Url::parse(address).database; },
      .open_setup = make_setup,
      .open_source = make_source,
      .open_target = make_target,
      .open_snapshot = make_snapshot,
      .plan_schema_copy = plan_schema_copy,
      .open_fence = make_fence,
      .logs_old_values = true,
      .keeps_versions = true,
      .two_way_limit = "TRUNCATE a table only while the other site does not write to it."};
  return kEngine;
}

}  // namespace trailspan::mysql
