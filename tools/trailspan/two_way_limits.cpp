#include "tools/trailspan/two_way_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::tool {

std::vector<std::string> describe_two_way_limits(Snapshot& source) {
  std::vector<std::string> keyless;
  std::vector<std::string> with_unique_keys;
  std::vector<std::string> with_parents;
  for (const ListedTable& each : source.tables()) {
    const Outline outline = source.outline(each.table);
    const std::string name = each.table.name.text();
    const auto is_unique = [](const std::string& omitted) {
      return omitted.starts_with("unique ");
    };
    if (outline.table.key.empty()) keyless.push_back(name);
    if (std::ranges::any_of(outline.indexes, &Outline::Index::is_unique) ||
        std::ranges::any_of(outline.omitted, is_unique))
      with_unique_keys.push_back(name);
    if (!outline.table.foreign_keys.empty()) with_parents.push_back(name);
  }

  std::vector<std::string> lines{"Run DDL only at the first site."};
  for (const auto& [tables, limit] :
       {std::pair{&keyless,
                  "have no primary key. Changing one row at both sites stops a replicat, and a "
                  "TRUNCATE is safe only while the other site does not write"},
        {&with_unique_keys,
         "have another unique key. Giving one value to two rows at once stops a replicat"},
        {&with_parents,
         "have a foreign key. If one site deletes a parent while the other gives it a child, the "
         "child stays, and is logged"}}) {
    if (!tables->empty())
      lines.push_back(fmt::format("WARNING: these tables {}: {}", limit, join(*tables, ", ")));
  }
  return lines;
}

}  // namespace trailspan::tool
