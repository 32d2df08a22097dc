#include "engines/mysql/position.h"

#include <fmt/compile.h>
#include <fmt/format.h>

namespace trailspan::mysql {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "a MySQL position";

Place place_in(const std::vector<std::string>& row) {
  return {row.at(0), parse_number(row.at(1)).value_or(0)};
}

}  // namespace

std::uint64_t Place::file_number() const {
  return parse_number(std::string_view{file}.substr(file.rfind('.') + 1)).value_or(0);
}

std::string Place::csn(std::uint64_t shift) const {
  return fmt::format(FMT_COMPILE("{:06}:{:015}"), file_number() + shift, offset);
}

SourcePosition Position::encode() const {
  SourcePosition position;
  ByteWriter out{position.bytes};
  out.fixed(kFormat).blob(place.file).varint(place.offset);
  out.varint(stamp.server).fixed(stamp.time).fixed(catalog);
  captured.encode(out);
  out.flag(is_nameless).varint(shift).varint(repeats_until);
  for (const auto& [session, tag] : announced) out.varint(session).blob(tag);
  return position;
}

Position Position::decode(const SourcePosition& position) {
  ByteReader in{position.bytes, kSubject};
  require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
  Position decoded{{in.text(), in.varint()},
                   {static_cast<std::uint32_t>(in.varint()), in.fixed<std::uint32_t>()},
                   in.fixed<CatalogId>(),
                   {},
                   Gtids::decode(in),
                   in.flag(),
                   in.varint(),
                   in.varint()};
  while (!in.empty()) {
    const std::uint64_t session = in.varint();
    decoded.announced[session] = in.text();
  }
  return decoded;
}

std::vector<std::string> binlog_status(Connection& connection) {
  return connection
      .execute(connection.is_mariadb() ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS")
      .rows.at(0);
}

Place end_of_binlog(Connection& connection) { return place_in(binlog_status(connection)); }

std::vector<Place> binlog_files(Connection& connection) {
  std::vector<Place> files;
  for (const auto& row : connection.execute("SHOW BINARY LOGS").rows)
    files.push_back(place_in(row));
  return files;
}

Error broken_history(const Connection& connection, std::string cause) {
  return Error{{.failed = fmt::format("cannot resume capture from {}", connection.name()),
                .cause = std::move(cause),
                .remedy = fmt::format("If SOURCEDB is right, changes may be lost. To go on, {}",
                                      kStartAgain)}};
}

}  // namespace trailspan::mysql
