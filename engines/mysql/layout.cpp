#include "engines/mysql/layout.h"

#include <fmt/format.h>

#include "engines/mysql/binary_json.h"
#include "engines/mysql/position.h"
#include "engines/mysql/row_writer.h"

namespace trailspan::mysql {
namespace {

enum class Metadata : std::uint8_t { names = 4, set_labels = 5, enum_labels = 6 };

bool is_old_time(StoredType type) {
  return type == StoredType::old_timestamp || type == StoredType::old_time ||
         type == StoredType::old_datetime;
}

}  // namespace

Layout::Layout(const Definition& definition, ByteReader map, Charsets& charsets)
    : definition_{&definition}, charsets_{&charsets} {
  const std::string_view types = map.raw(packed(map));
  ByteReader metadata{map.raw(packed(map)), kEventSubject};
  for (const char type : types)
    storages_.push_back(Storage::read(static_cast<StoredType>(type), metadata));
  Bitmap::read(map, size());

  const std::size_t declared = definition.fields.size();
  if (size() < declared || size() > declared + definition.most_hidden ||
      definition.row_end.value_or(0) >= size())
    throw mismatch(
        fmt::format("it has {} there, and {} here", counted(size(), "column"), declared));
  for (std::size_t i = 0; i < declared; ++i) {
    const Type& type = definition.fields[i].type;
    if (storages_[i].suits(type)) continue;
    const std::string& name = definition.table().columns[i].name;
    throw mismatch(is_old_time(storages_[i].type)
                       ? fmt::format("column {} is stored as before MySQL 5.6; run ALTER TABLE ... "
                                     "FORCE",
                                     name)
                       : fmt::format("column {} is not stored as {}", name, type.declared));
  }
  read_metadata(map);
}

// Only binlog_row_metadata = FULL gives these.
void Layout::read_metadata(ByteReader& map) {
  while (!map.empty()) {
    const auto kind = map.fixed<Metadata>();
    ByteReader in{map.raw(packed(map)), kEventSubject};
    for (std::size_t i = 0; i < definition_->fields.size(); ++i) {
      const Type& type = definition_->fields[i].type;
      const std::string& name = definition_->table().columns[i].name;
      if (kind == Metadata::names && in.raw(packed(in)) != name)
        throw mismatch(fmt::format("column {} has another name there", name));
      if ((kind != Metadata::set_labels || type.kind != Type::Kind::set) &&
          (kind != Metadata::enum_labels || type.kind != Type::Kind::enumeration))
        continue;
      for (auto left = packed(in); left > 0; --left)
        labels_[i].emplace_back(charsets_->to_utf8(type.charset, in.raw(packed(in))));
    }
  }
}

void Layout::read(ByteReader& in, Bitmap present, StoredRow& row) const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < size(); ++i) count += present.has(i) ? 1U : 0U;
  const Bitmap nulls = Bitmap::read(in, count);
  row.assign(size(), Cell{});
  for (std::size_t i = 0, place = 0; i < size(); ++i) {
    if (present.has(i)) row[i] = nulls.has(place++) ? Cell::null() : Cell{storages_[i].take(in)};
  }
}

ColumnList Layout::read_partial(ByteReader& in) const {
  ColumnList documents;
  if ((packed(in) & 1U) == 0) return documents;
  for (std::size_t i = 0; i < size(); ++i) {
    if (storages_[i].type == StoredType::json) documents.push_back(i);
  }
  const Bitmap partial = Bitmap::read(in, documents.size());
  ColumnList columns;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    if (partial.has(i)) columns.push_back(documents[i]);
  }
  return columns;
}

// It ends at the last time that the server can store.
bool Layout::is_current(const StoredRow& row) const {
  return !definition_->row_end || !row[*definition_->row_end].has_value() ||
         row[*definition_->row_end].value().ends_with("\xff\xff\xff\x0f\x42\x3f");
}

void Layout::append(std::string& row, std::size_t column, Cell stored) const {
  const Type& type = definition_->fields[column].type;
  if (definition_->table().columns[column].withheld) stored = {};
  if (!stored.has_value()) return stored.encode(ByteWriter{row});
  if (!type.labels.empty())
    return Cell{labels_text(column, stored.value())}.encode(ByteWriter{row});
  append_cell(row, *definition_, column,
              storages_[column].print(stored.value(), type.is_unsigned, buffer_), *charsets_);
}

// A minimal image leaves out what an insert did not name.
void Layout::append_default(std::string& row, std::size_t column) const {
  const Column& declared = definition_->table().columns[column];
  const Definition::Field& field = definition_->fields[column];
  const std::optional<std::string>& value = definition_->outline.details[column].default_value;
  if (declared.withheld) return Cell{}.encode(ByteWriter{row});
  if (field.computes_default || field.is_generated || (!value && !declared.nullable))
    throw unlogged(column, "an insert leaves it to a default", "binlog_row_image = FULL");
  (value ? Cell{*value} : Cell::null()).encode(ByteWriter{row});
}

void Layout::append_patched(std::string& row, std::size_t column, Cell old, Cell diffs) const {
  if (!old.has_value())
    throw unlogged(column, "an update has only its difference", "binlog_row_value_options = ''");
  Json document = Json::parse(old.value());
  document.patch(diffs.value());
  Cell{document.text()}.encode(ByteWriter{row});
}

std::string_view Layout::label(std::size_t column, std::size_t number) const {
  const Type& type = definition_->fields[column].type;
  const auto logged = labels_.find(column);
  const std::vector<std::string>& labels = logged != labels_.end() ? logged->second : type.labels;
  if (number >= labels.size()) throw mismatch("a value has no label");
  if (logged == labels_.end() && type.may_hide(labels[number])) {
    throw unlogged(column, "the server may be showing a question mark for a character of its label",
                   "binlog_row_metadata = FULL");
  }
  return labels[number];
}

std::string_view Layout::labels_text(std::size_t column, std::string_view stored) const {
  ByteReader in{stored, kEventSubject};
  std::uint64_t number = little(in, stored.size());
  if (storages_[column].type == StoredType::enumeration)
    return number == 0 ? "" : label(column, number - 1);
  buffer_.clear();
  for (std::size_t bit = 0; number != 0; ++bit, number >>= 1U) {
    if ((number & 1U) != 0) buffer_.append(buffer_.empty() ? "" : ",").append(label(column, bit));
  }
  return buffer_;
}

Error Layout::mismatch(std::string cause) const {
  return Error{
      {.failed = fmt::format("table {} is not in the binlog as capture knows it",
                             definition_->table().name.text()),
       .cause = std::move(cause),
       .remedy = fmt::format("Never change it with sql_log_bin = 0. To go on, {}", kStartAgain)}};
}

Error Layout::unlogged(std::size_t column, std::string cause, const char* setting) const {
  const Table& table = definition_->table();
  return Error{{.failed = fmt::format("the binlog does not tell the value of column {} of {}",
                                      table.columns[column].name, table.name.text()),
                .cause = std::move(cause),
                .remedy = fmt::format("Set {} on the server. Then {}", setting, kStartAgain)}};
}

}  // namespace trailspan::mysql
