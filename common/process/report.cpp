#include "common/process/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/home/home.h"

namespace trailspan::process {

void open_report(std::string_view process, std::string_view component, bool standard_error,
                 const Path& elsewhere) {
  log::open({.component = fmt::format("{}, {}.prm", component, to_lower(process)),
             .event_log = home::event_log(),
             .report = elsewhere.empty() ? home::report_file(process) : elsewhere,
             .standard_error = standard_error});
  log::report(fmt::format("Trailspan {}", component));
  log::report(fmt::format("Version {}", version()));
  log::report(fmt::format("Process ID {}", getpid()));
  log::report("");
}

params::Settings load_and_report(std::string_view process, params::Role role) {
  params::Settings settings = home::load_parameters(process, role);
  log::report(fmt::format("Parameters in {}:", home::parameter_file(process).string()));
  for (const std::string& line : settings.shown) log::report("  " + line);
  log::report("");
  for (const std::string& notice : settings.notices) log::info(log::Event::parameter, notice);
  return settings;
}

}  // namespace trailspan::process
