#include "engines/sqlite/engine.h"

#include "engines/sqlite/setup.h"
#include "engines/sqlite/source.h"
#include "engines/sqlite/target.h"

namespace trailspan::sqlite {
namespace {

class Sqlite final : public Engine {
 public:
  [[nodiscard]] std::vector<std::string_view> schemes() const override { return {"sqlite"}; }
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
  static const Sqlite kInstance;
  return kInstance;
}

}  // namespace trailspan::sqlite
