// Where logdump's output goes. Every line passes through printable() here, and nowhere else.
#pragma once

#include <exception>
#include <fstream>
#include <ostream>
#include <string_view>

#include "common/base/files.h"

namespace trailspan::logdump {

class Console {
 public:
  Console(std::ostream& out, std::ostream& errors) : out_{out}, errors_{errors} {}

  // Throws once nobody reads the output any more.
  void line(std::string_view text);
  // These are for people. Between lines of JSON a remark is left out, and an error goes aside.
  void remark(std::string_view text);
  void error(const std::exception& failure);
  void prompt(std::string_view text);

  // Appends the lines to a file as well.
  void start_log(const Path& path);
  void stop_log() { log_.close(); }
  void flush();

  [[nodiscard]] bool is_closed() const { return out_.fail(); }
  [[nodiscard]] bool is_json() const { return is_json_; }
  void set_json(bool is_json) { is_json_ = is_json; }

 private:
  void write(std::ostream& to, std::string_view text);

  std::ostream& out_;
  std::ostream& errors_;
  std::ofstream log_;
  Path log_path_;
  bool is_json_ = false;
};

}  // namespace trailspan::logdump
