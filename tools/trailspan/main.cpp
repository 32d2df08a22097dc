#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "common/base/files.h"
#include "common/base/text.h"
#include "tools/trailspan/verbs.h"

namespace trailspan::tool {
namespace {

struct Verb {
  std::string_view name;
  std::string_view operands;
  std::string_view summary;
  std::vector<CommandLineOption> options;
  int (*run)(const Arguments&);
};

const std::vector<Verb>& verbs() {
  const CommandLineOption tables{"tables", "PATTERN",
                                 "only these tables, as in public.ord*; may be repeated"};
  const CommandLineOption prompt{"password,W", nullptr, "ask for each server's password"};
  static const std::vector<Verb> kVerbs{
      {"replicate",
       "SOURCE TARGET",
       "Copies a database, and keeps the copy up to date. Run again, it resumes.",
       {tables,
        prompt,
        {"replace", nullptr, "overwrite target tables that hold rows"},
        {"undo", nullptr, "log whole old rows, and keep the trail for 3 days, as UNDO needs"},
        {"two-way", nullptr, "replicate back too, so that both take writes; the last writer wins"}},
       replicate},
      {"verify",
       "SOURCE TARGET",
       "Compares two databases. Exits 0 if they are equal, 1 if not, and 2 if it cannot tell.",
       {tables, prompt},
       verify},
      {"remove",
       "",
       "Stops what replicate set up, and removes all that it put on the source.",
       {},
       remove},
      {"snapshot",
       "SOURCE",
       "Holds a snapshot for the database's own dump tool, and prints its CSN.",
       {prompt},
       hold_snapshot},
      {"checkprm",
       "FILE",
       "Checks a parameter file, with no database and no home.",
       {},
       check_parameters},
  };
  return kVerbs;
}

int run_verb(const Verb& verb, std::span<char*> command_line) {
  const std::string name = fmt::format("trailspan {}", verb.name);
  return run_program(
      {name, verb.summary, verb.options, verb.operands}, command_line,
      [&](const Arguments& arguments) {
        const auto wanted = verb.operands.empty() ? 0 : std::ranges::count(verb.operands, ' ') + 1;
        if (std::ssize(values_of(arguments, "")) == wanted) return verb.run(arguments);
        std::cerr << fmt::format("ERROR: {} takes {}. See {} --help.\n", name, verb.operands, name);
        return 2;
      });
}

int run(std::span<char*> command_line) {
  // Its own name is too common to put on PATH.
  if (command_line.size() > 1 && std::string_view{"reverse"} == command_line[1]) {
    execv(std::filesystem::read_symlink("/proc/self/exe").replace_filename("reverse").c_str(),
          &command_line[1]);
  }
  std::string summary = "A database is postgresql://user@host:port/db or sqlite:PATH.\n";
  std::vector<std::string_view> names;
  for (const Verb& verb : verbs()) {
    if (command_line.size() > 1 && verb.name == command_line[1])
      return run_verb(verb, command_line.subspan(1));
    summary += fmt::format("\n  {} {}\n      {}", verb.name, verb.operands, verb.summary);
    names.push_back(verb.name);
  }
  summary +=
      "\n  reverse INPUT OUTPUT\n      Writes a trail that takes back the changes of another.";
  return run_program(
      {"trailspan", summary, {}, "COMMAND"},
      command_line.first(std::min<std::size_t>(command_line.size(), 2)),
      [&](const Arguments& arguments) {
        const std::vector<std::string> typed = values_of(arguments, "");
        const auto nearest = typed.empty() ? std::nullopt : closest_word(typed.front(), names);
        std::cerr << (nearest ? fmt::format("ERROR: no such command. Did you mean {}?\n", *nearest)
                              : fmt::format("ERROR: begin with one of {}. See trailspan --help.\n",
                                            fmt::join(names, ", ")));
        return 2;
      });
}

}  // namespace
}  // namespace trailspan::tool

int main(int argc, char** argv) { return trailspan::tool::run({argv, argv + argc}); }
