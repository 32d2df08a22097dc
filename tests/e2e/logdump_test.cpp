#include <algorithm>

#include "common/base/text.h"
#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {
namespace {

Outcome logdump(const SampleTrail& trail, const std::string& script) {
  return trail.run("logdump", {}, script);
}

Rows ids(const SampleTrail& trail, const std::string& script) {
  return trail.dump(script, {"/after/id"});
}

Rows numbers(int first, int last) {
  Rows all;
  for (int each = first; each <= last; ++each) all.push_back(std::to_string(each));
  return all;
}

TEST_CASE("before a switchover, the trail's last record is the closing row") {
  const std::string engine = GENERATE(from_range(engine_names()));
  CAPTURE(engine);
  const auto source = create_database(engine, Side::source);
  const auto target = create_database(engine, Side::target);
  Pipeline pipeline{*source, *target};
  pipeline.on_both("CREATE TABLE closing (id INTEGER PRIMARY KEY, word VARCHAR(20), n INTEGER)");
  pipeline.start();
  source->execute("INSERT INTO closing VALUES (1, 'early', 7)");
  source->execute("INSERT INTO closing VALUES (2, 'THE END', NULL)");
  pipeline.wait_until_caught_up();

  const Outcome outcome = run({{program("logdump"), "--home", pipeline.source_home().path()},
                               "ghdr on detail data ggstoken detail\n"
                               "open ./dirdat/aa000000000\npos last\npos rev\nn\n"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output,
             Contains("Logdump 1 >") && Contains("Current LogTrail is ./dirdat/aa000000000") &&
                 Contains("Reading in reverse from RBA") && Contains("IOType     : 5 (Insert)") &&
                 Contains("TransInd   : 3 (only)") &&
                 Contains(fmt::format("Name: {}.closing", source->schema())) &&
                 Contains("id = 2\n") && Contains("word = 'THE END'") && Contains("n = NULL") &&
                 Contains("THE END\n") && Contains("LOGCSN ") && !Contains("early"));
}

TEST_CASE("a load's rows are shown and counted on request") {
  SqliteDatabase source;
  SqliteDatabase target;
  Pipeline pipeline{source, target};
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, word TEXT)");
  source.execute("INSERT INTO t VALUES (1, 'a'), (2, NULL)");
  pipeline.start();
  pipeline.target_home().command("LOAD REPLICAT rep");
  const auto dump = [&](const std::string& script) {
    return output_of({program("logdump"), "--home", pipeline.source_home().path(), "-c", script});
  };

  CHECK_THAT(dump("open dirdat/aa count"), Contains("INTERNAL ON shows") && !Contains("Answer"));
  CHECK_THAT(dump("open dirdat/aa internal on count"), Contains("Answer"));
  CHECK_THAT(
      json_fields(dump("json on open dirdat/aa internal on n all"), {"/answer", "/rows"}),
      Catch::VectorContains<std::string>(R"(rows|[{"id":"1","word":"a"},{"id":"2","word":null}])"));
}

TEST_CASE("records come in either direction, with their transactions, across frames and files") {
  SampleTrail trail{300 * kKilobyte};
  trail.add_orders(1);
  trail.begin();
  for (int id = 2; id <= 2000; ++id) trail.insert(id, std::string(500, 'x'));
  trail.insert(2001, std::string(400 * kKilobyte, 'y'));  // leaves the commit to the next file
  trail.commit();
  trail.sync();
  REQUIRE(trail.files().size() > 4);

  Rows expected{"1|0/1|only", "2|0/2|first"};
  for (int id = 3; id <= 2000; ++id) expected.push_back(fmt::format("{}|0/2|middle", id));
  expected.emplace_back("2001|0/2|last");
  const Rows fields{"/after/id", "/csn", "/transind"};
  CHECK(trail.dump("open aa; n all", fields) == expected);
  std::ranges::reverse(expected);
  CHECK(trail.dump("open aa*; pos last; pos rev; n all", fields) == expected);
  CHECK(trail.dump("open aa; count", {"/records", "/transactions"}) == Rows{"2001|2"});
}

TEST_CASE("a file is opened alone, and an RBA leads back to its record") {
  SampleTrail trail{kKilobyte};
  trail.add_orders(40);
  const Rows second = ids(trail, "open aa000000001; n all");
  REQUIRE(second.size() > 3);
  CHECK(ids(trail, "open aa000000000; nexttrail; n 1000") == second);
  CHECK(ids(trail, "open aa000000001; skip 2; n; pos rev; n 2") ==
        Rows{second[2], second[2], second[1]});

  const int rba = std::stoi(trail.dump("open aa000000001; n 2", {"/rba"}).at(1));
  CHECK(ids(trail, fmt::format("open aa000000001; pos {}; n", rba)) == Rows{second[1]});
  CHECK(ids(trail, fmt::format("open aa000000001; scanforrba {}", rba + 1)) == Rows{second[2]});
}

TEST_CASE("a single file can be read elsewhere, under any name") {
  SampleTrail trail{kKilobyte};
  trail.add_orders(40);
  const Rows expected = trail.dump("open aa000000002; n all", {"/seqno", "/rba", "/after"});
  REQUIRE(!expected.empty());
  const TemporaryFolder elsewhere;
  const Path copy = elsewhere.path() / GENERATE("aa000000002", "evidence.bin", "zz000000007");
  copy_file(trail.name().file(2), copy);

  const std::string lines =
      output_of({program("logdump"), "--json", "-c", "open " + copy.string(), "-c", "n all"});
  CHECK(json_fields(lines, {"/seqno", "/rba", "/after"}) == expected);
}

TEST_CASE("after a restart has given a handle to another table, each row keeps its own") {
  Table carts = SampleTrail::orders();
  carts.name.name = "carts";
  SampleTrail trail;
  trail.add_orders(1000, std::string(500, 'x'));
  trail.reopen();
  trail.begin();
  trail.insert(0, "", carts);
  trail.commit();
  trail.sync();
  CHECK(trail.dump("open aa; pos eof; pos rev; n 2; pos 0; pos forward; n", {"/table"}) ==
        Rows{"carts", "orders", "orders"});
}

TEST_CASE("filters and scans choose records, and COUNT follows the filters") {
  Table carts = SampleTrail::orders();
  carts.name.name = "carts";
  SampleTrail trail;
  trail.add_orders(3);
  trail.begin();
  trail.insert(4, "pear", carts);
  trail.write(Truncate{carts.name});
  trail.insert(5, "plum");
  trail.commit();
  trail.add_orders(1, "pear");

  const auto [script, expected] = GENERATE(table<std::string, Rows>({
      {"filter include filename shop.c*; n all", {"4", "-"}},
      {"filter exclude filename SHOP.ORDERS; filter exc rectype 100; n all", {"4"}},
      {"filter string 'pear' filter string plum n all", {"4", "5", "5"}},
      {"filter string pear filename shop.carts; filter match all; n all", {"4"}},
      {"filter hex 706c756d; n all", {"5"}},
      {"filter csn 0/2; n all", {"2"}},
      {"filter csn < 00/03; n all", {"1", "2"}},
      {"filter transind <> 3; n all", {"4", "-", "5"}},
      {"filter starttime 2030-01-01 00:00:02 endtime 2030-01-01T01:00:03+01:00 n all", {"2", "3"}},
      {"filter csn 0/2; filter off; n; filter on; n; filter clear; n", {"1", "2", "3"}},
      {"scanfortype truncate; n", {"-", "5"}},
      {"skip 4; sfet", {"5"}},
      {"n; sfet; sfet", {"1", "2", "3"}},
  }));
  CAPTURE(script);
  CHECK(ids(trail, "open aa\n" + script) == expected);
  CHECK(trail.dump("open aa; filter csn >= 0/4; count detail",
                   {"/transactions", "/insert", "/truncate", "/tables/0/table", "/tables/0/records",
                    "/oldest"}) == Rows{"2|3|1|carts|2|2030-01-01T00:00:04.000000Z"});
}

TEST_CASE("every time and CSN is found, whichever file is open") {
  SampleTrail trail{kKilobyte};
  trail.add_orders(100);
  std::string by_csn = "open aa000000003\n";
  std::string by_time = "open aa\n";
  for (int number = 1; number <= 100; ++number) {
    by_csn += fmt::format("scanforcsn 0/{}\n", number);
    by_time +=
        fmt::format("sfts 2030-01-01 00:{:02}:{:02}.5\n", (number - 1) / 60, (number - 1) % 60);
  }
  CHECK(ids(trail, by_csn) == numbers(1, 100));
  CHECK(ids(trail, by_time) == numbers(1, 100));
  CHECK_THAT(logdump(trail, "open aa; scanforcsn 0/101").output,
             Contains("ERROR: the trail ends before that"));
  CHECK_THAT(logdump(trail, "open aa; scanforcsn 0").output,
             Contains("ERROR: 0 is not a CSN of this trail"));

  REQUIRE(trail.run("reverse", {"aa", "bb"}).status == 0);
  CHECK(trail.dump("open bb; scanforcsn 0/37; n; sfts 2030-01-01 00:01:00.5", {"/csn"}) ==
        Rows{"0/37", "0/36", "0/60"});
}

TEST_CASE("a search reads only a few of the files") {
  SampleTrail trail{kKilobyte};
  trail.add_orders(300);
  // Reading one of these fails, since they belong to another trail.
  SampleTrail other{kKilobyte};
  other.add_orders(300);
  const auto middle = static_cast<trail::FileNumber>(trail.files().size() / 2);
  for (trail::FileNumber number = 1; number < middle; ++number)
    write_text(trail.name().file(number), read_text(other.name().file(number)));

  CHECK(ids(trail, "open aa; scanforcsn 0/290") == Rows{"290"});
  CHECK_THAT(logdump(trail, "open aa; count").output, Contains("belongs to another trail"));
}

TEST_CASE("damage is reported, and passed only on request") {
  SampleTrail trail;
  trail.add_orders(5);
  trail.damage(0, "note 3.");

  const Outcome stuck = logdump(trail, "open aa\nn all\nn\n");
  CHECK(stuck.status == 1);
  CHECK(occurrences(stuck.output, "\nERROR: trail file ./aa000000000 is damaged from RBA") == 2);
  CHECK_THAT(stuck.output, Contains("id = 2") && !Contains("id = 4"));
  CHECK(ids(trail, "open aa; n 2; sfh; n") == Rows{"1", "2", "4", "5"});
  CHECK(ids(trail, "open aa; pos last; pos rev; n 2; sfh prev") == Rows{"5", "4", "2"});
  CHECK(ids(trail, "open aa; scanforcsn 0/4") == Rows{"4"});
  CHECK_THAT(logdump(trail, "open aa; scanforcsn 0/3").output, Contains("is damaged"));

  const Outcome counted = logdump(trail, "open aa; count");
  CHECK(counted.status == 1);
  CHECK_THAT(counted.output, Contains(fmt::format("{:<20}{:>14}", "Insert", 4)) &&
                                 Contains("ERROR: the counts leave out what cannot be read"));
}

TEST_CASE(
    "whichever byte of a file is damaged, that is noticed and the rest of the trail is read") {
  SampleTrail trail{400};
  trail.add_orders(8);
  const std::string sound = read_text(trail.name().file(1));
  for (std::size_t place = 8; place < sound.size(); place += 7) {
    CAPTURE(place);
    std::string bytes = sound;
    bytes[place] ^= 0x40;
    write_text(trail.name().file(1), bytes);
    CHECK_THAT(logdump(trail, "open aa; count").output, Contains("aa000000001 is damaged"));
    CHECK_THAT(ids(trail, "open aa\nsfh sfh sfh sfh sfh sfh sfh sfh"),
               Catch::VectorContains<std::string>("8"));
  }
}

TEST_CASE("a torn tail past the head is the end, and a file cut short before it is damage") {
  SampleTrail trail;
  trail.add_orders(2);
  const std::string two = read_text(trail.name().file(0));
  write_text(trail.name().file(0), two + "half a frame");
  CHECK(ids(trail, "open aa; n all") == Rows{"1", "2"});

  trail.add_orders(1);
  write_text(trail.name().file(0), two);
  CHECK_THAT(logdump(trail, "open aa; n all").output, Contains("the file ends too early"));
}

TEST_CASE("no text from a trail can drive a terminal, or break a line of JSON") {
  Table evil = SampleTrail::orders();
  evil.name.name = "t\x1b[2J";
  evil.columns[1].name = "c\nERROR";
  const std::string controls = "\x1b]0;\a\x7f\xc2\x9b\"é";
  SampleTrail trail;
  trail.begin();
  trail.insert(1, controls, evil);
  trail.insert(2, "\xff\xfe", evil);
  trail.write(Gap{evil.name, controls});
  trail.commit();
  trail.sync();

  const std::string output =
      logdump(trail, "open aa; detail data; count detail; n all; pos 0; json on; n all").output;
  CHECK_THAT(output, Contains("t\\x1b[2J") && !Contains("\nERROR"));
  for (const std::string_view line : split_lines(output)) CHECK(printable(line) == line);
  CHECK(trail.dump("open aa; n 2", {"/after/c\nERROR"}) == Rows{controls, "\\xfffe"});
}

TEST_CASE("a failed command says why, and the script goes on") {
  SampleTrail trail;
  trail.add_orders(1);
  write_text(trail.folder() / "loop.oby", "obey loop.oby");
  const auto [command, complaint] = GENERATE(table<std::string, std::string>({
      {"n", "no trail is open"},
      {"open zz", "there is no such trail or file"},
      {"open loop.oby", "it is not a Trailspan trail file"},
      {"cuont", "Did you mean COUNT?"},
      {"open aa pos 99999", "there is no RBA 99999"},
      {"open aa nexttrail", "there is no file ./aa000000001"},
      {"sfts 2030-02-30", "is not a time"},
      {"filter rectype delet", "Did you mean Delete?"},
      {"filter hex 7", "is not a string of bytes"},
      {"save part", "SAVE is not supported"},
      {"obey loop.oby", "no file obeys itself"},
  }));
  CAPTURE(command);
  const Outcome outcome = trail.run("logdump", {"-c", command, "-c", "open aa n"});
  CHECK(outcome.status == 1);
  CHECK(occurrences("\n" + outcome.output, "\nERROR: ") == 1);
  CHECK_THAT(outcome.output, Contains(complaint) && Contains("note = 'note 1.'"));
}

TEST_CASE("a script can be obeyed and logged, and the settings and commands listed") {
  SampleTrail trail;
  trail.add_orders(2);
  write_text(trail.folder() / "look.oby", "-- the first row\nreclen 4\nopen aa\nn\n");
  const Outcome outcome = logdump(
      trail,
      "log to seen\nobey look.oby\nlog stop\nfileheader on\nenv\nhistory\nhelp sfh\nexit\nn");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("SeqNo      : 0") && Contains("RECLEN 4") &&
                                 Contains("2  obey look.oby") && Contains("SCANFORHEADER (SFH)") &&
                                 !Contains("id = 2"));
  CHECK_THAT(read_text(trail.folder() / "seen"),
             Contains("note = 'note'...") && !Contains("SeqNo"));
}

}  // namespace
}  // namespace trailspan::test
