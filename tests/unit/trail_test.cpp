#include "common/base/text.h"
#include "common/trail/local_store.h"
#include "common/trail/reader.h"
#include "common/trail/writer.h"
#include "tests/support/checks.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

using Lines = std::vector<std::string>;

const Table& orders() {
  static const Table kTable{
      .name = {"shop", "orders"},
      .engine = "test",
      .id = 7,
      .columns = {{"id", 1, ValueType::int32, Encoding::text, "integer", false, true},
                  {"note", 2, ValueType::text, Encoding::text, "text"}},
      .key = {0},
      .foreign_keys = {{{0}, {"shop", "carts"}, {"id"}, "NO ACTION", "CASCADE"}}};
  return kTable;
}

// A writer, as a process that has just started would have it.
struct OpenTrail {
  OpenTrail(FileSystem& files, const trail::Name& name, std::uint64_t file_size)
      : store{files, name},
        writer{store, {.producer = trail::ProducerId{1}, .file_size = file_size, .start = {"0"}}} {}

  void insert(const std::string& note) {
    std::string buffer;
    const std::array cells{Cell{"1"}, Cell{note}};
    writer.write(Change{.table = &orders(), .after = encode_row(cells, buffer)});
  }
  // Its one row, its CSN and its position are all `name`.
  void transaction(const std::string& name) {
    writer.write(Begin{.csn = name});
    insert(name);
    writer.write(Commit{{name}});
  }
  [[nodiscard]] std::string resumes_at() const { return writer.durable().source().bytes; }

  trail::LocalStore store;
  trail::Writer writer;
};

struct TrailFixture {
  std::unique_ptr<OpenTrail> open(std::uint64_t file_size = kMegabyte) {
    return std::make_unique<OpenTrail>(files, name, file_size);
  }
  trail::Reader reader() {
    return {files, name, {trail::read_head(files, name).value().end.trail}};
  }

  static Lines notes_from(trail::Reader& reader) {
    Lines notes;
    while (const auto record = reader.next()) {
      if (const auto* change = std::get_if<Change>(&*record)) {
        std::array<Cell, 2> cells;
        decode_row(change->after, cells);
        REQUIRE(*change->table == orders());
        notes.emplace_back(cells[1].value());
      }
    }
    return notes;
  }
  Lines notes() {
    trail::Reader from_start = reader();
    return notes_from(from_start);
  }

  TemporaryFolder folder;
  trail::Name name{folder.path() / "aa"};
  FaultyDisk files;
};

TEST_CASE_METHOD(TrailFixture, "every kind of record and cell comes back as it was written") {
  std::string before;
  std::string after;
  const auto trail = open();
  trail->writer.write(Begin{"csn", Timestamp{123456us}, "42", "site-b"});
  trail->writer.write(Change{Operation::update, &orders(),
                             encode_row(std::array{Cell{""}, Cell{}}, before),
                             encode_row(std::array{Cell{{"a\0b", 3}}, Cell::null()}, after)});
  trail->writer.write(Truncate{{"shop", "orders"}, "id < 5"});
  trail->writer.write(Gap{{"shop", "carts"}, "why"});
  trail->writer.write(Marker{UINT64_MAX});
  trail->writer.write(Commit{{"end"}});
  trail->writer.sync();

  trail::Reader in = reader();
  CHECK(std::get<Commit>(in.next().value()).position.bytes == "0");
  const auto begin = std::get<Begin>(in.next().value());
  CHECK(std::tuple{begin.csn, begin.commit_time, begin.transaction_id, begin.origin} ==
        std::tuple{"csn", Timestamp{123456us}, "42", "site-b"});
  const auto change = std::get<Change>(in.next().value());
  std::array<Cell, 2> cells;
  CHECK(change.operation == Operation::update);
  decode_row(change.before, cells);
  CHECK((cells[0].has_value() && cells[0].value().empty() && !cells[1].sent()));
  decode_row(change.after, cells);
  CHECK((cells[0].value() == std::string_view{"a\0b", 3} && cells[1].is_null()));
  CHECK(std::get<Truncate>(in.next().value()).partition == "id < 5");
  CHECK(std::get<Gap>(in.next().value()).table == TableName{"shop", "carts"});
  CHECK(std::get<Marker>(in.next().value()) == Marker{UINT64_MAX});
  CHECK(std::get<Commit>(in.next().value()).position.bytes == "end");
  CHECK_FALSE(in.next());
}

TEST_CASE_METHOD(TrailFixture, "a trail in format 1 can still be read and continued") {
  std::filesystem::copy(source_folder() / "tests/unit/trail_format_1", name.file(0));
  const auto trail = open();
  CHECK(trail->resumes_at() == "two");
  trail->transaction("three");
  trail->writer.sync();
  CHECK(notes() == Lines{"one", "two", "three"});
}

TEST_CASE_METHOD(TrailFixture, "a reader that looks ahead never joins the work of two writers") {
  const std::uint64_t file_size = GENERATE(500 * kKilobyte, 100 * kMegabyte);
  const std::string note(100 * kKilobyte, 'x');
  auto trail = open(file_size);
  const auto write_rows = [&](int count) {
    for (; count > 0; --count) trail->insert(note);
    trail->writer.show_open_part();
  };
  trail::Reader in = reader();
  trail->writer.write(Begin{});
  write_rows(5);
  CHECK(notes_from(in).empty());
  CHECK_FALSE(in.look_ahead());
  write_rows(15);
  CHECK(notes_from(in).empty());
  REQUIRE(in.look_ahead());
  const trail::Position start = in.position();

  SECTION("it follows one writer to the commit, and waits for that after anything but changes") {
    CHECK(notes_from(in).size() == 20);
    trail->writer.write(Truncate{{"shop", "orders"}});
    write_rows(3);
    CHECK(notes_from(in).empty());
    trail->writer.write(Commit{{"end"}});
    trail->writer.sync();
    CHECK(notes_from(in).size() == 3);
    CHECK(in.position() == trail->writer.durable().trail());
  }
  SECTION("it gives up when another cuts the transaction off, wherever it has got to") {
    for (int read = GENERATE(0, 3, 21); read > 0; --read) REQUIRE(in.next());
    trail.reset();
    trail = open(file_size);
    const int rows = GENERATE(0, 10, 30);
    trail->writer.write(Begin{});
    write_rows(rows);
    trail->writer.write(Commit{{"end"}});
    trail->writer.sync();
    CHECK_THROWS_WITH(notes_from(in), Contains("its writer has started again"));
    CHECK(in.position() == start);
    in.seek(start);
    CHECK(std::ssize(notes_from(in)) == rows);
  }
}

TEST_CASE_METHOD(TrailFixture,
                 "readers see only what is synced, and are woken when there is more") {
  const auto trail = open();
  trail::Reader in = reader();
  const std::string large(300 * kKilobyte, 'x');  // reaches the file before any sync
  trail->transaction(large);
  REQUIRE(file_size(name.file(0)) > large.size());
  CHECK(notes_from(in).empty());
  CHECK_FALSE(wait_readable(in.descriptor(), 0s));

  trail->writer.write(Begin{});
  trail->insert(large + "unfinished");
  CHECK(trail->writer.sync().source().bytes == large);
  CHECK(wait_readable(in.descriptor(), 10s));
  CHECK(notes_from(in) == Lines{large});
}

TEST_CASE_METHOD(TrailFixture,
                 "transactions with nothing in them move the position, for one frame") {
  const auto trail = open();
  const auto size = file_size(name.file(0));
  for (int i = 1; i <= 1000; ++i) {
    trail->writer.write(Begin{});
    trail->writer.write(Commit{{std::to_string(i)}});
  }
  trail->writer.write(Begin{.csn = "next"});
  CHECK(trail->writer.sync().source().bytes == "1000");
  CHECK(file_size(name.file(0)) - size < 50);

  trail->insert("next");
  trail->writer.write(Commit{{"next"}});
  trail->writer.sync();
  CHECK(notes() == Lines{"next"});
}

TEST_CASE_METHOD(TrailFixture, "a commit without a position counts only once a later one has one") {
  auto trail = open();
  const auto interim = [&](const std::string& note) {
    trail->writer.write(Begin{});
    trail->insert(note);
    trail->writer.write(Commit{});
  };
  interim("lost");
  CHECK(trail->writer.sync().source().bytes == "0");
  CHECK(notes().empty());
  trail.reset();

  trail = open();
  interim("kept");
  trail->writer.write(Commit{{"end"}});
  trail->writer.sync();
  trail::Reader in = reader();
  while (!std::holds_alternative<Change>(in.next().value())) continue;
  in.next();
  CHECK(notes() == Lines{"kept"});
  // A reader may still keep its own place there.
  CHECK_NOTHROW(trail::Reader(files, name, in.position()));
}

TEST_CASE_METHOD(TrailFixture, "each file describes its tables, so earlier ones may be purged") {
  const auto trail = open(400);
  trail->transaction("first");
  for (int i = 0; i < 20; ++i) trail->transaction("filler");
  const trail::Position position = trail->writer.sync().trail();
  trail->transaction("last");
  trail->writer.sync();
  REQUIRE(position.location.file > 2);
  for (trail::FileNumber old = 0; old < position.location.file; ++old) files.remove(name.file(old));

  trail::Reader in{files, name, position};
  CHECK(notes_from(in) == Lines{"last"});
  CHECK_THROWS_WITH(notes(), Contains("aa000000000: it is missing"));
}

TEST_CASE_METHOD(TrailFixture, "a crash in a transaction that spans files leaves none of it") {
  const bool head_survives = GENERATE(true, false);
  auto trail = open(100 * kKilobyte);
  trail->transaction("kept");
  trail->writer.sync();
  trail::Reader follower = reader();
  trail->writer.write(Begin{});
  for (int i = 0; i < 1000; ++i) trail->insert(std::string(1000, 'x'));
  trail->writer.sync();
  REQUIRE(name.list(files).size() > 5);
  CHECK(notes_from(follower) == Lines{"kept"});
  trail.reset();
  if (!head_survives) write_text(name.head_file(), "");

  trail = open(100 * kKilobyte);
  CHECK(trail->resumes_at() == "kept");
  CHECK(name.list(files).size() == 1);
  trail->transaction("next");
  trail->writer.sync();
  CHECK(notes_from(follower) == Lines{"next"});
}

TEST_CASE_METHOD(TrailFixture,
                 "a tail torn at any byte is cut back to the last whole transaction") {
  auto trail = open();
  trail->transaction("one");
  const std::uint64_t first_end = trail->writer.sync().trail().location.offset;
  const std::string old_head = read_text(name.head_file());
  trail->transaction("two");
  trail->writer.sync();
  trail.reset();
  const std::string whole = read_text(name.file(0));

  for (std::size_t size = first_end; size <= whole.size(); ++size) {
    for (const std::string& rest : {std::string{}, std::string(64, '\0')}) {
      write_text(name.file(0), whole.substr(0, size) + rest);
      write_text(name.head_file(), old_head);
      CHECK(open()->resumes_at() == (size == whole.size() ? "two" : "one"));
    }
  }
}

TEST_CASE_METHOD(TrailFixture, "a change to any durable byte stops the reader") {
  auto trail = open(250);
  for (const char* each : {"one", "two", "three"}) trail->transaction(each);
  trail->writer.sync();
  REQUIRE(name.list(files).size() > 1);
  for (const trail::FileNumber number : name.list(files)) {
    const std::string sound = read_text(name.file(number));
    for (std::size_t place = 0; place < sound.size(); ++place) {
      CAPTURE(number, place);
      std::string damaged = sound;
      damaged[place] = static_cast<char>(damaged[place] ^ 1);
      write_text(name.file(number), damaged);
      CHECK_THROWS_WITH(notes(), Contains(name.file(number).string()));
    }
    write_text(name.file(number), sound);
  }
}

TEST_CASE_METHOD(TrailFixture, "a writer never takes damage or a missing file for a torn tail") {
  auto trail = open(250);
  for (const char* each : {"one", "two", "three"}) trail->transaction(each);
  const Path last = name.file(trail->writer.sync().trail().location.file);
  trail.reset();
  const std::string sound = read_text(last);

  SECTION("the last commit is cut short") {
    write_text(last, sound.substr(0, sound.size() - 1));
    CHECK_THROWS_WITH(open(), Contains("is damaged at RBA"));
    CHECK(file_size(last) == sound.size() - 1);
  }
  SECTION("the last file is gone") {
    files.remove(last);
    CHECK_THROWS_WITH(open(), Contains(last.string() + ": it is missing"));
  }
}

TEST_CASE_METHOD(TrailFixture, "files of the same name that are no trail are left alone") {
  write_text(name.file(0), std::string(5000, 'x'));
  CHECK_THROWS_WITH(open(), Contains("hold no sound transaction"));
  CHECK(file_size(name.file(0)) == 5000);
}

TEST_CASE_METHOD(TrailFixture, "a checkpoint from another history of the trail is refused") {
  auto trail = open();
  const std::string backup = read_text(name.file(0));
  trail->transaction("one");
  const trail::Position checkpoint = trail->writer.sync().trail();
  trail.reset();
  files.remove(name.head_file());

  const bool restored = GENERATE(true, false);
  restored ? write_text(name.file(0), backup) : files.remove(name.file(0));
  trail = open();
  trail->transaction("uno");
  REQUIRE(trail->writer.sync().trail().location == checkpoint.location);
  CHECK_THROWS_WITH(trail::Reader(files, name, checkpoint), Contains("cannot continue in trail"));
}

TEST_CASE_METHOD(TrailFixture, "a trail has one writer at a time, and one producer for ever") {
  auto trail = open();
  CHECK_THROWS_WITH(open(), Contains("another process is writing it"));
  trail.reset();
  trail::LocalStore store{files, name};
  CHECK_THROWS_WITH(trail::Writer(store, {.producer = trail::ProducerId{2}}),
                    Contains("another extract or input trail"));
}

TEST_CASE_METHOD(TrailFixture, "a power loss keeps all that was synced, across rollovers") {
  Lines expected;
  for (int round = 0; round < 12; ++round) {
    auto trail = open(300);
    CHECK(notes() == expected);
    trail->transaction(expected.emplace_back(std::to_string(round)));
    trail->writer.sync();
    trail->writer.write(Begin{});
    trail->insert(std::string(300 * kKilobyte * static_cast<std::size_t>(round % 2), 'x'));
    trail.reset();
    files.lose_power();
  }
}

TEST_CASE_METHOD(TrailFixture,
                 "a full disk acknowledges nothing, and writing resumes once there is room") {
  auto trail = open();
  trail->transaction("one");
  files.free_bytes = GENERATE(0U, 10U, 60U);
  CHECK_THROWS_MATCHES(trail->writer.sync(), Error, Catch::Predicate<Error>([](const Error& error) {
                         return error.recovery() == Recovery::retry;
                       }));
  CHECK(trail->resumes_at() == "0");
  CHECK(notes().empty());

  files.free_bytes = UINT64_MAX;
  trail.reset();
  trail = open();
  REQUIRE(trail->resumes_at() == "0");
  trail->transaction("one");
  trail->writer.sync();
  CHECK(notes() == Lines{"one"});
}

TEST_CASE_METHOD(TrailFixture,
                 "a failed sync is final, and the next writer does not trust its bytes") {
  auto trail = open();
  trail->transaction("one");
  files.syncs_left = 0;
  CHECK_THROWS(trail->writer.sync());
  CHECK_THROWS(trail->writer.sync());
  CHECK(trail->resumes_at() == "0");
  trail.reset();

  // It finds the transaction in the page cache and acknowledges it, so it must really be on disk.
  REQUIRE(open()->resumes_at() == "one");
  files.lose_power();
  CHECK(open()->resumes_at() == "one");
  CHECK(notes() == Lines{"one"});
}

}  // namespace
}  // namespace trailspan::test
