#include "common/params/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "common/base/text.h"
#include "common/params/parameter_parts.h"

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
    if (!parameter.no_effect.empty()) note_no_effect(in, settings, parameter.no_effect);
    parameter.read(in, settings);
    return;
  }
  throw explain_unknown(in, role);
}

std::vector<std::string> mask_secrets(std::string_view text, const std::string& file,
                                      const std::vector<Token>& secrets) {
  std::vector<std::string> lines = file_lines(text);
  for (const Token& secret : std::views::reverse(secrets)) {
    if (secret.file != file) continue;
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
  if (!settings.group && !settings.is_task && !settings.needs_no_name)
    return applies ? "REPLICAT name" : "EXTRACT name";
  if (role != Role::pump && settings.login.database.empty() && !settings.login.alias &&
      settings.login.user.find('@') == std::string::npos) {
    return applies ? "TARGETDB postgresql://user@host/db" : "SOURCEDB postgresql://user@host/db";
  }
  if (!applies) {
    if (settings.outputs.empty())
      return settings.remote ? "RMTTRAIL ./dirdat/bb" : "EXTTRAIL ./dirdat/aa";
    const auto lacks_host = [](const Output& each) { return each.trail.remote && !each.host; };
    if (std::ranges::any_of(settings.outputs, lacks_host)) return "RMTHOST host, MGRPORT 7809";
  }
  if (!settings.tables.included.empty()) return {};
  return applies ? "MAP public.*, TARGET public.*;" : "TABLE public.*;";
}

// Each trail takes the TABLE statements between it and the next.
void settle_outputs(Settings& settings, const Token& end) {
  std::vector<Output>& outputs = settings.outputs;
  if (settings.remote &&
      std::ranges::none_of(outputs, [](const Output& each) { return each.trail.remote; })) {
    throw error_at(end, {.failed = "RMTHOST is given, but EXTTRAIL names a trail in this home",
                         .remedy = "Write RMTTRAIL instead, or remove RMTHOST."});
  }
  std::set<std::string> seen;
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const std::string& name = output->trail.name.text();
    output->tables = settings.tables;
    std::vector<mapping::Rule>& rules = output->tables.included;
    if (output + 1 != outputs.end()) rules.resize(output[1].first_rule);
    rules.erase(rules.begin(), rules.begin() + static_cast<std::ptrdiff_t>(output->first_rule));
    if (rules.empty()) {
      throw error_at(end, {.failed = fmt::format("trail {} has no TABLE", name),
                           .remedy = "Put each trail's TABLE statements below it."});
    }
    if (!seen.insert(output->label()).second)
      throw error_at(end, {.failed = fmt::format("trail {} is named twice", name),
                           .remedy = "Name it once, above all of its TABLE statements."});
    if (settings.requires_encryption && !output->encrypts) output->encrypts = false;
  }
}

// It is the extract that decides whether DDL is replicated at all.
void settle_ddl(mapping::Rules& rules, Role role) {
  if (role != Role::extract && rules.ddl.empty())
    rules.ddl.push_back({.scope = mapping::DdlScope::mapped});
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
    throw error_at(in.peek(),
                   {.failed = fmt::format("{} is missing", line.substr(0, line.find(' '))),
                    .remedy = fmt::format("Add a line such as: {}", line)});
  }
  settle_ddl(settings.tables, role);
  settle_outputs(settings, in.peek());
  settings.shown = mask_secrets(text, file, in.secrets());
  return settings;
}

}  // namespace trailspan::params
