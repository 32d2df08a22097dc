#include "engines/mysql/events.h"

#include <zlib.h>

#include "common/base/error.h"

namespace trailspan::mysql {
namespace {

constexpr std::uint64_t kAnsiQuotes = 1U << 2U;
constexpr std::uint64_t kNoBackslashEscapes = 1U << 20U;
constexpr std::uint64_t kStrict = 3U << 21U;
constexpr std::size_t kLoadHeaderSize = 13;

// Those that we need come first, so we stop at any other.
void read_variables(ByteReader in, Query& query) {
  while (!in.empty()) {
    switch (in.fixed<std::uint8_t>()) {
      case 0:  // switches
      case 3:  // the steps of AUTO_INCREMENT
        in.raw(4);
        break;
      case 1:
        query.sql_mode = little(in, 8);
        break;
      case 4:
        query.collation = little(in, 2);
        return;
      case 6:  // the catalog
        in.raw(little(in, 1));
        break;
      default:
        return;
    }
  }
}

}  // namespace

Event Event::parse(std::string_view bytes) {
  ByteReader in{bytes, kEventSubject};
  const auto word = [&] { return static_cast<std::uint32_t>(little(in, 4)); };
  const std::uint32_t time = word();
  return {.type = in.fixed<EventType>(),
          .time = time,
          .server = word(),
          .size = word(),
          .end = word(),
          .flags = static_cast<std::uint16_t>(little(in, 2)),
          .body = in.rest()};
}

std::uint64_t packed(ByteReader& in) {
  const auto first = in.fixed<std::uint8_t>();
  if (first < 252) return first;
  return little(in, first == 254 ? 8 : first - 250U);
}

std::string inflate(std::string_view compressed) {
  ByteReader in{compressed, kEventSubject};
  const auto header = in.fixed<std::uint8_t>();
  if (header == 0) return std::string{in.rest()};
  if ((header & 0xF0U) != 0x80 || (header & 7U) > 4) in.malformed("its compression is unknown");
  constexpr std::size_t kBestRatio = 1100;  // of zlib
  const std::size_t size = big(in, header & 7U);
  if (size > in.rest().size() * kBestRatio) in.malformed("it cannot be decompressed");
  std::string plain(size, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.rest().data()));
  stream.avail_in = static_cast<uInt>(in.rest().size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  const bool has_no_wrapper = (header & 8U) != 0;
  ENSURE(inflateInit2(&stream, has_no_wrapper ? -MAX_WBITS : MAX_WBITS) == Z_OK);
  const int status = ::inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (status != Z_STREAM_END || stream.avail_out != 0) in.malformed("it cannot be decompressed");
  return plain;
}

Quoting Query::quoting() const {
  return {.has_backslashes = (sql_mode & kNoBackslashEscapes) == 0,
          .double_quotes_names = (sql_mode & kAnsiQuotes) != 0};
}

bool Query::is_strict() const { return (sql_mode & kStrict) != 0; }

std::uint64_t Query::sql_mode_for_replay() const {
  return (sql_mode | kAnsiQuotes) & ~(kStrict | kNoBackslashEscapes);
}

bool Query::is_in(EventType type) {
  return type == EventType::query || type == EventType::compressed_query ||
         type == EventType::execute_load;
}

Query Query::parse(const Event& event) {
  ByteReader in = event.reader();
  Query query{.session = little(in, 4)};
  in.raw(4);
  const std::size_t database_size = little(in, 1);
  in.raw(2);
  const std::size_t variables_size = little(in, 2);
  if (event.type == EventType::execute_load) in.raw(kLoadHeaderSize);
  read_variables({in.raw(variables_size), kEventSubject}, query);
  query.database = in.raw(database_size);
  in.raw(1);
  query.text = event.type == EventType::compressed_query ? inflate(in.rest()) : in.rest();
  return query;
}

}  // namespace trailspan::mysql
