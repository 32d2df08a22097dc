// What `cmake --install` puts under a prefix, used from outside the checkout.
#include <unistd.h>

#include <regex>

#include "common/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

struct Installed {
  Installed() {
    output_of({"cmake", "--install", program("").parent_path().parent_path(), "--prefix", prefix});
    output_of({"chmod", "-R", "a+rwX", folder.path()});
  }

  // As an ordinary user, in a folder of its own.
  [[nodiscard]] Outcome shell(const std::string& script) const {
    std::vector<std::string> command{"bash", "-ec",
                                     fmt::format("cd {}; {}", folder.path().string(), script)};
    if (geteuid() == 0)
      command.insert(command.begin(),
                     {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"});
    return run({command, "", {fmt::format("PATH={}/bin:/usr/bin", prefix.string())}});
  }

  TemporaryFolder folder;
  Path prefix = folder.path() / "prefix";
};

TEST_CASE_METHOD(Installed, "an ordinary user replicates with the installed programs") {
  const Outcome outcome = shell(R"(
    export TRAILSPAN_HOME=home; trap 'trailspan remove' EXIT
    sqlite3 shop.db 'CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)'
    trailspan replicate sqlite:shop.db sqlite:copy.db
    sqlite3 -cmd '.timeout 9000' shop.db 'INSERT INTO t VALUES (2)'
    ggsci -c 'WAIT REPLICAT rep'
    logdump -c 'OPEN dirdat/aa' -c COUNT
    trailspan reverse --version
    sqlite3 -cmd '.timeout 9000' copy.db "SELECT 'rows ' || group_concat(id) FROM t")");
  CAPTURE(outcome.output);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("rows 1,2\n") && Contains("reverse (Trailspan)"));
  CHECK(disk().list(prefix / "bin").size() == 3);
}

TEST_CASE_METHOD(Installed, "systemd accepts the unit") {
  const Path unit = prefix / "lib/systemd/system/trailspan@.service";
  output_of({"chmod", "644", unit});
  CHECK_THAT(read_text(unit), Contains("ExecStart=" + prefix.string() + "/lib/trailspan/manager"));
  CHECK(output_of({"systemd-analyze", "verify", "--man=no", unit}).empty());
}

TEST_CASE_METHOD(Installed, "the man pages and the completion know every option") {
  const std::string command =
      GENERATE("ggsci", "logdump", "trailspan replicate", "trailspan verify", "trailspan snapshot",
               "trailspan reverse");
  const std::string name = command.substr(0, command.find(' '));
  const Outcome page =
      shell(fmt::format("groff -man -Tascii -P-cbou -ww -rHY=0 prefix/share/man/man1/{}.1", name));
  CHECK_THAT(page.output, !Contains("warning"));
  const auto complete = [&](const std::string& line) {
    return shell(fmt::format(R"(. prefix/share/bash-completion/completions/{0}; COMP_WORDS=({1})
      COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _trailspan {0}; echo "${{COMPREPLY[*]}}")",
                             name, line))
        .output;
  };
  const std::string offered = complete(command + " --");
  const std::string help = shell(command + " --help").output;
  const std::regex option{"--[a-z-]+"};
  for (std::sregex_iterator each{help.begin(), help.end(), option}; each != std::sregex_iterator{};
       ++each) {
    CHECK_THAT(page.output, Contains(each->str()));
    CHECK_THAT(offered, Contains(each->str()));
  }
  if (name == "trailspan") CHECK(complete("trailspan re") == "replicate remove reverse\n");
}

}  // namespace
}  // namespace trailspan::test
