// Hashes of a table's rows, by ranges of their keys' hashes.
//
// A range depends on no order and no collation, so both sides put a row in the same one. Its hash
// is the sum of its rows' hashes, which unlike XOR tells one copy of a row from three.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "snapshot/canonical.h"

namespace trailspan::snapshot {

using RangeNumber = std::uint32_t;

// What of one side's table is compared.
struct Scope {
  static constexpr unsigned kMostBits = 18;

  struct Field {
    std::size_t column = 0;
    Form form = Form::raw;
  };

  std::vector<Field> fields{};  // the key's come first
  std::size_t key_size = 0;
  unsigned bits = 0;                  // there are two to this power of ranges
  std::vector<RangeNumber> ranges{};  // in order; those whose rows are asked for

  [[nodiscard]] std::string encode() const;
  static Scope decode(std::string_view bytes, const Table& table);
};

class CanonicalReader {
 public:
  // Valid until the next row.
  struct Entry {
    Row row;
    std::string_view canonical;  // an encoded row of the scope's fields
    std::string_view key;        // its beginning
    RangeNumber range;
  };

  CanonicalReader(const Table& table, const Scope& scope)
      : table_{table}, scope_{scope}, cells_(table.columns.size()) {}

  Entry take(ByteReader& run);

 private:
  const Table& table_;
  const Scope& scope_;
  std::vector<Cell> cells_;
  std::string canonical_;
};

struct Digest {
  struct Range {
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
    std::uint64_t sum = 0;
    bool operator==(const Range&) const = default;
  };

  explicit Digest(const Scope& scope) : ranges(std::size_t{1} << scope.bits) {}

  void add(const CanonicalReader::Entry& entry) {
    Range& range = ranges[entry.range];
    ++range.rows;
    range.bytes += entry.canonical.size() + entry.row.bytes.size();
    range.sum += checksum(entry.canonical);
  }

  [[nodiscard]] std::string encode() const;
  static Digest decode(std::string_view bytes, const Scope& scope);

  std::vector<Range> ranges;
};

}  // namespace trailspan::snapshot
