#include "common/base/command_line.h"

#include <sys/stat.h>

#include <csignal>
#include <iostream>

#include <boost/program_options.hpp>

#include "common/base/error.h"
#include "common/base/text.h"

namespace trailspan {
namespace {

namespace options = boost::program_options;

options::options_description describe(const Program& program) {
  std::vector<CommandLineOption> all = program.options;
  all.push_back({"home", "DIR", "the home (default: TRAILSPAN_HOME, else the current folder)"});
  all.push_back({"help,h", nullptr, "show this text"});
  all.push_back({"version", nullptr, "show the version"});
  options::options_description description{"Options", 100};
  for (const auto& [name, value, help] : all) {
    if (value == nullptr) {
      description.add_options()(name, help);
    } else {
      description.add_options()(name, options::value<std::string>()->value_name(value), help);
    }
  }
  return description;
}

}  // namespace

std::string_view version() { return TRAILSPAN_VERSION; }

int run_program(const Program& program, std::span<char*> command_line,
                const std::function<int(const Arguments&)>& body) noexcept {
  try {
    const options::options_description description = describe(program);
    const options::positional_options_description none;
    Arguments arguments;
    options::command_line_parser parser{static_cast<int>(command_line.size()), command_line.data()};
    if (program.operands.empty()) parser.positional(none);
    const auto parsed = parser.options(description).run();
    for (const options::option& option : parsed.options) {
      auto& values = arguments[option.string_key];
      values.insert(values.end(), option.value.begin(), option.value.end());
    }
    if (arguments.contains("help")) {
      std::cout << "Usage: " << program.name << (program.operands.empty() ? "" : " ")
                << program.operands << " [options]\n"
                << program.summary << "\n\n"
                << description;
      return 0;
    }
    if (arguments.contains("version")) {
      std::cout << program.name << " (Trailspan) " << version() << '\n';
      return 0;
    }
    umask(077);  // trails, reports and keys are private to the home's owner
    ENSURE(std::signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    return body(arguments);
  } catch (const options::error& error) {
    std::cerr << "ERROR: " << printable(error.what()) << ". See " << program.name << " --help.\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "ERROR: " << printable(error.what()) << '\n';
    return 1;
  }
}

}  // namespace trailspan
