#include "engines/mysql/row_decoder.h"

#include <algorithm>

namespace trailspan::mysql {
namespace {

constexpr std::size_t kMostMaps = 10'000;
constexpr std::size_t kIdSize = 6;
constexpr unsigned kEndsStatement = 1;
constexpr unsigned kSkipsForeignKeys = 2;

Operation operation_of(EventType type) {
  using enum EventType;
  if (type == insert || type == insert_v1 || type == compressed_insert) return Operation::insert;
  return type == remove || type == delete_v1 || type == compressed_delete ? Operation::remove
                                                                          : Operation::update;
}

}  // namespace

struct RowDecoder::Header {
  Header(ByteReader& in, EventType type)
      : operation{operation_of(type)}, id{little(in, kIdSize)}, flags{little(in, 2)} {
    if (type >= EventType::insert && type <= EventType::partial_update) in.raw(little(in, 2) - 2);
    columns = packed(in);
    first = Bitmap::read(in, columns);
    second = operation == Operation::update ? Bitmap::read(in, columns) : first;
  }

  Operation operation;
  std::uint64_t id;
  std::uint64_t flags;
  std::size_t columns = 0;
  Bitmap first;   // the columns of each row's first image
  Bitmap second;  // and of its last
};

RowDecoder::RowDecoder(History& history, Charsets& charsets, TakeNote take_note)
    : history_{history},
      charsets_{charsets},
      take_note_{std::move(take_note)},
      notes_{Definition::parse(kNotesTable, "", kNotesBody)} {}

void RowDecoder::map(const Event& event) {
  ByteReader in = event.reader();
  Mapped& mapped = maps_[little(in, kIdSize)];
  if (mapped.event == event.body) return;
  in.raw(2);
  const auto part = [&] {
    in.raw(1);
    return std::string{in.zero_terminated()};
  };
  const TableName name{part(), part()};
  mapped = {};
  if (name == kNotesTable) {
    mapped.layout.emplace(notes_, in, charsets_);
  } else if (const Definition* const versions = history_.find_versions(name)) {
    mapped.is_wanted = true;
    try {
      mapped.layout.emplace(*versions, in, charsets_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it had yet to follow its table's DDL.
    }
  } else if (const Definition* const definition = history_.find(name)) {
    mapped.is_wanted = history_.is_wanted(name);
    mapped.cascades.emplace(history_, *definition);
    if (mapped.is_wanted || !mapped.cascades->empty())
      mapped.layout.emplace(*definition, in, charsets_);
  }
  mapped.event = event.body;
}

void RowDecoder::decode(const Event& event, RecordSink& sink) {
  ByteReader in = event.reader();
  const Header header{in, event.type};
  const auto found = maps_.find(header.id);
  if (found == maps_.end() && header.columns > 0) in.malformed("its rows have no table map");
  if (found != maps_.end() && found->second.layout) {
    const std::string plain = event.type >= EventType::compressed_insert ? inflate(in.rest()) : "";
    if (!plain.empty()) in = {plain, kEventSubject};
    decode_rows(in, event.type, header, found->second, sink);
  }
  // The server numbers a table anew each time that it opens it.
  if ((header.flags & kEndsStatement) != 0 && maps_.size() > kMostMaps) maps_.clear();
}

void RowDecoder::decode_rows(ByteReader& in, EventType type, const Header& header, Mapped& mapped,
                             RecordSink& sink) {
  const Layout& layout = *mapped.layout;
  const bool has_before = header.operation != Operation::insert;
  const bool has_after = header.operation != Operation::remove;
  const bool cascades = has_before && mapped.cascades && (header.flags & kSkipsForeignKeys) == 0;
  if (header.columns != layout.size()) in.malformed("its rows do not fit their table map");
  const Table* const table =
      mapped.is_wanted ? &table_for(mapped, has_before ? header.first : Bitmap{}) : nullptr;
  // An insert that names no column may have no bytes at all.
  do {
    const std::size_t left = in.rest().size();
    const ColumnList partial = read_row(in, type, header, layout);
    if (left > 0 && in.rest().size() == left) in.malformed("its rows have no end");
    if (&layout.definition() == &notes_ && !has_before) take_note_(Note::decode(after_[1].value()));

    const bool was_there = has_before && layout.is_current(before_);
    const bool is_there = has_after && layout.is_current(after_);
    if (table != nullptr) write(*table, layout, was_there, is_there, partial, sink);
    if (cascades && was_there) mapped.cascades->note(layout, before_, is_there ? &after_ : nullptr);
  } while (!in.empty());
  if (cascades) mapped.cascades->flush(sink);
}

// Returns the columns that hold only a difference.
ColumnList RowDecoder::read_row(ByteReader& in, EventType type, const Header& header,
                                const Layout& layout) {
  ColumnList partial;
  if (header.operation != Operation::insert) layout.read(in, header.first, before_);
  if (type == EventType::partial_update) partial = layout.read_partial(in);
  if (header.operation != Operation::remove) layout.read(in, header.second, after_);
  return partial;
}

void RowDecoder::write(const Table& table, const Layout& layout, bool was_there, bool is_there,
                       const ColumnList& partial, RecordSink& sink) {
  if (!was_there && !is_there) return;
  sink.write(Change::between(table, was_there ? encode_before(layout) : Row{},
                             is_there ? encode_after(layout, !was_there, partial) : Row{}));
}

// A session may choose to log less than whole rows.
const Table& RowDecoder::table_for(Mapped& mapped, Bitmap old_columns) {
  if (const auto known = mapped.tables.find(old_columns.bytes); known != mapped.tables.end())
    return *known->second;
  Table table = mapped.layout.value().definition().table();
  for (std::size_t i = 0; i < table.columns.size() && !old_columns.bytes.empty(); ++i)
    table.columns[i].old_value_logged = table.columns[i].old_value_logged && old_columns.has(i);
  return *(mapped.tables[std::string{old_columns.bytes}] =
               &*tables_.insert(std::move(table)).first);
}

Row RowDecoder::encode_before(const Layout& layout) {
  recycle(before_bytes_);
  for (std::size_t i = 0; i < layout.definition().fields.size(); ++i)
    layout.append(before_bytes_, i, before_[i]);
  return {before_bytes_};
}

Row RowDecoder::encode_after(const Layout& layout, bool is_new, const ColumnList& partial) {
  recycle(after_bytes_);
  for (std::size_t i = 0; i < layout.definition().fields.size(); ++i) {
    if (after_[i].has_value() && std::ranges::count(partial, i) > 0) {
      layout.append_patched(after_bytes_, i, before_[i], after_[i]);
    } else if (is_new && !after_[i].sent()) {
      layout.append_default(after_bytes_, i);
    } else {
      layout.append(after_bytes_, i, after_[i].sent() ? after_[i] : before_[i]);
    }
  }
  return {after_bytes_};
}

}  // namespace trailspan::mysql
