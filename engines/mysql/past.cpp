#include "engines/mysql/past.h"

#include <algorithm>

#include "engines/mysql/assembler.h"
#include "engines/mysql/failover.h"
#include "engines/mysql/statement.h"

namespace trailspan::mysql {
namespace {

bool changes_tables(Transaction& transaction, const std::string& database) {
  using enum Statement::Kind;
  while (const std::optional<Event> event = transaction.events.next()) {
    if (!Query::is_in(event->type)) continue;
    const Query query = Query::parse(*event);
    const std::vector<Word> words = split_words(query.text, query.quoting());
    const Statement statement = Statement::read(words, query.database);
    const auto is_ours = [&](const Word& word) { return equal_ignoring_case(word.text, database); };
    if (statement.kind >= create_table && statement.kind != truncate &&
        statement.kind != create_object &&
        (query.database == database || std::ranges::any_of(words, is_ours)))
      return true;
  }
  return false;
}

}  // namespace

std::optional<Position> find_past(Connection& connection, const CaptureName& capture,
                                  const Position& now, const trail::Moment& moment) {
  const DatabaseAddress& address = connection.address();
  const std::vector<Place> files = binlog_files(connection);
  const auto precedes = [&](const Place& place, Timestamp time) {
    return std::is_lt(trail::compare({place.csn(now.shift), time}, moment));
  };
  // A stamp has only whole seconds.
  const auto first = std::find_if(files.rbegin(), files.rend(), [&](const Place& file) {
    const std::chrono::seconds began{read_stamp(address, file.file).time};
    return precedes({file.file, 0}, Timestamp{&file == files.data() ? began : began + 1s});
  });
  if (first == files.rend()) return std::nullopt;

  std::optional<Position> found;
  bool has_ddl = false;
  for (const Place& file : std::span{first.base() - 1, files.end()}) {
    if (has_ddl || file.file_number() > now.place.file_number()) break;
    scan_file(address, file.file, capture.folder, [&](Transaction& each, const Binlog& binlog) {
      const Place start{file.file, each.start};
      if (file.file == now.place.file && each.start >= now.place.offset) return false;
      if (!found && !precedes(start, each.time)) found = {start, binlog.stamp(), now.catalog};
      has_ddl = found && changes_tables(each, connection.database());
      return !has_ddl;
    });
  }
  if (has_ddl) return std::nullopt;
  if (found) complete(*found, connection, capture.folder);
  return found.value_or(now);
}

}  // namespace trailspan::mysql
