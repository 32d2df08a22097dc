// Processes, folders, ports and deadlines for tests. A failure here throws std::runtime_error.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/base/time.h"

namespace trailspan::test {

Path program(const std::string& name);
Path source_folder();

// Throws unless the condition comes true in time. `what` completes "waiting until ...".
void wait_until(const std::string& what, const std::function<bool()>& condition,
                Duration limit = 60s);

// One that nothing listens on, below the range from which the kernel picks for outgoing
// connections.
std::uint16_t free_port();

std::string read_text(const Path& path);
void write_text(const Path& path, const std::string& text);

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

struct Launch {
  std::vector<std::string> arguments{};
  std::string input{};
  std::vector<std::string> environment{};  // NAME=value, beside ours
};

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string output{};
};

// Is killed when it goes out of scope, or when the test program dies.
class Subprocess {
 public:
  explicit Subprocess(const Launch& launch);
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  bool is_running();
  void signal(int number);
  Outcome finish(Duration limit = 15min);
  // Standard output and error so far.
  [[nodiscard]] std::string output() const { return read_text(files_.path() / "output"); }

 private:
  TemporaryFolder files_;
  pid_t id_ = 0;
  int status_ = -1;
};

Outcome run(const Launch& launch);
// Throws unless it succeeds.
std::string output_of(std::vector<std::string> arguments);

bool is_alive(pid_t id);
// A line of /proc/ID/status, such as VmRSS or VmHWM, in megabytes.
double megabytes(pid_t id, const std::string& field);
Duration processor_time(pid_t id);

// How often a test with random faults is to run, unless TRAILSPAN_TEST_RUNS says otherwise.
unsigned random_runs(unsigned usual);

}  // namespace trailspan::test
