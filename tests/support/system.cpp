#include "tests/support/system.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "common/base/bytes.h"
#include "common/base/descriptor.h"
#include "common/base/tool.h"

namespace trailspan::test {

Path program(const std::string& name) {
  const char* const folder = secure_getenv("TRAILSPAN_TEST_PROGRAMS");
  return Path{folder != nullptr ? folder : PROGRAMS_FOLDER} / name;
}

Path source_folder() { return SOURCE_FOLDER; }

void wait_until(const std::string& what, const std::function<bool()>& condition, Duration limit) {
  const Instant deadline = now() + limit;
  for (Duration pause = 1ms; !condition(); pause = std::min<Duration>(pause * 3 / 2, 50ms)) {
    if (now() > deadline) throw std::runtime_error{"timed out waiting until " + what};
    std::this_thread::sleep_for(pause);
  }
}

std::uint16_t free_port() {
  while (true) {
    const auto port = static_cast<std::uint16_t>(10'000 + random_number() % 20'000);
    const Descriptor probe{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
      return port;
    }
  }
}

std::string read_text(const Path& path) {
  std::ostringstream text;
  text << std::ifstream{path, std::ios::binary}.rdbuf();
  return text.str();
}

void write_text(const Path& path, const std::string& text) {
  if (!(std::ofstream{path, std::ios::binary} << text)) {
    throw std::runtime_error{"cannot write " + path.string()};
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "trailspan-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot create " + name};
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Subprocess::Subprocess(const Launch& launch) {
  write_text(files_.path() / "input", launch.input);
  const Descriptor input{open((files_.path() / "input").c_str(), O_RDONLY | O_CLOEXEC), "open"};
  const Descriptor output{
      open((files_.path() / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "open"};
  std::vector<std::string> words{"env"};
  words.insert(words.end(), launch.environment.begin(), launch.environment.end());
  words.insert(words.end(), launch.arguments.begin(), launch.arguments.end());
  const std::vector<char*> pointers = null_terminated(words);

  id_ = fork();
  if (id_ < 0) throw std::runtime_error{"cannot fork"};
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input.get(), STDIN_FILENO);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (chdir("/") == 0) execvp(pointers.front(), pointers.data());
  _exit(127);
}

Subprocess::~Subprocess() {
  if (!is_running()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Subprocess::is_running() {
  if (int status = 0; status_ < 0 && waitpid(id_, &status, WNOHANG) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_ < 0;
}

void Subprocess::signal(int number) {
  if (is_running()) kill(id_, number);
}

Outcome Subprocess::finish(Duration limit) {
  wait_until("a program has ended", [&] { return !is_running(); }, limit);
  return {status_, output()};
}

Outcome run(const Launch& launch) { return Subprocess{launch}.finish(); }

std::string output_of(std::vector<std::string> arguments) {
  const Launch launch{std::move(arguments)};
  Outcome outcome = run(launch);
  if (outcome.status == 0) return std::move(outcome.output);
  throw std::runtime_error{
      fmt::format("{} failed:\n{}", fmt::join(launch.arguments, " "), outcome.output)};
}

bool is_alive(pid_t id) {
  // A process whose first thread is a zombie still holds its files until its last thread has gone.
  const std::string status = read_text(fmt::format("/proc/{}/status", id));
  return !status.empty() && (status.find("State:\tZ") == std::string::npos ||
                             status.find("Threads:\t1\n") == std::string::npos);
}

double megabytes(pid_t id, const std::string& field) {
  const std::string status = read_text(fmt::format("/proc/{}/status", id));
  return std::stod(status.substr(status.find(field + ":") + field.size() + 1)) / 1024;
}

Duration processor_time(pid_t id) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(id, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error{"cannot read a process's clock"};
  }
  return used.tv_sec * 1s + used.tv_nsec / 1000 * 1us;
}

unsigned random_runs(unsigned usual) {
  const char* const wanted = secure_getenv("TRAILSPAN_TEST_RUNS");
  return wanted != nullptr ? static_cast<unsigned>(std::stoul(wanted)) : usual;
}

}  // namespace trailspan::test
