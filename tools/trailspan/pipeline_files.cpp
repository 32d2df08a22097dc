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

// One direction of the pipeline.
struct Way {
  const Database& from;
  const Database& to;
  int site = 0;  // of `from`, if there are two ways

  [[nodiscard]] bool is_back() const { return site == 2; }
  [[nodiscard]] GroupName extract() const { return is_back() ? kReverseExtract : kExtract; }
  [[nodiscard]] GroupName replicat() const { return is_back() ? kReverseReplicat : kReplicat; }
  // Only the first site's DDL is replicated.
  [[nodiscard]] const char* ddl() const { return is_back() ? "" : "DDL\n"; }
};

std::string extract_text(const Operands& operands, const Way& way) {
  std::string text = fmt::format(
      "EXTRACT {}\nSOURCEDB {}\nEXTTRAIL {}, MEGABYTES 100\n{}{}\n", way.extract().text(),
      home::spell_login(way.from.address, way.is_back() ? kTargetAlias : kSourceAlias),
      way.is_back() ? kReverseTrail : kTrail, way.ddl(),
      way.site != 0 ? fmt::format("TWOWAY SITE {}", way.site) : "GETREPLICATES");
  for (const mapping::TablePattern& each : operands.tables)
    text += fmt::format("TABLE {};\n", each.spelling());
  if (way.from.engine->read_sequences == nullptr || !operands.is_one_engine() || way.site != 0)
    return text;
  for (const mapping::TablePattern& each : operands.tables) {
    if (each.table.spelling() == "*") text += fmt::format("SEQUENCE {};\n", each.spelling());
  }
  return text;
}

std::string replicat_text(const Operands& operands, const Way& way) {
  return fmt::format("REPLICAT {}\nTARGETDB {}\n{}{}\nMAP *.*, TARGET {};\n", way.replicat().text(),
                     home::spell_login(way.to.address, way.is_back() ? kSourceAlias : kTargetAlias),
                     way.ddl(), way.site != 0 ? "TWOWAY" : "ADVANCESEQUENCES",
                     operands.target_pattern().spelling());
}

std::vector<std::string> spellings(const mapping::Rules& rules) {
  std::vector<std::string> all;
  all.reserve(rules.included.size());
  for (const mapping::Rule& rule : rules.included) all.push_back(rule.source.spelling());
  return all;
}

// What makes a file that is there another pipeline's; empty if nothing does.
std::string_view compare(const params::Settings& found, const params::Settings& wanted,
                         bool names_tables) {
  if (names_tables && !wanted.outputs.empty() &&
      spellings(found.tables) != spellings(wanted.tables))
    return "names other tables";
  if (found.login.database != wanted.login.database) return "names another database";
  return found.tables.two_way_site != wanted.tables.two_way_site ? "is for one way only" : "";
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

PipelineFiles::PipelineFiles(const Path& home, const Operands& operands,
                             const Arguments& arguments) {
  const auto has_file = [&](const GroupName& group) {
    return exists(home / "dirprm") && exists(home::parameter_file(group.text()));
  };
  const bool is_two_way =
      arguments.contains("two-way") ||
      (has_file(kExtract) &&
       home::load_parameters(kExtract.text(), params::Role::extract).tables.two_way_site != 0);
  std::vector<Way> ways{{operands.source, operands.target, is_two_way ? 1 : 0}};
  if (is_two_way) ways.push_back({operands.target, operands.source, 2});
  for (const Way& way : ways) {
    files_.push_back(
        {way.extract(), params::Role::extract, &way.from, extract_text(operands, way)});
    files_.push_back(
        {way.replicat(), params::Role::replicat, &way.to, replicat_text(operands, way)});
  }
  for (File& file : files_) {
    const params::Settings wanted = params::parse(file.text, "the new parameter file", file.role);
    file.exists = has_file(file.group);
    file.settings = file.exists ? home::load_parameters(file.group.text(), file.role) : wanted;
    const std::string_view misfit = compare(file.settings, wanted, arguments.contains("tables"));
    if (misfit.empty()) continue;
    throw Error{
        {.failed = fmt::format("{} already has another pipeline", home.string()),
         .cause = fmt::format("{} {}", home::parameter_file(file.group.text()).string(), misfit),
         .remedy = "Choose another --home, edit that file, or run trailspan remove."}};
  }
}

void PipelineFiles::write() const {
  for (const File& file : files_) {
    const std::string& password = file.database->address.password;
    const std::optional<params::Alias>& alias = file.settings.login.alias;
    if (alias && !password.empty()) home::Credentials{}.save({*alias, "", password});
    if (!file.exists) write_whole(home::parameter_file(file.group.text()), file.text);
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
