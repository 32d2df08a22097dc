// Callers that must be refused while replication goes on, and the least that a database must allow.
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/net/channel.h"
#include "common/net/sockets.h"
#include "common/protocol/trail_link.h"
#include "tests/support/proxy.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

struct Guarded : Scenario {
  Guarded() : Scenario{{.two_homes = true}} {
    pipeline.on_both("CREATE TABLE t (n int)");
    pipeline.start();
    manager = there.process_id("MGR");
  }

  // Also with a pump that has to call anew.
  void check_that_it_goes_on() {
    for (const char* command : {"INFO pmp", "STOP pmp\nSTART pmp"}) {
      home.command(command);
      source.execute("INSERT INTO t VALUES (1)");
      CHECK(pipeline.difference({"t"}) == kEqual);
    }
    CHECK(there.process_id("MGR") == manager);
  }

  Home& there = pipeline.target_home();
  pid_t manager = 0;
};

TEST_CASE_METHOD(Guarded, "a caller with an unknown key gets no trail") {
  const net::Identity stranger{random_bytes(32)};
  net::Channel link = net::Channel::connect("127.0.0.1", there.port(), stranger, 10s);
  CHECK_THROWS_WITH(protocol::open_outlet(std::move(link), {},
                                          {GroupName{"PMP"}, trail::Name{"./dirdat/bb"}, 10s}),
                    Contains("not one of its peers"));
  check_that_it_goes_on();
}

TEST_CASE_METHOD(Guarded, "an oversized message is refused before it is read") {
  // A length of 4 GB, and a kind.
  const Outcome outcome = run({{"bash", "-c", R"(
    cd "$1" && openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -keyout key -out cert 2>/dev/null &&
    printf '\xff\xff\xff\xff\x0a' | timeout 8 openssl s_client -quiet -key key -cert cert -connect "127.0.0.1:$2")",
                                "-", home.path(), std::to_string(there.port())}});
  CHECK(outcome.status != 124);  // it has not waited for the rest
  CHECK_THAT(there.event_log(), Contains("Refused") && Contains("too long"));
  CHECK(megabytes(manager, "VmHWM") < 500);
  check_that_it_goes_on();
}

TEST_CASE_METHOD(Guarded, "a thousand silent connections take no more than their share") {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  std::vector<Descriptor> callers(1000);
  for (Descriptor& each : callers) each = connect_to(there.port());
  const auto is_closed = [](const Descriptor& each) { return wait_readable(each.get(), 0s); };
  wait_until(
      "all but the latest are closed",
      [&] { return std::ranges::count_if(callers, is_closed) >= 1000 - 64; }, 9s);
  check_that_it_goes_on();
}

TEST_CASE_METHOD(Guarded, "another user of the host is refused, even if the folders are open") {
  if (geteuid() != 0) {
    WARN("Skipped, since only root can act as another user.");
    return;
  }
  output_of({"chmod", "-R", "a+rwX", there.path()});
  const Path copy = there.path() / "ggsci";
  copy_file(program("ggsci"), copy);
  const auto as_other = [](std::vector<std::string> command) {
    command.insert(command.begin(),
                   {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"});
    return run({command});
  };
  const Outcome refused = as_other({copy, "--home", there.path(), "-c", "STOP rep"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.output, Contains("it belongs to user 0"));

  // Past the client's own check: the manager hangs up at once.
  REQUIRE(seteuid(65534) == 0);
  const auto socket = net::connect_local(there.path() / "dirpcs/MGR.sock");
  REQUIRE(seteuid(0) == 0);
  CHECK(wait_readable(socket.value().get(), 9s));
  std::array<char, 1> answer{};
  CHECK(recv(socket.value().get(), answer.data(), answer.size(), 0) == 0);
  check_that_it_goes_on();
}

TEST_CASE("the privileges in the manual are enough, over connections that are verified") {
  const TemporaryFolder keys;
  const std::string certificate = keys.path() / "cert";
  output_of({"bash", "-c", R"(
    cd "$1" && chmod 755 . && for each in cert other; do
      openssl req -x509 -newkey ed25519 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1 -keyout $each.key -out $each
    done && if [ "$EUID" = 0 ]; then chown postgres cert.key; fi)",
             "-", keys.path()});
  PostgresServer server{
      {"ssl = on", fmt::format("ssl_cert_file = '{0}'\nssl_key_file = '{0}.key'", certificate)}};
  Scenario sites{{}, server, server};
  sites.pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY)");
  sites.source.execute("INSERT INTO t VALUES (1)");
  sites.home.command(
      fmt::format("DBLOGIN SOURCEDB {}\nADD SCHEMATRANDATA public", sites.source.url()));

  // The manual's own statements.
  const std::string manual = read_text(source_folder() / "docs/security.md");
  for (const auto& [side, role] : {std::pair{&sites.source, "capture"}, {&sites.target, "apply"}}) {
    const std::size_t start = manual.find(fmt::format("CREATE ROLE {} ", role));
    std::string script = manual.substr(start, manual.find("```", start) - start);
    if (const auto name = script.find("shop"); name != std::string::npos)
      script.replace(name, 4, side->name());
    side->execute(script);
  }
  const auto url = [&](const PostgresDatabase& side, const char* role,
                       const std::string& authority) {
    return side.url_for(role) + "?sslmode=verify-full&sslrootcert=" + authority;
  };
  CHECK_THAT(sites.home.failing_command("DBLOGIN SOURCEDB " +
                                        url(sites.source, "capture", keys.path() / "other")),
             Contains("certificate verify failed"));
  sites.pipeline.options().source_url = url(sites.source, "capture", certificate);
  sites.pipeline.options().target_url = url(sites.target, "apply", certificate);
  sites.pipeline.start();
  sites.home.command("LOAD REPLICAT rep");
  sites.source.execute(
      "TRUNCATE t; INSERT INTO t VALUES (2), (3); UPDATE t SET id = 4 WHERE id = 2; DELETE FROM t "
      "WHERE id = 3");
  CHECK(sites.pipeline.difference({"t"}) == kEqual);
  sites.home.command("VERIFY REPLICAT rep");
  CHECK(server.admin().query(
            "SELECT DISTINCT usename, ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) "
            "WHERE usename <> 'admin' ORDER BY 1") == Rows{"apply|t", "capture|t"});
}

}  // namespace
}  // namespace trailspan::test
