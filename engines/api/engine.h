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

class Engine {
 public:
  virtual ~Engine() = default;
  [[nodiscard]] virtual std::vector<std::string_view> schemes() const = 0;

  [[nodiscard]] virtual std::unique_ptr<SourceSetup> open_setup(
      const DatabaseAddress& address) const = 0;
  // Proves that the log goes on from `options.start` with nothing lost, or throws.
  [[nodiscard]] virtual std::unique_ptr<Source> open_source(const SourceOptions& options) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Target> open_target(
      const DatabaseAddress& address) const = 0;
};

}  // namespace trailspan
