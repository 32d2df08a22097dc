#include "engines/mysql/assembler.h"

#include <fmt/format.h>
#include <zstd.h>

#include "common/model/value_text.h"

namespace trailspan::mysql {
namespace {

using enum EventType;
using Outcome = Transaction::Outcome;

bool is_harmless(EventType type) {
  // What belongs to a statement is judged with the statement.
  constexpr std::array kHarmless{stop,        integer_variable, append_block, delete_file,
                                 random_seed, user_variable,    begin_load,   ignorable,
                                 rows_query,  previous_gtids,   view_change,  transaction_context,
                                 annotation,  checkpoint,       gtid_list,    start_encryption};
  return std::ranges::count(kHarmless, type) > 0;
}

bool is_about_rows(EventType type) {
  return type == table_map || type == partial_update || (type >= insert && type <= remove) ||
         (type >= insert_v1 && type <= delete_v1) ||
         (type >= compressed_insert && type <= compressed_delete);
}

// The server writes these itself, so their spelling is fixed.
bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

std::string savepoint_name(std::string_view text) {
  const std::vector<Word> words = split_words(text);
  return to_lower(Words{words}.peek().text);
}

}  // namespace

Transaction* Assembler::take(const Event& event) {
  if (event.type == format) {
    is_open_ = false;  // a crash has cut the last file short
  } else if (event.type == mariadb_gtid || event.type == gtid || event.type == anonymous_gtid ||
             event.type == tagged_gtid) {
    begin(event);
  } else if (event.type == payload ? add_payload(event) : add(event)) {
    is_open_ = false;
    if (!has_exact_time_) open_.time = Timestamp{std::chrono::seconds{event.time}};
    return &open_;
  }
  return nullptr;
}

void Assembler::begin(const Event& event) {
  open_.events.cut(0);
  open_.outcome = Outcome::committed;
  open_.start = binlog_.place().offset - event.size;
  open_.gtid.clear();
  open_.xa.clear();
  savepoints_.clear();
  is_open_ = is_one_statement_ = true;
  has_exact_time_ = false;
  if (event.type == mariadb_gtid) {
    read_mariadb_gtid(event);
  } else if (event.type != tagged_gtid) {
    read_mysql_gtid(event);
  }
}

void Assembler::read_mariadb_gtid(const Event& event) {
  constexpr unsigned kStandalone = 1;
  constexpr unsigned kHasCommitId = 2;
  constexpr unsigned kIsXa = 64 | 128;
  constexpr unsigned kStartsOrAbortsAlter = 2 | 8;
  ByteReader in = event.reader();
  const std::uint64_t number = little(in, 8);
  open_.gtid = fmt::format("{}-{}-{}", little(in, 4), event.server, number);
  const auto flags = in.fixed<std::uint8_t>();
  is_one_statement_ = (flags & kStandalone) != 0;
  if ((flags & kHasCommitId) != 0) in.raw(8);
  // An ALTER that is logged in two phases counts only when it commits.
  if ((flags & kIsXa) == 0 && !in.empty() && (in.fixed<std::uint8_t>() & kStartsOrAbortsAlter) != 0)
    open_.outcome = Outcome::rolled_back;
}

void Assembler::read_mysql_gtid(const Event& event) {
  constexpr std::size_t kClockSize = 17;
  ByteReader in = event.reader();
  in.raw(1);
  const std::string_view server = in.raw(16);
  const std::uint64_t number = little(in, 8);
  if (event.type == gtid) {
    open_.gtid = fmt::format(
        "{}:{}", to_text({.type = ValueType::uuid, .encoding = Encoding::binary}, server), number);
  }
  in.raw(kClockSize);
  open_.time = Timestamp{Duration{little(in, 7) & ((1ULL << 55U) - 1)}};
  has_exact_time_ = true;
}

bool Assembler::add(const Event& event) {
  if (is_harmless(event.type)) return false;
  const bool is_known = is_about_rows(event.type) || Query::is_in(event.type) ||
                        event.type == xid || event.type == xa_prepare;
  if (!is_known || !is_open_) {
    throw Error{
        {.failed = fmt::format("cannot capture past offset {} of {}", binlog_.place().offset,
                               binlog_.place().file),
         .cause = event.type == incident
                      ? "the server says there that it has failed to log some changes"
                      : fmt::format("an event of type {} is there, which Trailspan does not know",
                                    static_cast<int>(event.type)),
         .remedy = fmt::format("To go on, {}", kStartAgain)}};
  }
  if (Query::is_in(event.type)) return add_statement(event);
  if (event.type == xa_prepare && !event.reader().flag()) open_.outcome = Outcome::prepared;
  if (!is_about_rows(event.type)) return true;
  open_.events.append(event);
  return false;
}

bool Assembler::add_statement(const Event& event) {
  const Query query = Query::parse(event);
  std::string_view text = query.text;
  if (text == "COMMIT") return true;
  if (text == "BEGIN" || text.starts_with("XA START ")) {
    is_one_statement_ = false;
  } else if (take_prefix(text, "XA END ")) {
    open_.xa = text;
  } else if (take_prefix(text, "XA COMMIT ")) {
    open_.xa = text;
    open_.outcome = Outcome::commits_prepared;
    return true;
  } else if (text == "ROLLBACK" || take_prefix(text, "XA ROLLBACK ")) {
    open_.xa = text;
    open_.outcome = Outcome::rolled_back;
    return true;
  } else if (take_prefix(text, "SAVEPOINT ")) {
    savepoints_[savepoint_name(text)] = open_.events.size();
  } else if (take_prefix(text, "ROLLBACK TO ")) {
    // One that was set before the first write is not logged.
    open_.events.cut(savepoints_[savepoint_name(text)]);
  } else {
    open_.events.append(event);
    return is_one_statement_;
  }
  return false;
}

// A whole transaction in one zstd stream, which may be far larger than the event.
bool Assembler::add_payload(const Event& event) {
  constexpr std::uint64_t kCompression = 2;
  ByteReader in = event.reader();
  for (std::uint64_t field = 0; (field = packed(in)) != 0;) {
    ByteReader value{in.raw(packed(in)), kEventSubject};
    if (field == kCompression && packed(value) != 0) in.malformed("its compression is unknown");
  }
  const std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream{ZSTD_createDStream(),
                                                                          ZSTD_freeDStream};
  ZSTD_inBuffer input{in.rest().data(), in.rest().size(), 0};
  std::string bytes;
  const auto fill = [&](std::size_t size) {
    const std::size_t had = bytes.size();
    bytes.resize(std::max(size, had));
    for (ZSTD_outBuffer output{bytes.data(), bytes.size(), had}; output.pos < output.size;) {
      const std::size_t before = output.pos + input.pos;
      if (ZSTD_isError(ZSTD_decompressStream(stream.get(), &output, &input)) != 0 ||
          output.pos + input.pos == before)
        in.malformed("it cannot be decompressed");
    }
  };
  do {
    bytes.clear();
    fill(Event::kHeaderSize);
    fill(Event::parse(bytes).size);
  } while (!add(Event::parse(bytes)));
  return true;
}

void scan_file(const DatabaseAddress& address, const std::string& file, const Path& folder,
               const std::function<bool(Transaction&, const Binlog&)>& take) {
  Binlog binlog{address, {file, kFirstOffset}, Binlog::Extent::as_it_is};
  Assembler assembler{binlog, folder};
  while (const std::optional<Event> event = binlog.await_next()) {
    if (binlog.place().file != file) return;
    if (Transaction* const ended = assembler.take(*event);
        ended != nullptr && !take(*ended, binlog))
      return;
  }
}

}  // namespace trailspan::mysql
