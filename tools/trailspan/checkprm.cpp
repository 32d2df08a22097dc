// `trailspan checkprm`: checks a parameter file, with no database and no home.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/home/home.h"
#include "common/params/macros.h"
#include "common/params/parser.h"
#include "tools/trailspan/operands.h"
#include "tools/trailspan/verbs.h"

namespace trailspan::tool {
namespace {

using params::Role;

// The likeliest first. Only ADD EXTRACT says whether a file is an extract's or a pump's.
std::vector<Role> possible_roles(const Path& file, std::string_view text) {
  std::set<std::string> first_words;
  bool is_first = true;
  for (const params::Token& token : params::expand(text, file.string())) {
    if (is_first) first_words.insert(to_upper(token.text));
    is_first = token.kind == params::TokenKind::end_of_line;
  }
  const auto has = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return first_words.contains(word); });
  };
  if (equal_ignoring_case(file.filename().string(), "GLOBALS")) return {Role::globals};
  if (has({"REPLICAT"}) || (has({"SPECIALRUN"}) && !has({"TABLE"}))) return {Role::replicat};
  if (!has({"EXTRACT", "SOURCEISTABLE"})) {
    if (has({"MAP"})) return {Role::replicat};
    if (!has({"TABLE"})) return {Role::manager};
  }
  if (has({"SOURCEDB", "USERID", "USERIDALIAS", "SOURCEISTABLE"}))
    return {Role::extract, Role::pump};
  return {Role::pump, Role::extract};
}

}  // namespace

int check_parameters(const Arguments& arguments) {
  const Path file = values_of(arguments, "").front();
  const std::string text = home::read_parameter_file(file);
  std::optional<Error> first_error;
  for (const Role role : possible_roles(file, text)) {
    try {
      for (const std::string& notice : params::parse(text, file, role).notices) say(notice);
      say(fmt::format("{} is valid.", file.string()));
      return 0;
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
  }
  throw Error{first_error.value()};
}

}  // namespace trailspan::tool
