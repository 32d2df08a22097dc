#include "engines/mysql/failover.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/model/csn.h"
#include "engines/mysql/assembler.h"
#include "engines/mysql/notes.h"

namespace trailspan::mysql {
namespace {

constexpr const char* kShifts =
    "(server int unsigned PRIMARY KEY, files bigint unsigned NOT NULL) ENGINE = InnoDB";

Gtids gtids_before(Connection& connection, const std::string& file) {
  for (const auto& event :
       connection.execute(fmt::format("SHOW BINLOG EVENTS IN {} LIMIT 4", quote_text(file))).rows) {
    if (event.at(2) == "Gtid_list" || event.at(2) == "Previous_gtids")
      return Gtids::parse(event.at(5));
  }
  return {};
}

// The newest that has nothing new before it. Of equal ones the oldest, since they may hold
// transactions without a name.
std::span<const Place> files_to_read(Connection& connection, std::span<const Place> files,
                                     const Gtids& captured) {
  std::optional<Gtids> chosen;
  std::size_t first = files.size();
  for (std::size_t i = files.size(); i-- > 0;) {
    const Gtids before = gtids_before(connection, files[i].file);
    if (chosen && before != *chosen) break;
    if (!captured.contains(before)) continue;
    chosen = before;
    first = i;
  }
  return files.subspan(first);
}

// MariaDB does not say what it lacks, so the last that we have of each domain must be in its log.
bool joins_up(Connection& connection, std::span<const Place> files, const Gtids& captured,
              const Path& folder) {
  std::vector<std::string> unseen = captured.latest();
  const Gtids before = gtids_before(connection, files.front().file);
  std::erase_if(unseen, [&](const std::string& name) { return before.contains(name); });
  for (; !unseen.empty() && !files.empty(); files = files.subspan(1)) {
    scan_file(connection.address(), files.front().file, folder,
              [&](const Transaction& each, const Binlog&) {
                std::erase(unseen, each.gtid);
                return !unseen.empty();
              });
  }
  return unseen.empty();
}

Gtids read_gtids(Connection& connection, const char* variable) {
  return Gtids::parse(connection.execute(fmt::format("SELECT @@global.{}", variable)).text());
}

}  // namespace

void complete(Position& position, Connection& connection, const Path& folder) {
  position.shift = read_shift(connection);
  position.captured = gtids_before(connection, position.place.file);
  if (!connection.is_mariadb()) {
    // Those that came with a backup are in no file.
    const Result settings = connection.execute("SELECT @@global.gtid_purged, @@global.gtid_mode");
    position.captured.add(settings.text());
    position.is_nameless = settings.rows[0][1] != "ON";
    if (settings.rows[0][1].starts_with("OFF")) return;
  }
  scan_file(connection.address(), position.place.file, folder,
            [&](const Transaction& each, const Binlog&) {
              if (each.start < position.place.offset) position.captured.add(each.gtid);
              return each.start < position.place.offset;
            });
}

Position fail_over(const Position& last, Connection& connection, const Path& folder) {
  const auto refusal = [&](std::string_view cause) {
    return broken_history(connection, fmt::format("it is another server, and {}", cause));
  };
  if (last.is_nameless || last.captured.empty())
    throw refusal("the one before gave its transactions no GTIDs");
  const std::vector<Place> all = binlog_files(connection);
  const std::span<const Place> files = files_to_read(connection, all, last.captured);
  if (files.empty() ||
      (!connection.is_mariadb() && !last.captured.contains(read_gtids(connection, "gtid_purged"))))
    throw refusal("has purged transactions that were not captured");
  if (connection.is_mariadb() ? !joins_up(connection, files, last.captured, folder)
                              : !read_gtids(connection, "gtid_executed").contains(last.captured))
    throw refusal("its binlog lacks transactions that were captured");

  Position next = last;
  next.place = {files.front().file, kFirstOffset};
  next.stamp = read_stamp(connection.address(), next.place.file);
  next.shift = shift_past(connection, next.place, last.place.csn(last.shift));
  next.repeats_until = end_of_binlog(connection).file_number();
  log::warning(log::Event::position,
               fmt::format("The source is now server {}. Going on by GTID, in its {}.",
                           next.stamp.server, next.place.file));
  return next;
}

std::uint64_t read_shift(Connection& connection) {
  if (!has_own_table(connection, "shifts")) return 0;
  return connection.execute("SELECT max(files) FROM trailspan.shifts WHERE server = @@server_id")
      .number();
}

std::uint64_t shift_past(Connection& connection, const Place& place, std::string_view csn) {
  const std::uint64_t known = read_shift(connection);
  if (!is_later_csn(csn, place.csn(known))) return known;
  const std::uint64_t needed =
      parse_number(csn.substr(0, csn.find(':'))).value_or(0) + 1 - place.file_number();
  create_own_table(connection, "shifts", kShifts);
  const Note note{Note::Kind::shift, needed, connection.execute("SELECT @@server_id").text()};
  connection.execute(
      fmt::format("BEGIN; INSERT INTO trailspan.shifts VALUES (@@server_id, {0}) ON DUPLICATE KEY "
                  "UPDATE files = greatest(files, {0}); {1}; COMMIT",
                  needed, note.sql()));
  return needed;
}

}  // namespace trailspan::mysql
