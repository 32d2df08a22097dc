// One kind of database. Programs reach it only through this and the interfaces that it returns.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "common/model/database_address.h"
#include "engines/api/source.h"
#include "engines/api/source_setup.h"
#include "engines/api/target.h"

namespace trailspan {

struct Engine {
  std::vector<std::string_view> schemes;
  std::unique_ptr<SourceSetup> (*open_setup)(const DatabaseAddress&);
  // Proves that the log goes on from the options' start with nothing lost, or throws.
  std::unique_ptr<Source> (*open_source)(const SourceOptions&);
  std::unique_ptr<Target> (*open_target)(const DatabaseAddress&);
};

}  // namespace trailspan
