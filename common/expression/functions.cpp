#include "common/expression/functions.h"

namespace trailspan::expression {

std::span<const Function> functions() {
  static const std::vector<Function> kAll = [] {
    std::vector<Function> all;
    for (const std::span<const Function> family :
         {choice_functions(), number_functions(), text_functions(), date_functions(),
          change_functions()})
      all.insert(all.end(), family.begin(), family.end());
    return all;
  }();
  return kAll;
}

}  // namespace trailspan::expression
