#include "engines/api/outline.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/trail/records.h"

namespace trailspan {

void Outline::require_portable() const {
  for (std::size_t i = 0; i < details.size(); ++i) {
    if (!details[i].mixes_bytes) continue;
    throw Error{{.failed = fmt::format("cannot create a copy of table {}", table.name.text()),
                 .cause = fmt::format("its column {} holds both blobs and other values",
                                      table.columns[i].name),
                 .remedy = "Make them all of one kind, or leave the table out."}};
  }
}

std::string Outline::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  trail::encode_table(out, table);
  for (const auto& [digits, scale, default_value, defaults_to_now, is_counter, mixes_bytes,
                    starts_otherwise] : details) {
    out.varint(digits)
        .varint(scale)
        .flag(defaults_to_now)
        .flag(is_counter)
        .flag(mixes_bytes)
        .flag(starts_otherwise)
        .flag(default_value.has_value());
    if (default_value) out.blob(*default_value);
  }
  out.varint(indexes.size());
  for (const Index& index : indexes)
    trail::encode_columns(out.flag(index.is_unique), index.columns);
  out.texts(omitted);
  return bytes;
}

Outline Outline::decode(std::string_view bytes) {
  ByteReader in{bytes, "a table's outline"};
  Outline outline{trail::decode_table(in)};
  outline.details.resize(outline.table.columns.size());
  for (Details& column : outline.details) {
    column = {.digits = in.varint(),
              .scale = in.varint(),
              .defaults_to_now = in.flag(),
              .is_counter = in.flag(),
              .mixes_bytes = in.flag(),
              .starts_otherwise = in.flag()};
    if (in.flag()) column.default_value = in.text();
  }
  for (auto left = in.varint(); left > 0; --left) {
    outline.indexes.push_back({in.flag(), trail::decode_columns(in, outline.table)});
  }
  outline.omitted = in.texts();
  return outline;
}

}  // namespace trailspan
