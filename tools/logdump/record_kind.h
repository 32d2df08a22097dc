// The kinds of record that logdump shows. A Begin or a Commit is not one of them: it shows as the
// TransInd and the tokens of the records in between.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/params/cursor.h"
#include "common/trail/file_window.h"

namespace trailspan::logdump {

enum class RecordKind : std::uint8_t {
  insert,
  update,
  remove,
  truncate,
  gap,
  ddl,
  sequence,
  marker,
  answer
};

struct KindName {
  std::string_view name;
  unsigned io_type;  // GoldenGate's number where it has one; ours start at 200
};

// In the order of RecordKind.
inline constexpr auto kKindNames = std::to_array<KindName>({{"Insert", 5},
                                                            {"Update", 15},
                                                            {"Delete", 3},
                                                            {"Truncate", 100},
                                                            {"Gap", 200},
                                                            {"DDL", 160},
                                                            {"Sequence", 203},
                                                            {"Marker", 201},
                                                            {"Answer", 202}});

inline const KindName& name_of(RecordKind kind) {
  return kKindNames.at(static_cast<std::size_t>(kind));
}
// Trailspan's own traffic, and no change of the source.
inline bool is_internal(RecordKind kind) { return kind >= RecordKind::marker; }

std::optional<RecordKind> kind_of(const Record& record);
// By its name or its number.
RecordKind read_kind(params::Cursor& in);
// Unlike table_of(), also for an Answer, a sequence, and the first object of DDL.
const TableName* table_named_by(const Record& record);

// A record's place in its transaction, by GoldenGate's numbers.
enum class TransInd : std::uint8_t { first = 0, middle = 1, last = 2, only = 3 };

TransInd trans_ind_of(const trail::Entry& entry);
std::string_view name_of(TransInd place);

}  // namespace trailspan::logdump
