#include "engines/postgres/position.h"

#include <fmt/compile.h>

namespace trailspan::postgres {
namespace {

constexpr std::uint8_t kFormat = 1;

// Where the server's history left `timeline`; nothing if it never was on it.
std::optional<Lsn> end_of_timeline(const Connection& connection, std::uint32_t timeline,
                                   std::uint32_t current) {
  if (timeline > current) return std::nullopt;
  Connection replication{connection.address(), "trailspan", Protocol::replication};
  const std::string history =
      replication.execute(fmt::format("TIMELINE_HISTORY {}", current)).text(0, 1);
  // Each line is a timeline, the LSN at which it ended and a reason, with tabs between them.
  const std::string wanted = fmt::format("{}\t", timeline);
  for (std::string_view line : split_lines(history)) {
    if (!line.starts_with(wanted)) continue;
    line.remove_prefix(wanted.size());
    return parse_lsn(line.substr(0, line.find('\t')));
  }
  return std::nullopt;
}

}  // namespace

Lsn parse_lsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto high = parse_number(text.substr(0, slash), 16);
  const auto low = parse_number(text.substr(slash + 1), 16);
  return Lsn{high.value_or(0) << 32U | low.value_or(0)};
}

std::string to_text(Lsn lsn) {
  const auto number = static_cast<std::uint64_t>(lsn);
  return fmt::format(FMT_COMPILE("{:08X}/{:08X}"), number >> 32U, number & 0xFFFF'FFFFU);
}

SourcePosition Position::encode() const {
  SourcePosition position;
  position.bytes.reserve(sizeof(Position));
  ByteWriter out{position.bytes};
  out.fixed(kFormat).fixed(system).fixed(timeline).fixed(lsn);
  out.fixed(last_commit.lsn).fixed(last_commit.time);
  return position;
}

Position Position::decode(const SourcePosition& position) {
  ByteReader in{position.bytes, "a PostgreSQL position"};
  require_format(in.fixed<std::uint8_t>(), kFormat, "a PostgreSQL position");
  return {.system = in.fixed<std::int64_t>(),
          .timeline = in.fixed<std::uint32_t>(),
          .lsn = in.fixed<Lsn>(),
          .last_commit = {in.fixed<Lsn>(), in.fixed<std::int64_t>()}};
}

Position current_position(Connection& connection) {
  const Result row = connection.execute(R"(
    SELECT system_identifier, left(pg_walfile_name(lsn), 8), lsn
    FROM pg_control_system(), pg_current_wal_flush_lsn() AS lsn)");
  return {.system = row.integer(0, 0),
          .timeline = static_cast<std::uint32_t>(parse_number(row.text(0, 1), 16).value_or(0)),
          .lsn = parse_lsn(row.text(0, 2))};
}

void check_history(Connection& connection, const Position& saved, const Position& current) {
  if (saved.system != current.system) {
    throw broken_history(connection, "it is not the server that this extract has been reading");
  }
  if (saved.timeline != current.timeline) {
    const auto fork = end_of_timeline(connection, saved.timeline, current.timeline);
    if (!fork || *fork < saved.lsn) {
      throw broken_history(
          connection, fmt::format("after a failover or restore it is on timeline {}, which lacks "
                                  "what was captured from timeline {} up to {}",
                                  current.timeline, saved.timeline, to_text(saved.lsn)));
    }
  }
  if (saved.lsn > current.lsn) {
    throw broken_history(connection,
                         fmt::format("its log ends at {}, and capture had reached {}, so it was "
                                     "restored from a backup",
                                     to_text(current.lsn), to_text(saved.lsn)));
  }
}

std::string site_of(Connection& connection) {
  const bool is_source =
      connection.execute("SELECT to_regclass('trailspan.site') IS NOT NULL").flag();
  return make_site(is_source ? connection.execute("SELECT max(id::text) FROM trailspan.site").text()
                             : "");
}

Error broken_history(const Connection& connection, std::string cause) {
  return Error{{.failed = fmt::format("cannot resume capture from {}", connection.name()),
                .cause = std::move(cause),
                .remedy = "If SOURCEDB is right, changes may be lost: delete the groups, add them "
                          "anew with new trails, and run LOAD REPLICAT group, REPLACE."}};
}

void emit_marker(Connection& connection, Marker marker) {
  connection.execute(
      "SELECT set_config('synchronous_commit', 'local', true), "
      "pg_logical_emit_message(true, $1, $2::text)",
      {std::string{kMarkerPrefix}, std::to_string(static_cast<std::uint64_t>(marker))});
}

}  // namespace trailspan::postgres
