#include <random>

#include "tests/contract/one_engine.h"
#include "tests/support/bank.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(OneEngine,
                 "several trails of one extract, and of one pump, each get every change once") {
  CAPTURE(engine);
  const auto second = create_database(engine, Side::target);
  const auto third = create_database(engine, Side::target);
  for (Database* each : {source.get(), target.get(), second.get(), third.get()}) {
    create_bank(*each);
    fill_bank(*each, 100);
  }
  pipeline.start();
  pipeline.wait_until_caught_up();
  home.command("STOP EXTRACT *");
  const auto append = [&](const std::string& group, const std::string& text) {
    home.write_parameters(group, read_text(home.path() / "dirprm" / (group + ".prm")) + text);
  };
  append("ext",
         fmt::format(
             "RMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL ./dirdat/cc, MEGABYTES 1\nTABLE {}.payments;",
             home.port(), schema));
  append("pmp", "EXTTRAIL ./dirdat/dd\nTABLE *.*;");
  for (const auto& [name, database] : {std::pair{"cc", second.get()}, {"dd", third.get()}}) {
    home.write_parameters(name, fmt::format("REPLICAT {}\nTARGETDB {}\nMAP *.*, TARGET {}.*;", name,
                                            database->url(), database->schema()));
    home.command(fmt::format("ADD REPLICAT {0}, EXTTRAIL ./dirdat/{0}", name));
  }
  home.command("START ER *");
  const Rows accounts = second->rows("accounts");

  BankClerk clerk{*source, 100};
  std::mt19937 random{Catch::rngSeed()};
  for (int round = 0; round < 12; ++round) {
    clerk.await_progress();
    // Without the manager, the local trails go on for a sync that the remote ones miss.
    home.kill(std::array{"EXT", "PMP", "MGR"}.at(random() % 3));
    clerk.await_progress();
    home.command("START MANAGER\nSTART ER *");
  }
  clerk.finish();
  home.command("WAIT cc\nWAIT dd");
  CHECK(pipeline.difference(kBankTables) == kEqual);
  CHECK(difference(*source, *second, {"payments"}) == kEqual);
  CHECK(second->rows("accounts") == accounts);
  CHECK(difference(*source, *third, kBankTables) == kEqual);
  CHECK_THAT(home.command("INFO RMTTRAIL *\nSTATS ext"),
             Contains("Extract Trail: ./dirdat/cc") && Contains("Output to ./dirdat/aa:"));

  // A trail that was left out for a while cannot just be taken up again.
  const std::string both = read_text(home.path() / "dirprm/ext.prm");
  home.command("STOP ext");
  home.write_parameters("ext", both.substr(0, both.find("RMTHOST")));
  CHECK_THAT(home.failing_command("START ext"), Contains("run DELETE RMTTRAIL ./dirdat/cc"));
  home.command("DELETE RMTTRAIL ./dirdat/cc\nSTART ext");
  source->execute("DELETE FROM payments");
  home.command("WAIT rep\nSTOP ext");
  home.write_parameters("ext", both);
  CHECK_THAT(home.failing_command("START ext"), Contains("one has missed changes"));
}

struct Encrypted : OneEngine {
  Encrypted() : OneEngine{{.two_homes = true}} {
    pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, card TEXT)");
    pipeline.options().tables = fmt::format("ENCRYPTTRAIL AES256\nTABLE {}.*;", schema);
    pipeline.add();
  }

  [[nodiscard]] static std::string trails_of(const Home& of) {
    std::string bytes;
    for (const std::string& file : of.trail_files(""))
      bytes += read_text(of.path() / "dirdat" / file);
    return bytes;
  }

  void copy_wallet() const {
    copy(home.path() / "dirwlt", far.path() / "dirwlt",
         std::filesystem::copy_options::skip_existing | std::filesystem::copy_options::recursive);
  }

  Home& far = pipeline.target_home();
};

TEST_CASE_METHOD(
    Encrypted,
    "an encrypted trail stays so through a pump and reverse, and opens only with its keys") {
  CAPTURE(engine);
  CHECK_THAT(home.failing_command("START ext"), Contains("Run ADD MASTERKEY."));
  home.command("CREATE WALLET\nOPEN WALLET\nADD MASTERKEY\nSTART ER *");
  source->execute("INSERT INTO t VALUES (1, 'first-plain-text')");
  std::ignore = far.ggsci("START rep");
  CHECK_THAT(far.await_abend("rep"),
             Contains("this home lacks master key") && Contains("Copy dirwlt/"));

  home.command("RENEW MASTERKEY\nSEND ext ROLLOVER");
  CHECK(json("INFO MASTERKEY", {"/keys/0/is_current", "/keys/1/is_current"}) == "false|true");
  copy_wallet();
  home.command("KILL ER *\nSTART ER *");
  source->execute(
      fmt::format("INSERT INTO t VALUES (2, '{}-plain-text')", std::string(300'000, 'x')));
  far.write_parameters("rep", read_text(far.path() / "dirprm/rep.prm") + "DECRYPTTRAIL");
  far.command("START rep");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(dump("aa", {"/after/id"}) == Rows{"1", "2"});
  output_of({program("reverse"), "--home", home.path(), "dirdat/aa", "dirdat/zz"});
  CHECK(dump("zz", {"/before/id"}) == Rows{"2", "1"});
  const std::string bytes = trails_of(home) + trails_of(far);
  CHECK(bytes.size() > 900'000);
  CHECK(occurrences(bytes, "plain-text") + occurrences(bytes, "card") == 0);

  // DECRYPTTRAIL takes nothing that anyone could have written.
  home.command("STOP pmp\nALTER pmp, ETROLLOVER\nSTART pmp");
  far.command("WAIT rep");
  home.command("STOP pmp");
  home.write_parameters("pmp", "NOENCRYPTTRAIL\n" + read_text(home.path() / "dirprm/pmp.prm"));
  home.command("START pmp");
  source->execute("INSERT INTO t VALUES (3, 'x')");
  CHECK_THAT(far.await_abend("rep"), Contains("it is not encrypted"));
}

}  // namespace
}  // namespace trailspan::test
