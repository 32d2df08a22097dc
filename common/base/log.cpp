#include "common/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "common/base/text.h"
#include "common/base/time.h"

namespace trailspan::log {
namespace {

struct Logs {
  std::string component;
  spdlog::logger events{"events"};
  spdlog::logger report{"report"};
  Path report_path;
  std::shared_ptr<spdlog::sinks::dist_sink_mt> report_file =
      std::make_shared<spdlog::sinks::dist_sink_mt>();
};

Logs& logs() {
  static Logs instance;
  return instance;
}

void age_reports(const Path& report) {
  // The dot keeps the old reports of EXT apart from the current one of EXT1.
  const auto aged = [&](int age) {
    return age < 0 ? report : Path{report}.replace_extension(fmt::format(".{}.rpt", age));
  };
  for (int age = 9; age >= 0; --age) {
    std::error_code missing;
    std::filesystem::rename(aged(age - 1), aged(age), missing);
  }
}

void write(std::string_view severity, Event event, std::string_view text) {
  logs().events.info("{}  {:<8}OGG-{:05}  Trailspan {}:  {}", format_time(wall_clock()), severity,
                     static_cast<std::uint32_t>(event), logs().component, printable(text));
}

}  // namespace

void open(const Destinations& destinations) {
  using spdlog::sinks::basic_file_sink_mt;
  Logs& all = logs();
  all.component = destinations.component;
  all.events.sinks() = {std::make_shared<basic_file_sink_mt>(destinations.event_log)};
  if (!destinations.report.empty()) {
    all.report_path = destinations.report;
    roll_report_over();
    all.report.sinks() = {all.report_file};
    all.events.sinks().push_back(all.report.sinks().front());
  }
  if (destinations.standard_error) {
    all.events.sinks().push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  }
  for (spdlog::logger* logger : {&all.events, &all.report}) {
    logger->set_pattern("%v");
    // Processes share the event log, and one write per line keeps their lines apart.
    logger->flush_on(spdlog::level::info);
  }
}

void roll_report_over() {
  age_reports(logs().report_path);
  const auto file = std::make_shared<spdlog::sinks::basic_file_sink_mt>(logs().report_path);
  file->set_pattern("%v");
  logs().report_file->set_sinks({file});
}

void info(Event event, std::string_view text) { write("INFO", event, text); }
void warning(Event event, std::string_view text) { write("WARNING", event, text); }
void error(Event event, std::string_view text) { write("ERROR", event, text); }
void report(std::string_view line) { logs().report.info("{}", printable(line)); }

}  // namespace trailspan::log
