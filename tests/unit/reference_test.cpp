#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "common/base/text.h"
#include "common/params/parameters.h"
#include "manager/command_table.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

using params::Parameter;
using params::Role;

constexpr std::string_view kMark = "<!-- scripts/reference writes the rest of this page. -->\n";

std::string cell(std::string_view text, std::string_view escaped) {
  std::string result;
  for (const char c : text)
    result += escaped.find(c) != std::string_view::npos ? std::string{'\\', c} : std::string{c};
  return result;
}

std::string code(const std::string& text) { return "`" + cell(trim(text), "|") + "`"; }

std::string roles(Role set) {
  if (set == params::kGroups) return "all groups";
  std::vector<std::string> names;
  for (const auto& [role, name] : {std::pair{Role::extract, "extract"},
                                   {Role::pump, "pump"},
                                   {Role::replicat, "replicat"},
                                   {Role::manager, "manager"},
                                   {Role::globals, "GLOBALS"}}) {
    if (includes(set, role)) names.emplace_back(name);
  }
  return join(names, ", ");
}

std::string parameter_reference() {
  std::string page = "\n## Parameters that work\n\n| Parameter | In | Meaning |\n|---|---|---|\n";
  std::vector<std::pair<const Parameter*, std::vector<std::string>>> entries;
  std::map<std::string_view, std::vector<std::string>> inert;
  for (const Parameter& each : params::parameters()) {
    if (!each.no_effect.empty()) {
      const auto works = [&](const Parameter& other) {
        return other.name == each.name && other.no_effect.empty();
      };
      const bool works_elsewhere = std::ranges::any_of(params::parameters(), works);
      inert[each.no_effect].push_back(
          fmt::format("{}{}", each.name, works_elsewhere ? " (" + roles(each.used_by) + ")" : ""));
      continue;
    }
    if (!each.help.empty()) entries.push_back({&each, {}});
    entries.back().second.push_back(code(fmt::format("{} {}", each.name, each.syntax)));
  }
  for (const auto& [first, forms] : entries)
    page += fmt::format("| {} | {} | {} |\n", join(forms, ", "), roles(first->used_by),
                        cell(first->help, "|*"));
  page += "\n## Accepted with a notice\n\n| Keywords | Have no effect, because |\n|---|---|\n";
  for (const auto& [why, names] : inert)
    page += fmt::format("| {} | {} |\n", join(names, ", "), why);
  return page +
         fmt::format(
             "\n## Refused by name\n\nIgnoring these could change data, filtering or security. So "
             "could any option that this manual does not\nlist, which is refused too.\n\n{}.\n",
             fmt::join(params::refused_parameters(), ", "));
}

std::string command_reference() {
  constexpr std::array kTopics{"Setting up",
                               "Running",
                               "Loading, verifying and undoing",
                               "Looking",
                               "Passwords and keys",
                               "In ggsci itself",
                               "Removing"};
  std::string page;
  std::optional<manager::Topic> topic;
  for (const manager::CommandEntry& entry : manager::commands()) {
    if (entry.help.empty()) continue;
    if (std::exchange(topic, entry.topic) != entry.topic)
      page += fmt::format("\n## {}\n\n| Command | Does |\n|---|---|\n",
                          kTopics.at(static_cast<std::size_t>(entry.topic)));
    page += fmt::format("| {} | {} |\n", code(entry.usage()), cell(entry.help, "|*"));
  }
  return page;
}

TEST_CASE("the reference pages are what the parameter and command tables say") {
  for (const auto& [name, generated] :
       {std::pair{"parameters.md", parameter_reference()}, {"commands.md", command_reference()}}) {
    const Path path = source_folder() / "docs" / name;
    const std::string page = read_text(path);
    REQUIRE_THAT(page, Contains(std::string{kMark}));
    const std::string wanted = page.substr(0, page.find(kMark) + kMark.size()) + generated;
    if (secure_getenv("TRAILSPAN_WRITE_REFERENCE") != nullptr) write_text(path, wanted);
    INFO("Run scripts/reference to bring " << name << " up to date.");
    CHECK((read_text(path) == wanted));
  }
}

TEST_CASE("each keyword works, has no effect or is refused, and only one of these") {
  for (const Parameter& each : params::parameters()) {
    CAPTURE(each.name);
    CHECK((each.help.empty() || each.no_effect.empty()));
    CHECK(std::ranges::count(params::refused_parameters(), each.name) == 0);
    const auto overlaps = [&](const Parameter& other) {
      return other.name == each.name &&
             (static_cast<unsigned>(other.used_by) & static_cast<unsigned>(each.used_by)) != 0;
    };
    CHECK(std::ranges::count_if(params::parameters(), overlaps) == 1);
  }
}

}  // namespace
}  // namespace trailspan::test
