#include "common/trail/records.h"

#include <initializer_list>

namespace trailspan::trail {
namespace {

// The kinds of changes are the numbers of Operation.
enum class RecordKind : std::uint8_t {
  insert = 1,
  update = 2,
  remove = 3,
  begin = 4,
  commit = 5,
  truncate = 6,
  gap = 7,
  marker = 8,
  answer = 9,
  ddl = 10,
  sequence = 11,
};

// In the number of a truncate or a gap.
constexpr std::uint64_t kFollowsDdl = 1;
constexpr std::uint64_t kSplit = 2;

constexpr unsigned kNullable = 1;
constexpr unsigned kOldValueLogged = 2;
constexpr unsigned kWithheld = 4;
constexpr unsigned kPadded = 8;

// A record is its kind, a number and a count of blobs. A reader ignores blobs past the ones that
// it knows.
void put(ByteWriter out, RecordKind kind, std::uint64_t number,
         std::initializer_list<std::string_view> fields) {
  out.fixed(kind).varint(number).varint(fields.size());
  for (const std::string_view field : fields) out.blob(field);
}

struct RawRecord {
  explicit RawRecord(ByteReader& in) : kind{in.fixed<RecordKind>()}, number{in.varint()} {
    const std::uint64_t count = in.varint();
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string_view field = in.blob();
      if (i < fields.size()) fields[i] = field;
    }
  }
  [[nodiscard]] std::string text(std::size_t i) const { return std::string{fields[i]}; }

  RecordKind kind;
  std::uint64_t number;
  std::array<std::string_view, 5> fields{};
};

const Table* defined(std::uint64_t handle, const std::vector<const Table*>& tables,
                     const ByteReader& in) {
  if (handle < tables.size() && tables[handle] != nullptr) return tables[handle];
  in.malformed("it names a table that its file does not define");
}

Answer decode_answer(const RawRecord& raw, const std::vector<const Table*>& tables) {
  ByteReader in{raw.fields[0], "a trail record"};
  const Answer answer{.kind = in.fixed<Answer::Kind>(),
                      .snapshot = in.fixed<SnapshotId>(),
                      .table = raw.number == 0 ? nullptr : defined(raw.number - 1, tables, in),
                      .number = in.varint(),
                      .bytes = raw.fields[1]};
  using enum Answer::Kind;
  const bool needs_table = answer.kind == listed || (answer.kind >= rows && answer.kind <= failed);
  if (answer.kind < opened || answer.kind > closed || needs_table != (answer.table != nullptr)) {
    in.malformed("it is an answer of an unknown kind");
  }
  return answer;
}

}  // namespace

void encode_columns(ByteWriter out, const ColumnList& columns) {
  out.varint(columns.size());
  for (const std::size_t column : columns) out.varint(column);
}

ColumnList decode_columns(ByteReader& in, const Table& table) {
  ColumnList columns;
  for (auto left = in.varint(); left > 0; --left) {
    columns.push_back(in.varint());
    if (columns.back() >= table.columns.size()) in.malformed("a key names an unknown column");
  }
  return columns;
}

void encode_record(ByteWriter out, const Record& record, TableHandle handle) {
  std::visit(
      Overloaded{
          [&](const Begin& begin) {
            const auto time = begin.commit_time.time_since_epoch().count();
            put(out, RecordKind::begin, static_cast<std::uint64_t>(time),
                {begin.csn, begin.transaction_id, begin.origin, begin.is_net ? "net" : "",
                 begin.site});
          },
          [&](const Change& change) {
            const auto kind = static_cast<RecordKind>(change.operation);
            if (change.version != Version::none) {
              std::string version;
              ByteWriter{version}.fixed(change.version);
              put(out, kind, handle,
                  {change.before.bytes, change.after.bytes, change.tokens, version});
            } else if (change.tokens.empty()) {
              put(out, kind, handle, {change.before.bytes, change.after.bytes});
            } else {
              put(out, kind, handle, {change.before.bytes, change.after.bytes, change.tokens});
            }
          },
          [&](const Truncate& truncate) {
            put(out, RecordKind::truncate, truncate.is_split ? kSplit : 0,
                {truncate.table.schema, truncate.table.name, truncate.partition});
          },
          [&](const Gap& gap) {
            put(out, RecordKind::gap,
                (gap.follows_ddl ? kFollowsDdl : 0) | (gap.is_split ? kSplit : 0),
                {gap.table.schema, gap.table.name, gap.reason, gap.cascade});
          },
          [&](const Ddl& ddl) { put(out, RecordKind::ddl, 0, {ddl.encode()}); },
          [&](const SequenceValue& reached) {
            put(out, RecordKind::sequence, static_cast<std::uint64_t>(reached.value),
                {reached.sequence.schema, reached.sequence.name});
          },
          [&](Marker marker) {
            put(out, RecordKind::marker, static_cast<std::uint64_t>(marker), {});
          },
          [&](const Answer& answer) {
            std::string header;
            ByteWriter{header}.fixed(answer.kind).fixed(answer.snapshot).varint(answer.number);
            put(out, RecordKind::answer, answer.table != nullptr ? handle + 1 : 0,
                {header, answer.bytes});
          },
          [&](const Commit& commit) { put(out, RecordKind::commit, 0, {commit.position.bytes}); },
      },
      record);
}

Record decode_record(ByteReader& in, const std::vector<const Table*>& tables) {
  const RawRecord raw{in};
  switch (raw.kind) {
    case RecordKind::insert:
    case RecordKind::update:
    case RecordKind::remove:
      return Change{.operation = static_cast<Operation>(raw.kind),
                    .table = defined(raw.number, tables, in),
                    .before = {raw.fields[0]},
                    .after = {raw.fields[1]},
                    .tokens = raw.fields[2],
                    .version = raw.fields[3].empty()
                                   ? Version::none
                                   : ByteReader{raw.fields[3], "a version"}.fixed<Version>()};
    case RecordKind::begin:
      return Begin{.csn = raw.fields[0],
                   .commit_time = Timestamp{Duration{static_cast<std::int64_t>(raw.number)}},
                   .transaction_id = raw.fields[1],
                   .origin = raw.fields[2],
                   .is_net = !raw.fields[3].empty(),
                   .site = raw.fields[4]};
    case RecordKind::commit:
      return Commit{{raw.text(0)}};
    case RecordKind::truncate:
      return Truncate{.table = {raw.text(0), raw.text(1)},
                      .partition = raw.text(2),
                      .is_split = (raw.number & kSplit) != 0};
    case RecordKind::gap:
      return Gap{.table = {raw.text(0), raw.text(1)},
                 .reason = raw.text(2),
                 .follows_ddl = (raw.number & kFollowsDdl) != 0,
                 .cascade = raw.text(3),
                 .is_split = (raw.number & kSplit) != 0};
    case RecordKind::ddl:
      return Ddl::decode(raw.fields[0]);
    case RecordKind::sequence:
      return SequenceValue{{raw.text(0), raw.text(1)}, static_cast<std::int64_t>(raw.number)};
    case RecordKind::marker:
      return Marker{raw.number};
    case RecordKind::answer:
      return decode_answer(raw, tables);
  }
  in.malformed("it is of an unknown kind");
}

SourcePosition committed_position(std::string_view payload) {
  ByteReader in{payload, "a trail record"};
  while (true) {
    if (const RawRecord raw{in}; raw.kind == RecordKind::commit) return {raw.text(0)};
  }
}

bool lies_between_transactions(std::string_view payload) {
  const auto kind = ByteReader{payload, "a trail record"}.fixed<RecordKind>();
  return kind == RecordKind::begin || kind == RecordKind::commit;
}

void encode_table(ByteWriter out, const Table& table) {
  out.blob(table.name.schema).blob(table.name.name).blob(table.engine).varint(table.id);
  out.varint(table.columns.size());
  for (const Column& column : table.columns) {
    out.blob(column.name).varint(column.id).fixed(column.type).fixed(column.encoding);
    out.blob(column.native_type);
    out.varint((column.nullable ? kNullable : 0) | (column.old_value_logged ? kOldValueLogged : 0) |
               (column.withheld ? kWithheld : 0) | (column.padded ? kPadded : 0));
  }
  encode_columns(out, table.key);
  out.varint(table.foreign_keys.size());
  for (const ForeignKey& key : table.foreign_keys) {
    encode_columns(out, key.columns);
    out.blob(key.parent.schema).blob(key.parent.name);
    for (const std::string& name : key.parent_columns) out.blob(name);
    out.blob(key.on_update).blob(key.on_delete);
  }
}

Table decode_table(ByteReader& in) {
  Table table{.name = {in.text(), in.text()}, .engine = in.text(), .id = in.varint()};
  for (auto left = in.varint(); left > 0; --left) {
    Column column{.name = in.text(),
                  .id = static_cast<std::uint32_t>(in.varint()),
                  .type = in.fixed<ValueType>(),
                  .encoding = in.fixed<Encoding>(),
                  .native_type = in.text()};
    if (column.type > kLastValueType || column.encoding > Encoding::binary) {
      in.malformed("a column has an unknown type");
    }
    const std::uint64_t flags = in.varint();
    column.nullable = (flags & kNullable) != 0;
    column.old_value_logged = (flags & kOldValueLogged) != 0;
    column.withheld = (flags & kWithheld) != 0;
    column.padded = (flags & kPadded) != 0;
    table.columns.push_back(std::move(column));
  }
  table.key = decode_columns(in, table);
  for (auto left = in.varint(); left > 0; --left) {
    ForeignKey key{.columns = decode_columns(in, table), .parent = {in.text(), in.text()}};
    for (std::size_t i = 0; i < key.columns.size(); ++i) key.parent_columns.push_back(in.text());
    key.on_update = in.text();
    key.on_delete = in.text();
    table.foreign_keys.push_back(std::move(key));
  }
  return table;
}

}  // namespace trailspan::trail
