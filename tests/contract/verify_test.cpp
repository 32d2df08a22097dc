// Proving a copy equal, and mending it, while it is being written.
#include "tests/contract/engine_pair.h"
#include "tests/support/bank.h"

namespace trailspan::test {
namespace {

struct LoadedPair : EnginePair {
  void load() {
    pipeline.add();
    home.command("START EXTRACT *\nLOAD REPLICAT rep");
  }
  [[nodiscard]] Outcome verify(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"verify", source->url(), target->url()});
    return home.trailspan(options);
  }
};

TEST_CASE_METHOD(
    LoadedPair,
    "a changed cell, a missing row and a doubled row are found and repaired under load") {
  create_bank(*source);
  fill_bank(*source, 30'000);
  load();
  BankClerk clerk{*source, 20'000};
  CHECK_THAT(home.command("VERIFY REPLICAT rep"), Contains("accounts is equal") &&
                                                      Contains("branches is equal") &&
                                                      Contains("payments is equal"));
  CHECK(verify().status == 0);

  target->execute("UPDATE accounts SET note = '' WHERE id = 25000");
  target->execute("DELETE FROM accounts WHERE id = 26000");
  target->execute("INSERT INTO payments VALUES (5, -1), (5, -1)");
  const auto names_them = [](const std::string& output) {
    CHECK_THAT(output, Contains("(id = 25000): note is a note that") &&
                           Contains("(id = 26000): missing on the target") &&
                           Contains("(account = 5, cents = -1): extra on the target") &&
                           Contains("accounts in 2 rows") && Contains("payments in 2 rows"));
  };
  names_them(home.failing_command("VERIFY REPLICAT rep"));
  // From outside it takes a while to be sure, so one pair of unlike engines stands for all.
  if (source_engine == "postgres" && target_engine == "sqlite") {
    const Outcome outside = verify();
    CHECK(outside.status == 1);
    names_them(outside.output);
  }

  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"),
             Contains(fmt::format("Repaired 2 rows of {}.accounts", target->schema())));
  home.command("VERIFY REPLICAT rep");
  clerk.finish();
  CHECK(pipeline.difference(kBankTables) == kEqual);
}

TEST_CASE_METHOD(LoadedPair, "a repair never brings back a value that has been overwritten since") {
  create_bank(*source);
  fill_bank(*source, 3);
  load();
  BankClerk clerk{*source, 3};
  for (int round = 0; round < 5; ++round) {
    // One at a time, or it could deadlock with the replicat.
    for (const int id : {1, 2, 3})
      target->execute(
          fmt::format("UPDATE accounts SET cents = -1, note = 'wrong' WHERE id = {}", id));
    home.command("VERIFY REPLICAT rep, REPAIR");
    home.command("VERIFY REPLICAT rep");
  }
  clerk.finish();
  CHECK(pipeline.difference(kBankTables) == kEqual);
}

TEST_CASE_METHOD(LoadedPair, "more differences than one round can hold are repaired too") {
  create_bank(*source);
  fill_bank(*source, 120'000);
  load();
  target->execute("UPDATE accounts SET note = NULL");
  CHECK_THAT(home.failing_command("VERIFY REPLICAT rep"), Contains("accounts in at least"));
  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"), Contains("Repaired 120,000 rows"));
  CHECK(pipeline.difference(kBankTables) == kEqual);
}

TEST_CASE_METHOD(LoadedPair,
                 "the last bit of a float, the end of a long value and NULL all count") {
  source->execute(
      fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, x DOUBLE PRECISION, doc TEXT); INSERT "
                  "INTO t VALUES (1, 0.5, 'a'), (2, 0, '{}a'), (3, 0, '')",
                  std::string(300'000, 'x')));
  load();
  CHECK_THAT(verify().output, Contains("Equal: 1 table, 3 rows."));

  target->execute(
      fmt::format("UPDATE t SET x = x + CAST(1 AS DOUBLE PRECISION) / 9007199254740992 WHERE id = "
                  "1; UPDATE t SET doc = '{}b' WHERE id = 2; UPDATE t SET doc = NULL WHERE id = 3",
                  std::string(300'000, 'x')));
  const Outcome outcome = verify({"--tables", "T"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output,
             Contains("(id = 1): x is 0.5 on the source and 0.5000000000000001 on the target") &&
                 Contains("(id = 2): doc differs in more than is shown") &&
                 Contains("(id = 3): doc is  on the source and NULL"));
}

TEST_CASE_METHOD(LoadedPair, "one row is found among others that are too large to fetch together") {
  source->execute("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, doc TEXT)");
  source->execute(with_numbers(40) + fmt::format("INSERT INTO t SELECT i, 0, '{}' FROM n",
                                                 std::string(1'000'000, 'x')));
  source->execute("ANALYZE t");
  load();
  target->execute("UPDATE t SET n = 1 WHERE id = 7");
  CHECK_THAT(home.command("VERIFY REPLICAT rep, REPAIR"),
             Contains("(id = 7): n is 0 on the source and 1") && Contains("Repaired 1 row"));
}

TEST_CASE_METHOD(LoadedPair, "VERIFY follows the MAPs, and verify says when it cannot tell") {
  source->execute(
      "CREATE TABLE t (a INTEGER PRIMARY KEY, b VARCHAR(5)); INSERT INTO t VALUES (1, 'x'), (2, "
      "'y')");
  target->execute(
      "CREATE TABLE u (own INTEGER DEFAULT 7, b VARCHAR(9), a BIGINT PRIMARY KEY); CREATE TABLE v "
      "(a INTEGER, b VARCHAR(5))");
  pipeline.options().maps = map("t", "u") + map("t", "v");
  load();
  target->execute(
      "UPDATE u SET own = 8, b = 'z' WHERE a = 1; INSERT INTO u VALUES (9, 'new', 3); INSERT INTO "
      "v VALUES (2, 'y')");
  home.command("VERIFY REPLICAT rep, REPAIR");
  CHECK(target->rows("u") == Rows{"7|y|2", "8|x|1"});
  CHECK(target->rows("v") == Rows{"1|x", "2|y"});

  CHECK(verify().status == 1);
  CHECK_THAT(verify().output, Contains("the target has no table"));
  CHECK(verify({"--tables", "absent"}).status == 2);
  CHECK(home.trailspan({"verify", source->url(), "sqlite:" + (home.path() / "absent.db").string()})
            .status == 2);
  CHECK(!exists(home.path() / "absent.db"));
}

}  // namespace
}  // namespace trailspan::test
