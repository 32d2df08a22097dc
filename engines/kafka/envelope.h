// The keys and values of one table's messages, as Debezium's JSON has them.
#pragma once

#include <string>
#include <vector>

#include "engines/api/publisher.h"
#include "engines/kafka/field.h"

namespace trailspan::kafka {

class Envelope {
 public:
  // Without a source, the route serves only for truncates.
  Envelope(const Route& route, const Style& style);

  [[nodiscard]] bool has_key() const { return !key_.empty(); }
  // Each replaces `json`, and throws a Rejection for a value that does not fit.
  void write_key(std::string& json, const Cell* row, bool with_schema = true) const;
  void write_value(std::string& json, char operation, RowChange row, const Provenance& provenance,
                   std::uint64_t ordinal) const;

 private:
  struct Member {
    std::size_t column;
    std::string name;
    std::string label;  // "name":
    Field field;
    bool is_optional;
  };

  static std::vector<Member> members(const Route& route, const ColumnList& columns,
                                     const Style& style);
  static std::string describe(const std::vector<Member>& members);
  // What `row` has not sent is taken from `earlier`, if that is a new row's old one.
  static void append_row(std::string& json, const std::vector<Member>& members, const Cell* row,
                         const Cell* earlier = nullptr);

  std::vector<Member> key_;
  std::vector<Member> columns_;
  // What precedes each payload. Empty without schemas.
  std::string key_start_;
  std::string value_start_;
  std::string source_start_;
};

}  // namespace trailspan::kafka
