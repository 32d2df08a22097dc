// Reads a frame that defines a table.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "common/trail/records.h"

namespace trailspan::trail {

// Each definition once, by its encoding, so that its address may stand for it.
using KnownTables = std::map<std::string, Table, std::less<>>;

inline std::pair<TableHandle, const Table*> read_table_frame(std::string_view payload,
                                                             KnownTables& known) {
  ByteReader in{payload, "a table definition"};
  const TableHandle handle = in.varint();
  if (handle >= kMaxTableHandle) in.malformed("its number is out of range");
  auto found = known.find(in.rest());
  if (found == known.end()) {
    std::string encoded{in.rest()};
    found = known.emplace(std::move(encoded), decode_table(in)).first;
  }
  return {handle, &found->second};
}

}  // namespace trailspan::trail
