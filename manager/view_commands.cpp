// Commands that show files.
#include <fmt/core.h>

#include <fstream>

#include "common/base/text.h"
#include "common/home/home.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"

namespace trailspan::manager {
namespace {

void print_lines(const Command& command, std::istream& file) {
  for (std::string line; std::getline(file, line);) command.print(line);
}

}  // namespace

void view_report(Command& command) {
  params::Cursor& in = command.in;
  const bool of_manager = in.accept("MGR") || in.accept("MANAGER");
  const Path path =
      home::report_file(of_manager ? home::kManager : params::read_group_name(in).text());
  in.expect_end();
  std::ifstream report{path};
  if (!report) {
    throw Error{{.failed = fmt::format("there is no report {}", path.string()),
                 .remedy = "A process writes one when it starts; check the name."}};
  }
  print_lines(command, report);
}

void view_event_log(Command& command) {
  command.in.expect_end();
  std::ifstream log{home::event_log()};
  print_lines(command, log);
}

// The file may well have a mistake, so it is not parsed.
void view_parameters(Command& command) {
  for (const std::string& line :
       params::file_lines(home::read_parameter_file(home::read_parameter_file_name(command.in)))) {
    command.print(without_passwords(line));
  }
}

}  // namespace trailspan::manager
