// What HTTPPORT serves, as Prometheus and a browser see it.
#include <sys/socket.h>
#include <unistd.h>

#include "manager/overview.h"
#include "tests/support/proxy.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

constexpr const char* kOddTable = R"("<img src=x onerror=alert(1)>\""")";

struct Watched : Scenario {
  explicit Watched(std::uint16_t free = free_port())
      : Scenario{{.manager = fmt::format("HTTPPORT {}\nAUTORESTART ER *, WAITSECONDS 0", free)}},
        port{free} {
    pipeline.on_both(fmt::format("CREATE TABLE {} (id text PRIMARY KEY)", kOddTable));
    pipeline.options().source_url = source.url_for("admin:hush-hush");
  }

  void insert(Database& side, const std::string& id) const {
    side.execute(fmt::format("INSERT INTO {} VALUES ('{}')", kOddTable, id));
  }

  [[nodiscard]] std::string ask(const std::string& request) const {
    const Descriptor socket = connect_to(port);
    send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
    std::string answer;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = recv(socket.get(), buffer.data(), buffer.size(), 0)) > 0;)
      answer.append(buffer.data(), static_cast<std::size_t>(size));
    return answer;
  }

  [[nodiscard]] std::string get(const std::string& path) const {
    const std::string answer =
        ask(fmt::format("GET {} HTTP/1.1\r\nHost: localhost:{}\r\n\r\n", path, port));
    REQUIRE_THAT(answer, StartsWith("HTTP/1.1 200"));
    return answer.substr(answer.find("\r\n\r\n") + 4);
  }

  // The page after its script has run for a few seconds.
  [[nodiscard]] std::string browse() const {
    const TemporaryFolder profile;
    std::vector<std::string> command{"chromium",
                                     "--headless",
                                     "--disable-gpu",
                                     "--no-first-run",
                                     "--disable-background-networking",
                                     "--disable-component-update",
                                     "--disable-sync",
                                     "--disable-quic",
                                     "--virtual-time-budget=3000",
                                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                                     "--user-data-dir=" + profile.path().string(),
                                     "--dump-dom",
                                     fmt::format("http://127.0.0.1:{}/", port)};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    return output_of(command);
  }

  std::uint16_t port;
};

TEST_CASE_METHOD(Watched, "the metrics count what has happened, and promtool accepts them") {
  pipeline.options().maps =
      "REPERROR (MISSING, DISCARD)\n"
      "MAP public.*, TARGET public.*, RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, IGNORE));";
  insert(source, "lone");
  pipeline.start();
  home.kill("pmp");
  insert(target, "both");
  for (const char* id : {"both", "new"}) insert(source, id);
  source.execute(fmt::format("DELETE FROM {} WHERE id = 'lone'", kOddTable));
  home.await_state("pmp", "RUNNING");
  pipeline.wait_until_caught_up();
  std::string metrics;
  wait_until("the source has been asked", [&] {
    metrics = get("/metrics");
    return metrics.find("trailspan_retained_log_bytes{group=\"EXT\"} ") != std::string::npos;
  });

  const std::string name = R"("public.<img src=x onerror=alert(1)>\\\"")";
  const std::string table = fmt::format("group=\"REP\",source={0},target={0}", name);
  for (const std::string& line :
       {fmt::format("trailspan_rows_total{{{},operation=\"inserts\"}} 2\n", table),
        fmt::format("trailspan_conflicts_total{{{}}} 1\n", table),
        fmt::format("trailspan_discards_total{{{}}} 1\n", table),
        std::string{"trailspan_group_state{group=\"REP\",state=\"running\"} 1\n"},
        std::string{"trailspan_restarts_total{group=\"PMP\"} 1\n"},
        std::string{"trailspan_lag_seconds{group=\"EXT\"} "}})
    CHECK_THAT(metrics, Contains(line));
  CHECK_THAT(metrics, Matches(R"([^]*trailspan_trail_bytes\{trail="./dirdat/bb"\} [1-9][^]*)"));
  const Outcome checked = run({{"promtool", "check", "metrics"}, metrics});
  CHECK(std::pair{checked.status, checked.output} == std::pair{0, std::string{}});
  CHECK_THAT(output_of({"promtool", "check", "rules", source_folder() / "config/alerts.yml"}),
             Contains("SUCCESS"));
}

TEST_CASE_METHOD(Watched, "the page draws the pipeline, keeps names as text, and shows no value") {
  pipeline.start();
  insert(source, "first");
  insert(target, "4111-1111");
  insert(source, "4111-1111");
  CHECK_THAT(home.await_abend("rep"), Contains("4111-1111"));

  const std::string page = browse();
  CHECK_THAT(
      page,
      Contains("2 of 3 groups running") && Contains("REP: cannot insert row ...") &&
          Contains(">public.&lt;img src=x onerror=alert(1)&gt;\\\"</td><td class=\"number\">2<"));
  CHECK(occurrences(page, "<g class=\"node ") == 7);
  CHECK(occurrences(page, "<g class=\"node ABENDED") == 1);
  CHECK(occurrences(page, "<polyline") == 6);
  CHECK_THAT(page, !Contains("<img"));
  CHECK_THAT(page + get("/status.json") + get("/metrics"), !Contains("4111") && !Contains("hush"));
}

TEST_CASE_METHOD(Watched, "the server only reads, only for this host, and outlasts bad callers") {
  home.command("START MANAGER");
  std::vector<Descriptor> silent(200);
  for (Descriptor& each : silent) each = connect_to(port);
  CHECK_THAT(ask("POST / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  CHECK_THAT(ask("GET / HTTP/1.1\r\nHost: elsewhere.test\r\n\r\n"), StartsWith("HTTP/1.1 403"));
  CHECK_THAT(ask("GET /../GLOBALS HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 404"));
  CHECK(ask("GET /" + std::string(20'000, 'x')).empty());
  CHECK_THAT(get("/?any"), Contains("<title>Trailspan</title>"));

  home.write_parameters("mgr", fmt::format("PORT {}", home.port()));
  home.command("REFRESH MANAGER");
  CHECK(connect_to(port).get() < 0);
}

TEST_CASE("a message is cut before whatever might be a value") {
  using manager::without_values;
  CHECK(without_values("cannot update row (id = 7) of s.t: why") == "cannot update row ...");
  CHECK(without_values("dirprm/rep.prm:3:1: cannot work out c: 'x' is no date") ==
        "dirprm/rep.prm:3:1: cannot work out c ...");
  CHECK(without_values("Retrying: cannot write to s: Key (a)=(1) exists") ==
        "Retrying: cannot write to s ...");
  CHECK(without_values("Loading: 1 of 2 tables, 5 of about 9 rows.") ==
        "Loading: 1 of 2 tables, 5 of about 9 rows.");
}

}  // namespace
}  // namespace trailspan::test
