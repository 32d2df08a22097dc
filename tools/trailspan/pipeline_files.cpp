#include "tools/trailspan/pipeline_files.h"

#include <fmt/core.h>

#include "common/home/credentials.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/params/parser.h"

namespace trailspan::tool {
namespace {

constexpr std::uint16_t kUsualPort = 7809;

std::string login(const Database& database, const params::Alias& alias) {
  const std::string& url = database.address.url;
  const bool is_one_word = url.find_first_of(" \t,;()'\"&${<") == std::string::npos;
  return fmt::format("{}{}", is_one_word ? url : quote_text(url),
                     database.address.password.empty() ? "" : ", USERIDALIAS " + alias.name);
}

std::string extract_text(const Operands& operands) {
  std::string text = fmt::format("EXTRACT {}\nSOURCEDB {}\nEXTTRAIL {}, MEGABYTES 100\n",
                                 kExtract.text(), login(operands.source, kSourceAlias), kTrail);
  for (const mapping::TablePattern& each : operands.tables)
    text += fmt::format("TABLE {};\n", each.spelling());
  return text;
}

std::string replicat_text(const Operands& operands) {
  return fmt::format("REPLICAT {}\nTARGETDB {}\nMAP *.*, TARGET {};\n", kReplicat.text(),
                     login(operands.target, kTargetAlias), operands.target_pattern().spelling());
}

std::vector<std::string> spellings(const mapping::Rules& rules) {
  std::vector<std::string> all;
  all.reserve(rules.included.size());
  for (const mapping::Rule& rule : rules.included) all.push_back(rule.source.spelling());
  return all;
}

// A crash leaves all of it or none.
void write_whole(const Path& path, std::string_view text) {
  const Path draft = path.string() + ".new";
  disk().remove(draft);
  const auto file = disk().open(draft, OpenMode::write);
  file->write_at(0, text);
  file->sync();
  std::filesystem::rename(draft, path);
  disk().sync_folder(path.parent_path());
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
                          "RESETMINUTES 10\nPURGEOLDEXTRACTS {}, USECHECKPOINTS\n",
                          free_port(), kTrail));
}

}  // namespace trailspan::tool
