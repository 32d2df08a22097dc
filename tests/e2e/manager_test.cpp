// Supervision, systemd and purging.
#include <csignal>

#include "common/net/sockets.h"
#include "tests/support/proxy.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

// A pump with no input runs without any database.
void add_idle_group(const Home& home, const std::string& name) {
  home.write_parameters(name, fmt::format("EXTRACT {0}\nEXTTRAIL ./dirdat/{0}\nTABLE *.*;", name));
  home.command(fmt::format("ADD EXTRACT {}, EXTTRAILSOURCE ./dirdat/in", name));
}

void await_log(const Home& home, const std::string& text, std::size_t times = 1) {
  wait_until("the log says: " + text, [&] { return occurrences(home.event_log(), text) >= times; });
}

TEST_CASE("AUTORESTART restarts a killed group until its RETRIES are spent") {
  const Home home{"AUTORESTART EXTRACT a*, RETRIES 1, WAITSECONDS 0"};
  add_idle_group(home, "a1");
  add_idle_group(home, "b1");
  home.command("START MANAGER\nSTART *");
  home.kill("b1");
  for (int restart = 0; restart < 2; ++restart) {
    home.kill("a1");
    home.await_state("a1", "RUNNING");
  }
  home.kill("a1");
  await_log(home, "EXTRACT A1 is not restarted, because it has had all its RETRIES");
  CHECK(home.state("a1") == "ABENDED");
  CHECK(home.state("b1") == "ABENDED");
  CHECK_THAT(home.command("INFO b1"), Contains("was killed by signal 9"));
}

TEST_CASE("AUTORESTART leaves a group that was stopped, or that needs an operator") {
  const Home home{"AUTORESTART ER *, WAITSECONDS 0"};
  add_idle_group(home, "stopped");
  add_idle_group(home, "wrong");
  home.write_parameters("wrong", "EXTRACT wrong\nEXTRAIL ./dirdat/ww");
  home.command("START MANAGER\nSTART stopped\nSTOP stopped");
  CHECK(home.failing_command("START wrong") ==
        "ERROR: EXTRACT WRONG abended: dirprm/wrong.prm:2:1: expected a parameter, not 'EXTRAIL'. "
        "Did you mean EXTTRAIL?\n");
  await_log(home, "EXTRACT WRONG is not restarted, because it needs an operator");
  CHECK(home.state("stopped") == "STOPPED");
  CHECK(occurrences(home.event_log(), "OGG-00975") == 2);
}

TEST_CASE("a restart waits for WAITMINUTES, and STOP calls it off") {
  const Home home{"AUTORESTART ER *, WAITMINUTES 1"};
  add_idle_group(home, "a");
  home.command("START MANAGER\nSTART a");
  home.kill("a");
  CHECK(home.state("a") == "ABENDED");
  home.write_parameters("mgr",
                        fmt::format("PORT {}\nAUTORESTART ER *, WAITSECONDS 0", home.port()));
  home.command("STOP a\nSTOP MANAGER !\nSTART MANAGER");
  CHECK(home.state("a") == "ABENDED");
}

TEST_CASE("a new manager takes over the groups that still run, and starts no second copy") {
  const Home home{"AUTOSTART ER *\nAUTORESTART ER *, WAITSECONDS 0"};
  add_idle_group(home, "a");
  home.command("START MANAGER");
  home.await_state("a", "RUNNING");
  const pid_t first = home.process_id("a");

  if (GENERATE(true, false)) {
    home.kill("MGR");
  } else {
    REQUIRE(home.ggsci("stop mgr\ny\n").status == 0);
  }
  CHECK_THAT(home.command("INFO ALL\nINFO MGR"),
             Contains("MANAGER     STOPPED\nEXTRACT     RUNNING") && Contains("Manager is DOWN!"));
  CHECK_THAT(home.command("START MANAGER\nSTART a"), Contains("EXTRACT A is already running."));
  CHECK(home.process_id("a") == first);
  for (const auto& second : {Launch{{program("pump"), "--home", home.path(), "--group", "a"}},
                             Launch{{program("manager"), "--home", home.path()}}}) {
    CHECK_THAT(run(second).output, Contains("is already running in this home"));
  }
  CHECK(home.state("a") == "RUNNING");

  home.kill("a");
  wait_until("it is back", [&] { return home.process_id("a") != 0; });
}

TEST_CASE("under systemd the manager reports readiness and life, reloads, and stops its groups") {
  const Home home{"AUTOSTART ER *"};
  add_idle_group(home, "a");
  net::Mailbox systemd{home.path() / "notify"};
  const auto await_note = [&](const std::string& note) {
    wait_until(note, [&] { return systemd.take() == note; });
  };
  Subprocess manager{
      {.arguments = {program("manager")},
       .environment = {"TRAILSPAN_HOME=" + home.path().string(), "WATCHDOG_USEC=400000",
                       "NOTIFY_SOCKET=" + (home.path() / "notify").string()}}};
  await_note("READY=1");
  await_note("WATCHDOG=1");
  await_note("WATCHDOG=1");

  const std::uint16_t port = free_port();
  for (const std::string& text : {std::string{"PROT 1"}, fmt::format("PORT {}", port)}) {
    home.write_parameters("mgr", text);
    manager.signal(SIGHUP);
    await_note("RELOADING=1");
    await_note("READY=1");
  }
  // systemd reads its socket all the time; a full one would block the manager.
  const std::jthread reading{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (wait_readable(systemd.descriptor(), 10ms)) systemd.take();
    }
  }};
  CHECK_THAT(manager.output(), Contains("Did you mean PORT?") && Contains("Parameters reloaded."));
  CHECK_THAT(home.command("INFO MANAGER"),
             Contains(fmt::format(".{}, Process ID {}", port, manager.id())));

  home.await_state("a", "RUNNING");
  manager.signal(SIGTERM);
  CHECK(manager.finish().status == 0);
  CHECK(home.state("a") == "STOPPED");
}

TEST_CASE("a port in use is reported with its remedy") {
  const Home home;
  const Descriptor taken = listen_on(home.port());
  CHECK(
      home.failing_command("START MANAGER") ==
      fmt::format("ERROR: cannot listen on port {}: Address already in use. Stop the program that "
                  "has it, or set another PORT in dirprm/mgr.prm.\n",
                  home.port()));
}

struct Purging : Scenario {
  Purging()
      : Scenario{{.manager = "PURGEOLDEXTRACTS ./dirdat/*, USECHECKPOINTS\nCHECKMINUTES 0",
                  .megabytes = 1}} {
    pipeline.on_both("CREATE TABLE t (filler text)");
  }
  // Returns once the pump's input is purged, which shows that purging has had its chance.
  void fill_files() {
    for (int i = 0; i < 6; ++i)
      source.execute("INSERT INTO t SELECT repeat('x', 1000) FROM generate_series(1, 1000)");
    wait_until("the first trail is purged", [&] {
      return home.command("STATS pmp").find(" 6000.00") != std::string::npos &&
             home.trail_files("aa").size() == 1;
    });
  }
};

TEST_CASE_METHOD(Purging, "a file is purged only when every reader is past it") {
  pipeline.add();
  home.write_parameters("slow", "EXTRACT slow\nEXTTRAIL ./dirdat/cc\nTABLE *.*;");
  home.command("ADD EXTRACT slow, EXTTRAILSOURCE " + (home.path() / "dirdat/bb").string());
  home.command("START ext\nSTART pmp\nSTART rep");
  if (GENERATE(false, true)) home.command("START slow\nSTOP slow");
  fill_files();
  CHECK(pipeline.difference({"t"}) == kEqual);
  await_log(home, "EXTRACT SLOW has yet to read");
  CHECK(home.trail_files("bb").front() == "bb000000000");

  home.command("START slow");
  wait_until("the second trail is purged", [&] { return home.trail_files("bb").size() == 1; });
  CHECK(home.trail_files("cc").front() == "cc000000000");  // nothing reads that one
  pipeline.stop();
  pipeline.start();
  source.execute("INSERT INTO t VALUES ('more')");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Purging, "MINKEEPFILES and MINKEEPHOURS keep files that have been read") {
  const bool by_age = GENERATE(false, true);
  home.write_parameters("mgr", read_text(home.path() / "dirprm/mgr.prm") +
                                   "PURGEOLDEXTRACTS ./dirdat/bb*, " +
                                   (by_age ? "MINKEEPHOURS 1" : "MINKEEPFILES 3"));
  pipeline.start();
  fill_files();
  pipeline.wait_until_caught_up();
  if (by_age) {
    const Path oldest = home.path() / "dirdat/bb000000000";
    last_write_time(oldest, last_write_time(oldest) - 2h);
    await_log(home, "Purged ./dirdat/bb000000000");
  } else {
    wait_until("three are left", [&] { return home.trail_files("bb").size() <= 3; });
  }
  home.command("STOP MANAGER !");  // ends any purge that is under way
  CHECK((by_age ? home.trail_files("bb").front() == "bb000000001"
                : home.trail_files("bb").size() == 3));
}

}  // namespace
}  // namespace trailspan::test
