#include "common/params/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "common/base/text.h"

namespace trailspan::params {
namespace {

std::string_view describe(Role role) {
  switch (role) {
    case Role::manager:
      return "the manager's parameters";
    case Role::extract:
      return "an extract's parameters";
    case Role::pump:
      return "a pump's parameters";
    case Role::replicat:
      return "a replicat's parameters";
    case Role::globals:
      break;
  }
  return "GLOBALS";
}

// For a word that is no parameter of this role, the most helpful thing that can be said.
Error explain_unknown(Cursor& in, Role role) {
  constexpr auto kCommands = std::to_array<std::string_view>(
      {"ADD", "ALTER", "DBLOGIN", "DELETE", "EDIT", "INFO", "REGISTER", "START", "STOP"});
  for (const std::string_view refused : refused_parameters()) in.refuse({refused});
  const std::string word = to_upper(in.peek().text);
  const bool is_command = std::ranges::count(kCommands, word) > 0;
  if (!is_command && std::ranges::count(parameters(), word, &Parameter::name) == 0) {
    return in.unexpected("a parameter");
  }
  in.take();
  return in.error({.failed = fmt::format("{} does not belong in {}", word, describe(role)),
                   .remedy = is_command ? "It is a command; type it in ggsci."
                                        : "Move it to the file of the process that it is for."});
}

void read_parameter(Cursor& in, Role role, Settings& settings) {
  for (const Parameter& parameter : parameters()) {
    if (!includes(parameter.used_by, role) || !in.accept(parameter.name)) continue;
    if (!parameter.no_effect.empty()) {
      settings.notices.push_back(fmt::format("{}: {} has no effect: {}.", in.place(in.previous()),
                                             parameter.name, parameter.no_effect));
    }
    parameter.read(in, settings);
    return;
  }
  throw explain_unknown(in, role);
}

std::vector<std::string> mask_secrets(std::string_view text, const std::vector<Token>& secrets) {
  std::vector<std::string> lines = file_lines(text);
  for (const Token& secret : std::views::reverse(secrets)) {
    std::string& line = lines.at(secret.line - 1);
    line = line.substr(0, secret.column - 1) + "***";
  }
  for (std::string& line : lines) line = without_passwords(line);
  return lines;
}

// The line that the file lacks, by example; empty if it is complete.
std::string_view missing_line(const Settings& settings, Role role) {
  if (role == Role::globals) return {};
  if (role == Role::manager) return settings.port ? "" : "PORT 7809";
  const bool applies = role == Role::replicat;
  if (!settings.group && !settings.is_task) return applies ? "REPLICAT name" : "EXTRACT name";
  if (role != Role::pump && settings.login.database.empty() && !settings.login.alias &&
      settings.login.user.find('@') == std::string::npos) {
    return applies ? "TARGETDB postgresql://user@host/db" : "SOURCEDB postgresql://user@host/db";
  }
  if (!applies) {
    if (!settings.output) return settings.remote ? "RMTTRAIL ./dirdat/bb" : "EXTTRAIL ./dirdat/aa";
    if (settings.output->remote && !settings.remote) return "RMTHOST host, MGRPORT 7809";
  }
  if (!settings.tables.included.empty()) return {};
  return applies ? "MAP public.*, TARGET public.*;" : "TABLE public.*;";
}

}  // namespace

Role role_of(GroupKind kind) {
  if (kind == GroupKind::extract) return Role::extract;
  return kind == GroupKind::pump ? Role::pump : Role::replicat;
}

Settings parse(std::string_view text, const std::string& file, Role role) {
  Cursor in{text, file};
  Settings settings;
  while (in.next_statement()) read_parameter(in, role, settings);
  if (const std::string_view line = missing_line(settings, role); !line.empty()) {
    throw error_at(file, in.peek(),
                   {.failed = fmt::format("{} is missing", line.substr(0, line.find(' '))),
                    .remedy = fmt::format("Add a line such as: {}", line)});
  }
  if (settings.remote && !settings.output.value().remote) {
    throw error_at(file, in.peek(),
                   {.failed = "RMTHOST is given, but EXTTRAIL names a trail in this home",
                    .remedy = "Write RMTTRAIL instead, or remove RMTHOST."});
  }
  settings.shown = mask_secrets(text, in.secrets());
  return settings;
}

}  // namespace trailspan::params
