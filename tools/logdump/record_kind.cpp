#include "tools/logdump/record_kind.h"

namespace trailspan::logdump {

std::optional<RecordKind> kind_of(const Record& record) {
  if (const auto* change = std::get_if<Change>(&record)) {
    if (change->operation == Operation::insert) return RecordKind::insert;
    return change->operation == Operation::update ? RecordKind::update : RecordKind::remove;
  }
  if (std::holds_alternative<Truncate>(record)) return RecordKind::truncate;
  if (std::holds_alternative<Gap>(record)) return RecordKind::gap;
  if (std::holds_alternative<Ddl>(record)) return RecordKind::ddl;
  if (std::holds_alternative<SequenceValue>(record)) return RecordKind::sequence;
  if (std::holds_alternative<Marker>(record)) return RecordKind::marker;
  if (std::holds_alternative<Answer>(record)) return RecordKind::answer;
  return std::nullopt;
}

RecordKind read_kind(params::Cursor& in) {
  for (std::size_t i = 0; i < kKindNames.size(); ++i) {
    const auto& [name, io_type] = kKindNames.at(i);
    if (in.accept_phrase(std::to_string(io_type)) || in.accept(name))
      return static_cast<RecordKind>(i);
  }
  throw in.unexpected("a kind of record");
}

const TableName* table_named_by(const Record& record) {
  if (const auto* reached = std::get_if<SequenceValue>(&record)) return &reached->sequence;
  if (const auto* ddl = std::get_if<Ddl>(&record); ddl != nullptr && !ddl->objects.empty())
    return &ddl->objects.front().place().name;
  const Table* const table = trail::definition_of(record);
  return table != nullptr ? &table->name : table_of(record);
}

TransInd trans_ind_of(const trail::Entry& entry) {
  if (entry.is_first) return entry.is_last ? TransInd::only : TransInd::first;
  return entry.is_last ? TransInd::last : TransInd::middle;
}

std::string_view name_of(TransInd place) {
  constexpr auto kNames = std::to_array<std::string_view>({"first", "middle", "last", "only"});
  return kNames.at(static_cast<std::size_t>(place));
}

}  // namespace trailspan::logdump
