#include "common/mapping/lineage.h"

#include "common/base/bytes.h"

namespace trailspan::mapping {

std::string Lineage::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.flag(is_shaped).flag(is_split).blob(obstacle);
  for (const std::string& column : unrepeatable) out.blob(column);
  return bytes;
}

Lineage Lineage::decode(std::string_view bytes) {
  if (bytes.empty()) return {};
  ByteReader in{bytes, "a table's listing"};
  Lineage lineage{in.flag(), in.flag(), in.text()};
  while (!in.empty()) lineage.unrepeatable.insert(in.text());
  return lineage;
}

}  // namespace trailspan::mapping
