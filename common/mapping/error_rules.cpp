#include "common/mapping/error_rules.h"

namespace trailspan::mapping {

Reaction ErrorRules::find(const expression::LastError& error, bool has_exception_table) const {
  auto found = by_code.find(error.sqlstate);
  if (found == by_code.end()) found = by_code.find(std::to_string(error.number));
  const Reaction& reaction = found != by_code.end() ? found->second : otherwise;
  return needs_exception_table(reaction.response) && !has_exception_table ? without_exception
                                                                          : reaction;
}

}  // namespace trailspan::mapping
