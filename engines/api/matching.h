// Finds the target's table and columns that a source's stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/mapping/rules.h"
#include "engines/api/target.h"

namespace trailspan {

// Wildcards mean nothing in `wanted`.
std::optional<TableName> pick_table(const mapping::TablePattern& wanted,
                                    std::vector<TableName> candidates);

std::optional<TableName> find_table(Target& target, const mapping::TablePattern& wanted);

// Nothing if it takes any.
std::optional<std::vector<std::string>> writable_columns(const TargetTable& target);

// One name per column of `source`; empty where the target computes the value itself. Throws if a
// value would have no place.
std::vector<std::string> match_columns(const Table& source, const TableName& name,
                                       const TargetTable& target);

// Moves the target's sequences up to the source's, and commits. Those that it lacks are passed
// over.
void advance_sequences(Target& target, const mapping::Rules& maps,
                       std::span<const SequenceValue> values);

Error mapping_error(const TableName& source, const TableName& target, std::string cause,
                    std::string remedy);

}  // namespace trailspan
