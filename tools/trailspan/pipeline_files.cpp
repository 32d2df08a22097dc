#include "tools/trailspan/pipeline_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/home/credentials.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/params/parser.h"

namespace trailspan::tool {
namespace {

constexpr std::uint16_t kUsualPort = 7809;
constexpr std::chrono::days kUndoRetention{3};

std::string extract_text(const Operands& operands) {
  std::string text =
      fmt::format("EXTRACT {}\nSOURCEDB {}\nEXTTRAIL {}, MEGABYTES 100\nDDL\n", kExtract.text(),
                  home::spell_login(operands.source.address, kSourceAlias), kTrail);
  for (const mapping::TablePattern& each : operands.tables)
    text += fmt::format("TABLE {};\n", each.spelling());
  if (operands.source.engine->read_sequences == nullptr || !operands.is_one_engine()) return text;
  for (const mapping::TablePattern& each : operands.tables) {
    if (each.table.spelling() == "*") text += fmt::format("SEQUENCE {};\n", each.spelling());
  }
  return text;
}

std::string replicat_text(const Operands& operands) {
  return fmt::format("REPLICAT {}\nTARGETDB {}\nDDL\nADVANCESEQUENCES\nMAP *.*, TARGET {};\n",
                     kReplicat.text(), home::spell_login(operands.target.address, kTargetAlias),
                     operands.target_pattern().spelling());
}

std::vector<std::string> spellings(const mapping::Rules& rules) {
  std::vector<std::string> all;
  all.reserve(rules.included.size());
  for (const mapping::Rule& rule : rules.included) all.push_back(rule.source.spelling());
  return all;
}

bool asks_for_old_values() {
  return std::ranges::all_of(
      home::load_parameters(kExtract.text(), params::Role::extract).tables.included,
      [](const mapping::Rule& rule) { return rule.old_values.are_wanted(); });
}

// Nothing if the trail is never purged.
std::optional<Duration> trail_retention() {
  std::optional<Duration> kept;
  for (const params::PurgeRule& rule :
       home::load_parameters(home::kManager, params::Role::manager).purge) {
    if (trail::covers(rule.pattern, trail::Name{kTrail}))
      kept = std::max(kept.value_or(0s), rule.keep_time);
  }
  return kept;
}

void add_line(const Path& file, const std::string& line) {
  write_whole(file,
              fmt::format("{}\n{}\n", line,
                          trim(join(params::file_lines(home::read_parameter_file(file)), "\n"))));
}

std::uint16_t free_port() {
  for (std::uint16_t port = kUsualPort;;
       port = static_cast<std::uint16_t>(kUsualPort + random_number() % 2000)) {
    try {
      const net::Listener probe{port};
      return port;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another program has it.
    }
  }
}

}  // namespace

PipelineFiles::PipelineFiles(const Path& home, const Operands& operands, bool names_tables)
    : extract_{kExtract, &operands.source, extract_text(operands)},
      replicat_{kReplicat, &operands.target, replicat_text(operands)} {
  for (const auto& [file, role] :
       {std::pair{&extract_, params::Role::extract}, {&replicat_, params::Role::replicat}}) {
    const params::Settings wanted = params::parse(file->text, "the new parameter file", role);
    file->exists = exists(home / "dirprm") && exists(home::parameter_file(file->group.text()));
    file->settings = file->exists ? home::load_parameters(file->group.text(), role) : wanted;
    const bool has_other_tables = names_tables && file == &extract_ &&
                                  spellings(file->settings.tables) != spellings(wanted.tables);
    if (!has_other_tables &&
        (!file->exists || file->settings.login.database == wanted.login.database))
      continue;
    throw Error{
        {.failed = fmt::format("{} already has another pipeline", home.string()),
         .cause = fmt::format("{} names {}", home::parameter_file(file->group.text()).string(),
                              has_other_tables ? "other tables" : "another database"),
         .remedy = "Choose another --home, edit that file, or run trailspan remove."}};
  }
}

void PipelineFiles::write() const {
  for (const File* file : {&extract_, &replicat_}) {
    const std::string& password = file->database->address.password;
    const std::optional<params::Alias>& alias = file->settings.login.alias;
    if (alias && !password.empty()) home::Credentials{}.save({*alias, "", password});
    if (!file->exists) write_whole(home::parameter_file(file->group.text()), file->text);
  }
}

void write_manager_file() {
  write_whole(home::parameter_file(home::kManager),
              fmt::format("PORT {}\nAUTOSTART ER *\nAUTORESTART ER *, RETRIES 10, WAITSECONDS 1, "
                          "RESETMINUTES 10\nPURGEOLDEXTRACTS {}*, USECHECKPOINTS\n",
                          free_port(), kTrail));
}

bool ask_for_old_values() {
  if (asks_for_old_values()) return false;
  add_line(home::parameter_file(kExtract.text()), "LOGALLSUPCOLS  -- for UNDO");
  return true;
}

bool keep_trail_for_undo() {
  if (trail_retention().value_or(kUndoRetention) >= kUndoRetention) return false;
  add_line(home::parameter_file(home::kManager),
           fmt::format("PURGEOLDEXTRACTS {}*, MINKEEPDAYS {}  -- for UNDO", kTrail,
                       kUndoRetention.count()));
  return true;
}

std::string describe_undo(const Engine& source) {
  if (!source.logs_old_values && !asks_for_old_values())
    return "UNDO will not work for updates and deletes, whose old values are not logged; --undo "
           "changes that.";
  const std::optional<Duration> kept = trail_retention();
  if (!kept) return "UNDO will work: the trail is never purged.";
  if (*kept < 1h)
    return "UNDO will work only until the trail's present file is full and purged; --undo keeps 3 "
           "days.";
  return fmt::format("UNDO will work for the last {}.",
                     *kept >= 24h ? counted(static_cast<std::uint64_t>(*kept / 24h), "day")
                                  : counted(static_cast<std::uint64_t>(*kept / 1h), "hour"));
}

}  // namespace trailspan::tool
