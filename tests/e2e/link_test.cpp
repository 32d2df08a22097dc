// The pump's link to another home: pairing, resuming, and what the receiver refuses.
#include <sys/socket.h>

#include "tests/support/proxy.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

struct TwoHomes : Scenario {
  TwoHomes() : Scenario{{.two_homes = true, .link = ", TIMEOUT 2"}} {
    pipeline.on_both("CREATE TABLE t (note text)");
    pipeline.options().pump_port = proxy.port();
  }

  void insert(int rows = 1) {
    source.execute(
        fmt::format("INSERT INTO t SELECT 'in plain sight ' || repeat('x', 100) "
                    "FROM generate_series(1, {})",
                    rows));
  }
  void send_to(const std::string& trail) {
    home.write_parameters(
        "more", fmt::format("EXTRACT more\nRMTHOST 127.0.0.1, MGRPORT {}\nRMTTRAIL {}\nTABLE *.*;",
                            proxy.port(), trail));
    home.command("ADD EXTRACT more, EXTTRAILSOURCE ./dirdat/aa");
  }

  Home& there = pipeline.target_home();
  Proxy proxy{there.port()};
};

TEST_CASE_METHOD(TwoHomes,
                 "a link that is cut, deaf or stalled resends nothing and skips nothing") {
  pipeline.start();
  for (const auto fault : {&Proxy::cut, &Proxy::drop_answers, &Proxy::stall}) {
    pipeline.wait_until_caught_up();
    const int connections = proxy.connections();
    (proxy.*fault)();
    insert(1000);
    CHECK(pipeline.difference({"t"}) == kEqual);
    CHECK(proxy.connections() > connections);
  }
  CHECK_THAT(home.report("pmp"), Contains("nothing came for 2 seconds") && !Contains("ERROR"));
}

TEST_CASE_METHOD(TwoHomes, "an idle link stays up, and is found out if it dies") {
  pipeline.start();
  pipeline.wait_until_caught_up();
  const int connections = proxy.connections();
  const Instant quiet_until = now() + 5s;
  wait_until("it has outlived its timeout",
             [&] { return proxy.connections() != connections || now() > quiet_until; });
  CHECK(proxy.connections() == connections);

  proxy.stall();
  wait_until("the pump has called again", [&] { return proxy.connections() > connections; });
}

TEST_CASE_METHOD(TwoHomes, "COMPRESS makes the traffic smaller") {
  const bool compress = GENERATE(false, true);
  if (compress) pipeline.options().link = ", COMPRESS";
  pipeline.start();
  insert(20'000);
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK((proxy.bytes_to_server() < 200'000) == compress);
}

TEST_CASE_METHOD(TwoHomes, "a pump waits for a manager that is down") {
  pipeline.add();
  there.command("STOP MANAGER !");
  CHECK_THAT(home.command("START ER *"),
             Contains("WARNING: Retrying: no contact with the manager"));
  insert();
  there.command("START MANAGER\nSTART rep");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(TwoHomes, "a remote trail that has lost files stops the pump") {
  pipeline.options().megabytes = 1;
  pipeline.start();
  insert(30'000);
  pipeline.wait_until_caught_up();
  pipeline.stop();
  const std::vector<std::string> files = there.trail_files("bb");
  REQUIRE(files.size() > 2);

  const bool all = GENERATE(false, true);
  for (std::size_t i = all ? 0 : files.size() - 1; i < files.size(); ++i) {
    disk().remove(there.path() / "dirdat" / files[i]);
  }
  CHECK_THAT(start_until_abend("pmp"), Contains("is missing"));
  CHECK_THAT(start_until_abend("rep"), Contains(files.back() + ": it is missing"));
}

TEST_CASE_METHOD(TwoHomes, "another trail cannot be sent into an old one's files") {
  pipeline.start();
  pipeline.wait_until_caught_up();
  pipeline.stop();
  home.command(
      "DELETE ER * !\nADD EXTRACT ext, TRANLOG, BEGIN NOW\nADD EXTRACT pmp, EXTTRAILSOURCE "
      "./dirdat/aa");
  CHECK_THAT(home.failing_command("START ext"), Contains("the changes of another extract"));
  for (const std::string& file : home.trail_files("aa"))
    disk().remove(home.path() / "dirdat" / file);
  home.command("START ext");
  CHECK_THAT(home.failing_command("START pmp"),
             Contains("the changes of another extract or input trail"));
}

TEST_CASE_METHOD(TwoHomes, "a peer writes only the trails that it is allowed") {
  pipeline.start();
  const std::string trail = GENERATE("./dirprm/xx", "./dirdat/../xx", "./dirdat/other");
  home.pair_with(there, proxy.port(), ", RMTTRAIL ./dirdat/b*");
  send_to(trail);
  CHECK_THAT(home.failing_command("START more"), Contains("this peer may write only ./dirdat/b*"));
  CHECK_FALSE(exists(there.path() / (trail + "000000000")));
}

TEST_CASE_METHOD(TwoHomes, "both ends must know each other") {
  pipeline.start();
  insert();
  CHECK(pipeline.difference({"t"}) == kEqual);

  SECTION("a deleted peer is cut off") {
    there.command("DELETE PEER sender");
    CHECK_THAT(home.await_abend("pmp"), Contains("is not one of its peers"));
  }
  SECTION("a pump tells a stranger nothing") {
    const Home stranger;
    stranger.command("START MANAGER");
    home.command("STOP pmp");
    home.write_parameters("pmp", fmt::format("EXTRACT pmp\nRMTHOST 127.0.0.1, MGRPORT {}\n"
                                             "RMTTRAIL ./dirdat/bb\nTABLE *.*;",
                                             stranger.port()));
    CHECK_THAT(home.failing_command("START pmp"),
               Contains("not paired with it") && Contains("ADD PEER"));
    CHECK(stranger.trail_files("bb").empty());
  }
  SECTION("a code works once, and only with the home that made it") {
    const Home third;
    const std::string invitation = there.command("ADD PEER third");
    const std::string code = invitation.substr(invitation.rfind("CODE "));
    const auto pair = [&](std::uint16_t port) {
      return fmt::format("PAIR RMTHOST 127.0.0.1, MGRPORT {}, {}", port, code);
    };
    CHECK_THAT(third.failing_command(pair(home.port())), Contains("not one of its own"));
    third.command(pair(there.port()));
    CHECK_THAT(home.failing_command(pair(there.port())), Contains("has been used"));
    CHECK_THAT(third.event_log() + there.event_log(), !Contains(code.substr(40, 20)));
    CHECK(occurrences(there.command("INFO PEERS"), "PAIRED") == 2);
  }
}

TEST_CASE_METHOD(TwoHomes, "silent and plain-text callers do not keep a pump out") {
  pipeline.add();
  std::vector<Descriptor> callers;
  callers.reserve(200);
  for (int i = 0; i < 200; ++i) callers.push_back(connect_to(there.port()));
  const std::string_view request = "GET / HTTP/1.0\r\n\r\n";
  REQUIRE(send(callers.back().get(), request.data(), request.size(), MSG_NOSIGNAL) > 0);
  pipeline.start();
  insert();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a pump passes only its tables, and may write a trail of its own home") {
  pipeline.on_both("CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO b VALUES (0)");
  pipeline.add();
  home.write_parameters(
      "pmp", "EXTRACT pmp\nEXTTRAIL ./dirdat/bb\nTABLE public.*;\nTABLEEXCLUDE public.b");
  pipeline.start();
  source.execute("INSERT INTO a VALUES (1); TRUNCATE b; INSERT INTO b VALUES (1)");
  CHECK(pipeline.difference({"a"}) == kEqual);
  CHECK(target.rows("b") == Rows{"0"});
}

}  // namespace
}  // namespace trailspan::test
