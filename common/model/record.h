// What flows from a source, through trails, to a target.
//
// A transaction is a Begin, any other records, and a Commit. A Commit on its own says that the
// source was read up to there and held nothing for us. Views in a record last until its producer
// is called again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/time.h"
#include "common/model/ddl.h"
#include "common/model/request.h"
#include "common/model/row.h"
#include "common/model/table.h"

namespace trailspan {

// Where to resume reading. It lies between transactions, and only its maker can interpret it.
struct SourcePosition {
  std::string bytes{};
  bool operator==(const SourcePosition&) const = default;
};

struct Begin {
  std::string_view csn{};  // see csn.h; empty for a transaction of Answers
  Timestamp commit_time{};
  std::string_view transaction_id{};
  std::string_view origin{};  // a replicat's tag, or empty if the source's application wrote it
  bool is_net = false;        // it stands for several that could not be told apart
  std::string_view site{};    // the same for all from one database; it breaks ties between two
};

inline std::string make_site(std::string_view identity) {
  std::string site;
  ByteWriter{site}.fixed(checksum(identity));
  return site;
}

// The numbers are stored in trails.
enum class Operation : std::uint8_t { insert = 1, update = 2, remove = 3 };

// When a row was written, in microseconds since 1970, but always above the version that it
// replaces. Only rows of a two-way table have one.
enum class Version : std::int64_t { none = 0 };  // NOLINT(performance-enum-size)

inline Version version_at(Timestamp time) { return Version{time.time_since_epoch().count()}; }
inline Timestamp time_of(Version version) {
  return Timestamp{Duration{static_cast<std::int64_t>(version)}};
}

struct Change {
  Operation operation = Operation::insert;
  const Table* table = nullptr;
  // An update may leave out old values that it did not change; they are then in `after`.
  Row before{};
  Row after{};
  std::string_view tokens{};  // what TOKENS has stored with it
  Version version{};          // with one, an update leaves its key alone

  // An empty row stands for none.
  static Change between(const Table& table, Row before, Row after) {
    if (after.bytes.empty()) return {Operation::remove, &table, before, after};
    return {before.bytes.empty() ? Operation::insert : Operation::update, &table, before, after};
  }
};

struct Truncate {
  TableName table{};
  std::string partition{};  // which rows, in the source engine's terms; empty for all
  bool is_split = false;    // the trail has only one @RANGE of the table's rows
};

// Rows of the table changed without the source logging them, so a copy is no longer equal.
struct Gap {
  TableName table{};
  std::string reason{};
  bool follows_ddl = false;  // a copy that has followed the Ddl before it is equal after all
  std::string cascade{};     // an encoded Cascade, if that is why, with which a copy can be mended
  bool is_split = false;     // as of a Truncate
};

// A sequence has given out the numbers up to this one, by now or soon after.
struct SequenceValue {
  TableName sequence{};
  std::int64_t value = 0;
};

// A source that cannot resume just here leaves the position empty. The transaction then counts, and
// is seen by readers, only once a later commit has one.
struct Commit {
  SourcePosition position{};
};

using Record =
    std::variant<Begin, Change, Truncate, Gap, Ddl, SequenceValue, Marker, Answer, Commit>;

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void write(const Record& record) = 0;
};

// The table whose rows a record is about; null if there is none.
inline const TableName* table_of(const Record& record) {
  if (const auto* change = std::get_if<Change>(&record)) return &change->table->name;
  if (const auto* truncate = std::get_if<Truncate>(&record)) return &truncate->table;
  if (const auto* gap = std::get_if<Gap>(&record)) return &gap->table;
  return nullptr;
}

// Makes one visitor of several lambdas.
template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace trailspan
