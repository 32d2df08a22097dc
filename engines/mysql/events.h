// The binlog's events. Their numbers are little-endian, unless they are meant to sort as bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "engines/mysql/words.h"

namespace trailspan::mysql {

// From 160 on they are MariaDB's own.
enum class EventType : std::uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  integer_variable = 5,
  append_block = 9,
  delete_file = 11,
  random_seed = 13,
  user_variable = 14,
  format = 15,
  xid = 16,
  begin_load = 17,
  execute_load = 18,
  table_map = 19,
  insert_v1 = 23,
  update_v1 = 24,
  delete_v1 = 25,
  incident = 26,
  heartbeat = 27,
  ignorable = 28,
  rows_query = 29,
  insert = 30,
  update = 31,
  remove = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update = 39,
  payload = 40,
  heartbeat_v2 = 41,
  tagged_gtid = 42,
  annotation = 160,
  checkpoint = 161,
  mariadb_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  compressed_query = 165,
  compressed_insert = 166,
  compressed_update = 167,
  compressed_delete = 168,
};

inline constexpr const char* kEventSubject = "an event of the binlog";

struct Event {
  static constexpr std::size_t kHeaderSize = 19;

  EventType type{};
  std::uint32_t time = 0;  // in seconds
  std::uint32_t server = 0;
  std::uint32_t size = 0;
  std::uint32_t end = 0;  // the low bits of the next one's offset; 0 if it does not say
  std::uint16_t flags = 0;
  std::string_view body{};

  [[nodiscard]] ByteReader reader() const { return {body, kEventSubject}; }
  static Event parse(std::string_view bytes);
};

inline std::uint64_t little(ByteReader& in, std::size_t size) {
  const std::string_view bytes = in.raw(size);
  std::uint64_t number = 0;
  while (size-- > 0) number = number << 8U | static_cast<unsigned char>(bytes[size]);
  return number;
}

inline std::uint64_t big(ByteReader& in, std::size_t size) {
  std::uint64_t number = 0;
  for (const char byte : in.raw(size)) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

// One byte, or a byte that says how many follow.
std::uint64_t packed(ByteReader& in);

// MariaDB's compressed bytes: a header, their length, and a zlib stream.
std::string inflate(std::string_view compressed);

// A statement, with what its session gave it.
struct Query {
  std::uint64_t session = 0;
  std::uint64_t sql_mode = 0;
  std::uint64_t collation = 0;  // of its text
  std::string database{};
  std::string text{};

  [[nodiscard]] Quoting quoting() const;
  // Whether a value that did not fit made it fail.
  [[nodiscard]] bool is_strict() const;
  // Its own, but for the spelling of its words.
  [[nodiscard]] std::uint64_t sql_mode_for_replay() const;

  static bool is_in(EventType type);
  static Query parse(const Event& event);
};

}  // namespace trailspan::mysql
