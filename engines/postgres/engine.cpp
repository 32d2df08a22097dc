#include "engines/postgres/engine.h"

#include "engines/postgres/setup.h"
#include "engines/postgres/source.h"
#include "engines/postgres/target.h"

namespace trailspan::postgres {
namespace {

class Postgres final : public Engine {
 public:
  [[nodiscard]] std::vector<std::string_view> schemes() const override {
    return {"postgresql", "postgres"};
  }
  [[nodiscard]] std::unique_ptr<SourceSetup> open_setup(
      const DatabaseAddress& address) const override {
    return make_setup(address);
  }
  [[nodiscard]] std::unique_ptr<Source> open_source(const SourceOptions& options) const override {
    return make_source(options);
  }
  [[nodiscard]] std::unique_ptr<Target> open_target(const DatabaseAddress& address) const override {
    return make_target(address);
  }
};

}  // namespace

const Engine& engine() {
  static const Postgres kInstance;
  return kInstance;
}

}  // namespace trailspan::postgres
