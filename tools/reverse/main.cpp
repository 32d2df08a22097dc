#include <fmt/core.h>

#include <iostream>

#include "common/base/stop.h"
#include "common/base/text.h"
#include "common/home/home.h"
#include "tools/reverse/new_trail.h"
#include "tools/reverse/request.h"

namespace trailspan::reverse {
namespace {

int run(const Arguments& arguments) {
  Request request;
  try {
    request = read_request(arguments);
  } catch (const Error& error) {
    std::cerr << "ERROR: " << printable(error.what()) << " See reverse --help.\n";
    return 2;
  }
  home::visit(arguments);
  stop_on_signals();
  require_unused(disk(), request.output);

  undo::Reversal reversal{{disk(), request.input}, request.selection};
  const undo::Summary& summary = reversal.summary();
  if (summary.transactions() == 0) {
    throw Error{{.failed = "there is nothing to reverse",
                 .cause = "the range holds no change of these tables",
                 .remedy = "Look for the transactions with logdump."}};
  }
  write_trail(disk(), request.output, request.file_size, reversal);

  std::cout << fmt::format("Reversed {} into {}.\n", counted(summary.transactions(), "transaction"),
                           request.output.text());
  for (const std::string& line : summary.lines()) std::cout << "  " << printable(line) << '\n';
  return 0;
}

}  // namespace
}  // namespace trailspan::reverse

int main(int argc, char** argv) {
  return trailspan::run_program(trailspan::reverse::describe_program(), {argv, argv + argc},
                                trailspan::reverse::run);
}
