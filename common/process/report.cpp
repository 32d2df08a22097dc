#include "common/process/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/home/home.h"

namespace trailspan::process {

void open_report(std::string_view process, std::string_view component, bool standard_error) {
  log::open({.component = fmt::format("{}, {}.prm", component, to_lower(process)),
             .event_log = home::event_log(),
             .report = home::report_file(process),
             .standard_error = standard_error});
  log::report(fmt::format("Trailspan {}", component));
  log::report(fmt::format("Version {}", version()));
  log::report(fmt::format("Process ID {}", getpid()));
  log::report("");
}

params::Settings load_and_report(std::string_view process, params::Role role) {
  home::ParameterFile file = home::load_parameters(process, role);
  std::vector<std::string> secrets{file.settings.login.password};
  for (const auto& [variable, value] : file.settings.environment) secrets.push_back(value);

  log::report(fmt::format("Parameters in {}:", file.path.string()));
  for (const std::string_view line : split_lines(file.text)) {
    std::string shown = without_passwords(line);
    // A password may stand on a line of its own, or be set through the environment.
    const bool holds_values = to_upper(line).find("SETENV") != std::string::npos;
    for (const std::string& secret : secrets) {
      const std::size_t at = secret.empty() ? std::string::npos : shown.find(secret);
      if (at != std::string::npos && (holds_values || trim(shown).find(secret) <= 1)) {
        shown.replace(at, std::string::npos, "***");
      }
    }
    log::report("  " + shown);
  }
  log::report("");
  for (const std::string& notice : file.settings.notices) log::info(log::Event::parameter, notice);
  return std::move(file.settings);
}

}  // namespace trailspan::process
