// The contents of frames: records and table definitions. See docs/trail-format.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/model/record.h"

namespace trailspan::trail {

// Names one version of one table's definition within a file. A later definition may take it over.
using TableHandle = std::size_t;
inline constexpr TableHandle kMaxTableHandle = 10'000'000;

// The definition that a record refers to; null if it has none.
inline const Table* definition_of(const Record& record) {
  if (const auto* change = std::get_if<Change>(&record)) return change->table;
  const auto* answer = std::get_if<Answer>(&record);
  return answer != nullptr ? answer->table : nullptr;
}

// `handle` stands for that definition.
void encode_record(ByteWriter out, const Record& record, TableHandle handle);
// `tables` is indexed by handle.
Record decode_record(ByteReader& in, const std::vector<const Table*>& tables);

void encode_table(ByteWriter out, const Table& table);
Table decode_table(ByteReader& in);
void encode_columns(ByteWriter out, const ColumnList& columns);
ColumnList decode_columns(ByteReader& in, const Table& table);

// The position in the Commit that ends a commit frame.
SourcePosition committed_position(std::string_view payload);
// Whether a frame's records begin with a Begin or a Commit, so that no change is cut off before
// them.
bool lies_between_transactions(std::string_view payload);

}  // namespace trailspan::trail
