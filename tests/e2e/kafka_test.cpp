// Kafka as a target, under faults.
#include <map>
#include <random>

#include "common/base/text.h"
#include "tests/e2e/kafka_scenario.h"

namespace trailspan::test {
namespace {

namespace json = boost::json;

constexpr const char* kPlain = "schemas.enable=false";

std::string row_text(const json::value& row) {
  std::vector<std::string> values;
  for (const auto& [name, value] : row.as_object()) {
    values.push_back(value.is_string() ? std::string{value.get_string()}
                     : value.is_null() ? "<null>"
                                       : json::serialize(value));
  }
  return join(values, "|");
}

// A reader of one partition, as docs/kafka.md describes it.
struct Replica {
  void take(const KafkaMessage& message) {
    if (message.value == "NULL") return;
    const json::value change = json::parse(message.value);
    const json::value& origin = change.at("source");
    if (change.at("op") == "t") {
      *this = {};
      return;
    }
    const std::pair place{std::string{origin.at("csn").as_string()},
                          origin.at("ordinal").as_int64()};
    if (place <= last) return;
    last = place;
    const auto key = [&](const char* image) {
      return message.key == "NULL" ? row_text(change.at(image)) : message.key;
    };
    if (change.at("op") == "u" || change.at("op") == "d") {
      const auto old = rows.find(key("before"));
      if (old == rows.end()) throw std::runtime_error{"no row for " + message.value};
      rows.erase(old);
    }
    if (change.at("op") != "d") rows.emplace(key("after"), row_text(change.at("after")));
  }

  std::pair<std::string, std::int64_t> last;
  std::multimap<std::string, std::string> rows;
};

Rows replay(const std::vector<KafkaMessage>& messages) {
  std::map<int, Replica> partitions;
  for (const KafkaMessage& each : messages) partitions[each.partition].take(each);
  Rows rows;
  for (const auto& [number, replica] : partitions) {
    for (const auto& [key, row] : replica.rows) rows.push_back(row);
  }
  std::ranges::sort(rows);
  return rows;
}

TEST_CASE_METHOD(
    KafkaScenario,
    "replaying the topics rebuilds the tables, through kills, outages and new leaders") {
  source.execute(
      "CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE notes (n int, v text);"
      "INSERT INTO t SELECT g, 'loaded' FROM generate_series(1, 300) g; INSERT INTO notes VALUES "
      "(0, NULL)");
  replicate(source, kPlain);
  std::mt19937 random{Catch::rngSeed()};
  CAPTURE(Catch::rngSeed());
  for (unsigned round = 0; round < random_runs(12); ++round) {
    const int broker = static_cast<int>(1 + random() % 3);
    const bool has_outage = kafka.is_mock() && round % 3 == 1;
    if (has_outage) kafka.set_up(broker, false);
    for (int count = 0; count < 40; ++count) {
      source.execute(fmt::format(
          "INSERT INTO t VALUES ({0}, 'new') ON CONFLICT (id) DO UPDATE SET v = '{1}'; DELETE FROM "
          "t WHERE id = {2};"
          "UPDATE t SET id = {2} WHERE id = {3}; INSERT INTO notes VALUES ({4}, 'x'), ({4}, 'x');"
          "UPDATE notes SET v = '{1}' WHERE n = {5}; DELETE FROM notes WHERE n = {6}",
          random() % 400, random(), random() % 400, random() % 400, random() % 50, random() % 50,
          random() % 50));
      if (kafka.is_mock() && count == 10)
        kafka.move_leader("public.t", static_cast<int>(random() % 4), broker);
      if (count == 30 && round % 3 != 2) home.kill(round % 6 == 3 ? "ext" : "rep");
    }
    if (round == 5) source.execute("TRUNCATE t; INSERT INTO t VALUES (1, 'after')");
    if (has_outage) kafka.set_up(broker, true);
    std::ignore = home.ggsci("START ER *");
    if (round == 8) home.command("LOAD REPLICAT rep");
    pipeline.wait_until_caught_up();
  }
  for (const std::string table : {"t", "notes"})
    CHECK(replay(kafka.read("public." + table)) == source.rows(table));
}

TEST_CASE_METHOD(
    KafkaScenario,
    "the checkpoint waits for the brokers, and what they had before a crash comes again") {
  if (!kafka.is_mock()) {
    WARN("Only the mock's brokers can be stopped.");
    return;
  }
  source.execute("CREATE TABLE t (id int PRIMARY KEY)");
  replicate(source, kPlain);
  source.execute("INSERT INTO t VALUES (0)");
  pipeline.wait_until_caught_up();
  for (const int partition : {0, 1, 2, 3})
    kafka.move_leader("public.t", partition, 1 + partition % 2);
  kafka.set_up(2, false);
  source.execute("INSERT INTO t SELECT generate_series(1, 100)");
  CHECK_THAT(home.failing_command("WAIT rep, TIMEOUT 3"), Contains("ERROR"));
  GENERATE(true, false) ? home.kill("rep") : void(home.command("STOP rep"));
  kafka.set_up(2, true);
  std::ignore = home.ggsci("START rep");
  CHECK(messages("public.t").size() > 101);
  CHECK(replay(kafka.read("public.t")) == source.rows("t"));
}

TEST_CASE_METHOD(
    KafkaScenario,
    "MAP filters, renames and computes for a topic, and DDL only changes the messages") {
  source.execute(
      "CREATE TABLE t (id int PRIMARY KEY, n int, secret text); INSERT INTO t VALUES (1, 1, 's'), "
      "(2, -1, 's')");
  pipeline.options().target_url = "'" + kafka.url(kPlain) + "'";
  pipeline.options().tables = "DDL\nTABLE public.t, COLSEXCEPT (secret);\nTABLE public.u;";
  source.execute("CREATE TABLE u (id int PRIMARY KEY)");
  pipeline.options().maps =
      "DDL\nMAP public.t, TARGET \"my shop\".sums, FILTER (id <> 2), COLMAP (USEDEFAULTS, twice = "
      "n * 2);\n"
      "MAP public.u, TARGET public.u;";
  pipeline.start();
  home.command("LOAD REPLICAT rep");
  source.execute(
      "UPDATE t SET n = 5; INSERT INTO u VALUES (1); ALTER TABLE u ADD v text; INSERT INTO u "
      "VALUES (2, 'b')");
  pipeline.wait_until_caught_up();
  CHECK(replay(kafka.read("my_shop.sums")) == Rows{"1|5|10"});
  CHECK(replay(kafka.read("public.u")) == Rows{"1", "2|b"});
  source.execute("ALTER TABLE u ALTER v TYPE int USING length(v)");
  pipeline.wait_until_caught_up();
  CHECK(replay(kafka.read("public.u")) == Rows{"1|<null>", "2|1"});
  CHECK_THAT(home.failing_command("VERIFY REPLICAT rep"),
             Contains("only ever a replicat's target"));
}

TEST_CASE_METHOD(KafkaScenario,
                 "a message that is too large, or a missing topic, stops with the remedy") {
  source.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
  pipeline.options().target_url = "'" + kafka.url(kPlain) + "'";
  pipeline.add();
  SECTION("for the producer") {
    source.execute("INSERT INTO t VALUES (1, 'a'), (7, repeat('x', 1100000)), (3, 'c')");
    CHECK_THAT(start_until_abend("rep"),
               Contains("row (id = 7)") && Contains("raise message.max.bytes"));
    home.write_parameters(
        "rep",
        fmt::format("REPLICAT rep\nTARGETDB '{}&message.max.bytes=2000000&compression.type=zstd'\n"
                    "MAP public.*, TARGET public.*;",
                    kafka.url(kPlain)));
  }
  if (kafka.is_mock()) {
    SECTION("for the broker") {
      constexpr int kTooLarge = 10;
      kafka.refuse_next(kTooLarge);
      source.execute("INSERT INTO t VALUES (1, 'a')");
      CHECK_THAT(start_until_abend("rep"), Contains("Raise the topic's max.message.bytes"));
    }
    SECTION("no topic") {
      kafka.hide("public.t", true);
      source.execute("INSERT INTO t VALUES (1, 'a')");
      CHECK_THAT(start_until_abend("rep"),
                 Contains(kafka.topic("public.t")) && Contains("Create the topic"));
      kafka.hide("public.t", false);
    }
  }
  home.command("START rep\nWAIT rep");
  CHECK(replay(kafka.read("public.t")) == source.rows("t"));
}

TEST_CASE_METHOD(KafkaScenario,
                 "settings that are wrong or unsafe are refused, and no secret is shown") {
  source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  for (const auto& [settings, cause] : {std::pair{"lingers.ms=5", "No such configuration property"},
                                        {"acks=1", "acks"},
                                        {"enable.idempotence=false", "cannot be set"},
                                        {"topic={db}", "only {prefix}"},
                                        {"schemas.enable=no", "true or false"},
                                        {"sasl.password=hush", "USERIDALIAS"}}) {
    CHECK_THAT(home.trailspan({"replicate", source.url(), kafka.url(settings)}).output,
               Contains(cause) && Contains("Nothing was changed") && !Contains("hush"));
  }
  CHECK_THAT(home.trailspan({"replicate", kafka.url(), target.url()}).output,
             Contains("only ever a replicat's target"));

  // Told to use no SASL, it still has to keep the password to itself.
  const std::string url = kafka.url("security.protocol=plaintext").insert(8, "app:hush@");
  REQUIRE(home.trailspan({"replicate", source.url(), url}).status == 0);
  CHECK_THAT(read_text(home.path() / "dirprm/rep.prm") + home.report("rep") + home.event_log(),
             Contains("USERIDALIAS") && !Contains("hush"));
  CHECK(home.trailspan({"remove"}).status == 0);
  const Home other;
  CHECK_THAT(other.trailspan({"replicate", source.url(), kafka.url()}).output,
             Contains("--replace"));
}

}  // namespace
}  // namespace trailspan::test
