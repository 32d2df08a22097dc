#include "tools/logdump/console.h"

#include <fmt/core.h>

#include <cerrno>

#include "common/base/text.h"

namespace trailspan::logdump {

void Console::line(std::string_view text) {
  write(out_, text);
  if (is_closed())
    throw Error{{.failed = "cannot write the output", .cause = system_message(errno)}};
}

void Console::remark(std::string_view text) {
  if (!is_json_) line(text);
}

void Console::error(const std::exception& failure) {
  out_.flush();
  write(is_json_ || is_closed() ? errors_ : out_, fmt::format("ERROR: {}", failure.what()));
}

void Console::prompt(std::string_view text) {
  if (!is_json_) out_ << printable(text);
  out_.flush();
}

void Console::start_log(const Path& path) {
  log_ = std::ofstream{path, std::ios::app};
  log_path_ = path;
  if (!log_.is_open()) throw file_error("open", path, errno);
}

void Console::flush() {
  out_.flush();
  if (!log_.is_open() || log_.flush()) return;
  const int code = errno;
  stop_log();
  throw file_error("write", log_path_, code);
}

void Console::write(std::ostream& to, std::string_view text) {
  const std::string safe = printable(text);
  to << safe << '\n';
  if (log_.is_open()) log_ << safe << '\n';
}

}  // namespace trailspan::logdump
