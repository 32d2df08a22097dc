#include "tests/support/home.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <stdexcept>

#include "common/base/descriptor.h"
#include "common/base/text.h"
#include "tests/support/postgres.h"

namespace trailspan::test {

Home::Home(const std::string& manager_parameters) {
  command("CREATE SUBDIRS");
  write_parameters("mgr", fmt::format("PORT {}\n{}\n", port_, manager_parameters));
}

Home::~Home() {
  try {
    kill("MGR");  // first, or it would restart the others
    for (const std::string& file : disk().list(path() / "dirpcs")) {
      if (file.ends_with(".lock")) kill(Path{file}.stem());
    }
  } catch (const std::exception& failure) {
    fmt::print(stderr, "cannot clean up {}: {}\n", path().string(), failure.what());
  }
}

void Home::write_parameters(const std::string& name, const std::string& text) const {
  write_text(path() / "dirprm" / (name + ".prm"), text);
}

std::string Home::report(const std::string& name) const {
  return read_text(path() / "dirrpt" / (to_upper(name) + ".rpt"));
}

std::vector<std::string> Home::trail_files(const std::string& trail) const {
  std::vector<std::string> names = disk().list(path() / "dirdat");
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(trail); });
  std::ranges::sort(names);
  return names;
}

Outcome Home::ggsci(const std::string& script) const {
  return run({.arguments = {program("ggsci"), "--home", path()}, .input = script});
}

Outcome Home::trailspan(std::vector<std::string> arguments, const std::string& input) const {
  arguments.insert(arguments.begin(), program("trailspan"));
  arguments.insert(arguments.end(), {"--home", path()});
  return run({std::move(arguments),
              input,
              {fmt::format("PATH={}:/usr/bin", postgres_program("").string())}});
}

Launch Home::ggsci_launch(const std::string& script) const {
  return {{program("ggsci"), "--home", path(), "-c", script}};
}

std::string Home::expect_status(int status, const std::string& script) const {
  Outcome outcome = run(ggsci_launch(script));
  if (outcome.status == status) return std::move(outcome.output);
  const std::string log = event_log();
  throw std::runtime_error{fmt::format(
      "ggsci ended with {} on:\n{}\nIt said:\n{}\nThe log ends:\n{}", outcome.status, script,
      outcome.output, log.substr(log.size() - std::min<std::size_t>(log.size(), 3000)))};
}

std::string Home::command(const std::string& script) const { return expect_status(0, script); }

std::string Home::failing_command(const std::string& script) const {
  return expect_status(1, script);
}

std::string Home::state(const std::string& group) const {
  const std::string output = command("INFO ALL");
  for (const std::string_view line : split_lines(output)) {
    std::string type;
    std::string state;
    std::string name;
    std::istringstream{std::string{line}} >> type >> state >> name;
    if (name == to_upper(group)) return state;
  }
  throw std::runtime_error{fmt::format("INFO ALL does not list {}:\n{}", group, output)};
}

void Home::await_state(const std::string& group, const std::string& wanted) const {
  wait_until(fmt::format("{} is {}", group, wanted), [&] { return state(group) == wanted; });
}

std::string Home::await_abend(const std::string& group) const {
  await_state(group, "ABENDED");
  return command("INFO " + group);
}

// Asks the kernel who holds the lock, so that this works whatever state the product is in.
pid_t Home::process_id(const std::string& name) const {
  const Path lock_file = path() / "dirpcs" / (to_upper(name) + ".lock");
  if (!exists(lock_file)) return 0;
  const Descriptor file{open(lock_file.c_str(), O_RDONLY | O_CLOEXEC), "open"};
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

void Home::kill(const std::string& name) const {
  const pid_t id = process_id(name);
  if (id <= 0) return;
  ::kill(id, SIGKILL);
  wait_until(name + " is gone", [&] { return !is_alive(id); });
}

void Home::pair_with(const Home& receiver, std::uint16_t port, const std::string& options) const {
  const std::string invitation = receiver.command("ADD PEER sender " + options);
  command(fmt::format("PAIR RMTHOST 127.0.0.1, MGRPORT {}, {}", port,
                      invitation.substr(invitation.rfind("CODE "))));
}

}  // namespace trailspan::test
