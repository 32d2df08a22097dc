#include "common/model/cascade.h"

#include "common/base/bytes.h"

namespace trailspan {

std::string Cascade::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.varint(links.size());
  for (const Link& link : links) {
    out.blob(link.child.schema).blob(link.child.name).texts(link.columns);
    out.blob(link.parent.schema).blob(link.parent.name).texts(link.parent_columns);
    out.fixed(link.on_update).fixed(link.on_delete).flag(link.is_taken);
  }
  out.varint(key.size());
  for (const Column& column : key) out.fixed(column.type).fixed(column.encoding);
  for (const auto& [before, after] : parents) out.blob(before).blob(after);
  return bytes;
}

Cascade Cascade::decode(std::string_view bytes) {
  ByteReader in{bytes, "a cascade"};
  Cascade cascade;
  for (auto left = in.varint(); left > 0; --left) {
    const Link& link = cascade.links.emplace_back(Link{{in.text(), in.text()},
                                                       in.texts(),
                                                       {in.text(), in.text()},
                                                       in.texts(),
                                                       in.fixed<Action>(),
                                                       in.fixed<Action>(),
                                                       in.flag()});
    if (link.columns.empty() || link.columns.size() != link.parent_columns.size())
      in.malformed("a link's columns do not pair up");
  }
  for (auto left = in.varint(); left > 0; --left) {
    const Column& column = cascade.key.emplace_back(
        Column{.type = in.fixed<ValueType>(), .encoding = in.fixed<Encoding>()});
    if (column.type > kLastValueType || column.encoding > Encoding::binary)
      in.malformed("a column is of an unknown type");
  }
  if (!cascade.links.empty() && cascade.key.size() != cascade.links.front().columns.size())
    in.malformed("its key does not fit its first link");
  while (!in.empty()) cascade.parents.push_back({in.text(), in.text()});
  return cascade;
}

}  // namespace trailspan
