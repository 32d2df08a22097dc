#include "tools/reverse/request.h"

#include <fmt/core.h>

#include <sstream>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/trail/writer.h"

namespace trailspan::reverse {
namespace {

// A comma separates them as well as a blank does, and also keeps the shell from expanding a *.
std::vector<std::string> split_operands(const Arguments& arguments) {
  std::vector<std::string> operands;
  for (const std::string& word : values_of(arguments, "")) {
    std::istringstream parts{word};
    for (std::string part; std::getline(parts, part, ',');) {
      if (!trim(part).empty()) operands.emplace_back(trim(part));
    }
  }
  return operands;
}

std::optional<std::string> single_value(const Arguments& arguments, std::string_view option) {
  const std::vector<std::string> values = values_of(arguments, option);
  if (values.size() > 1) throw Error{{.failed = fmt::format("--{} is given twice", option)}};
  return values.empty() ? std::nullopt : std::optional{values.front()};
}

undo::Selection read_selection(const Arguments& arguments) {
  undo::Selection selection;
  if (const auto begin = single_value(arguments, "begin"))
    selection.begin = trail::parse_moment(*begin);
  if (const auto end = single_value(arguments, "end")) selection.end = trail::parse_moment(*end);
  if (const auto csn = single_value(arguments, "csn")) {
    if (selection.begin || selection.end)
      throw Error{{.failed = "--csn cannot be combined with --begin or --end"}};
    selection.begin = selection.end = trail::parse_csn(*csn);
  }
  for (const std::string& typed : values_of(arguments, "tables")) {
    params::Cursor in{typed};
    do {
      selection.tables.push_back(in.table_pattern());
    } while (!in.at_end());
  }
  return selection;
}

}  // namespace

Program describe_program() {
  return {"reverse",
          "Writes a new trail whose transactions take back those of another, the last first.\n"
          "INPUT is a trail, such as ./dirdat/aa, or files of one. If any change cannot be taken\n"
          "back, nothing is written. A time is such as '2030-01-02 03:04:05'.",
          {{"begin", "TIME|CSN", "leave out the transactions before this"},
           {"end", "TIME|CSN", "leave out the transactions after this"},
           {"csn", "CSN", "only this transaction"},
           {"tables", "PATTERN", "only these tables, as in public.ord*; may be repeated"},
           {"megabytes", "N", "the size of the new trail's files (default: 500)"}},
          "INPUT OUTPUT"};
}

Request read_request(const Arguments& arguments) {
  std::vector<std::string> operands = split_operands(arguments);
  if (operands.size() < 2) {
    throw Error{{.failed = "reverse takes the trail to read and the trail to write",
                 .remedy = "For example: reverse ./dirdat/aa ./dirdat/bb."}};
  }
  Request request{.input = {operands.begin(), operands.end() - 1},
                  .output = trail::name_without_star(operands.back()),
                  .file_size = trail::Writer::Options{}.file_size,
                  .selection = read_selection(arguments)};
  if (const auto size = single_value(arguments, "megabytes"))
    request.file_size = params::Cursor{*size}.number("a size", params::kMegabytes) * kMegabyte;
  return request;
}

}  // namespace trailspan::reverse
