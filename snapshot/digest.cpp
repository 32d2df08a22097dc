#include "snapshot/digest.h"

#include <algorithm>

namespace trailspan::snapshot {

std::string Scope::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.varint(key_size).varint(bits).varint(fields.size());
  for (const auto& [column, form] : fields) out.varint(column).fixed(form);
  for (const RangeNumber range : ranges) out.varint(range);
  return bytes;
}

Scope Scope::decode(std::string_view bytes, const Table& table) {
  ByteReader in{bytes, "a request from downstream"};
  Scope scope{.key_size = in.varint(), .bits = static_cast<unsigned>(in.varint())};
  for (auto left = in.varint(); left > 0; --left) {
    const Field& field = scope.fields.emplace_back(Field{in.varint(), in.fixed<Form>()});
    if (field.column >= table.columns.size() || field.form > kLastForm)
      in.malformed("it names an unknown column");
  }
  while (!in.empty()) scope.ranges.push_back(static_cast<RangeNumber>(in.varint()));
  if (scope.bits > kMostBits || !std::ranges::is_sorted(scope.ranges))
    in.malformed("its ranges make no sense");
  return scope;
}

CanonicalReader::Entry CanonicalReader::take(ByteReader& run) {
  const Row row = take_row(run, cells_);
  canonical_.clear();
  std::size_t key_bytes = 0;
  for (std::size_t i = 0; i < scope_.fields.size(); ++i) {
    const auto& [column, form] = scope_.fields[i];
    append_canonical(canonical_, table_.columns[column], cells_[column], form);
    if (i < scope_.key_size) key_bytes = canonical_.size();
  }
  const std::string_view key{canonical_.data(), key_bytes};
  return {row, canonical_, key,
          static_cast<RangeNumber>(checksum(key) & ((1U << scope_.bits) - 1))};
}

std::string Digest::encode() const {
  std::string encoded;
  for (const auto& [rows, bytes, sum] : ranges)
    ByteWriter{encoded}.varint(rows).varint(bytes).fixed(sum);
  return encoded;
}

Digest Digest::decode(std::string_view bytes, const Scope& scope) {
  ByteReader in{bytes, "a table's digest"};
  Digest digest{scope};
  for (Range& range : digest.ranges) range = {in.varint(), in.varint(), in.fixed<std::uint64_t>()};
  return digest;
}

}  // namespace trailspan::snapshot
