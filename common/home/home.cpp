#include "common/home/home.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parser.h"

namespace trailspan::home {
namespace {

constexpr std::size_t kLargestParameterFile = 4 * kMegabyte;

Path find_ignoring_case(const Path& folder, const std::string& name) {
  std::vector<std::string> found = disk().list(folder);
  std::erase_if(found, [&](const std::string& each) { return !equal_ignoring_case(each, name); });
  if (found.size() > 1) {
    std::ranges::sort(found);
    throw Error{{.failed = fmt::format("{} holds both {}", folder.string(), join(found, " and ")),
                 .remedy = "Keep one of them."}};
  }
  return folder / (found.empty() ? name : found.front());
}

}  // namespace

void enter(const Arguments& arguments) {
  const char* folder = secure_getenv("TRAILSPAN_HOME");
  if (const auto given = arguments.find("home"); given != arguments.end()) {
    folder = given->second.back().c_str();
  }
  if (folder == nullptr || *folder == '\0' || chdir(folder) == 0) return;
  throw file_error("use the home", folder, errno);
}

bool create(const Subfolder& folder) {
  if (mkdir(std::string{folder.name}.c_str(), 0700) == 0) return true;
  if (errno != EEXIST) throw file_error("create", folder.name, errno);
  return false;
}

void require() {
  const std::string failed =
      fmt::format("cannot use {} as a home", std::filesystem::current_path().string());
  if (!std::filesystem::exists("dirprm")) {
    throw Error{{.failed = failed,
                 .cause = "it has no dirprm folder",
                 .remedy = "Run CREATE SUBDIRS, or name the right folder with --home."}};
  }
  // Files that another user created here, even root, would lock the owner out.
  struct stat status{};
  if (stat("dirchk", &status) == 0 && status.st_uid != geteuid()) {
    throw Error{{.failed = failed,
                 .cause = fmt::format("it belongs to user {}", status.st_uid),
                 .remedy = "Run this as that user."}};
  }
  for (const Subfolder& folder : kSubfolders) create(folder);
}

Path event_log() { return "ggserr.log"; }
Path catalog_file() { return "dirchk/catalog.db"; }
Path report_file(std::string_view process) { return fmt::format("dirrpt/{}.rpt", process); }
Path lock_file(std::string_view process) { return fmt::format("dirpcs/{}.lock", process); }
Path control_socket(std::string_view process) { return fmt::format("dirpcs/{}.sock", process); }

Path request_socket(const trail::Name& trail) {
  return fmt::format("dirpcs/trail-{:016x}.sock", checksum(trail.canonical().string()));
}

Path parameter_file(std::string_view process) {
  return find_ignoring_case("dirprm", to_lower(process) + ".prm");
}

ParameterFile load_parameters(std::string_view process, params::Role role) {
  const Path path = parameter_file(process);
  const auto text = read_file(path, kLargestParameterFile);
  if (!text) {
    throw Error{{.failed = fmt::format("cannot read {}", path.string()),
                 .cause = "it is missing",
                 .remedy = role == params::Role::manager
                               ? "Create it with a line such as: PORT 7809"
                               : "Create it; config/ has samples."}};
  }
  params::Settings settings = params::parse(*text, path, role);
  if (settings.group && settings.group->text() != process) {
    throw Error{{.failed = fmt::format("{} is written for group {}, not {}", path.string(),
                                       settings.group->text(), process),
                 .remedy = "Correct the name in its EXTRACT or REPLICAT line."}};
  }
  return {path, *text, std::move(settings)};
}

DatabaseAddress locate_database(const params::Login& login) {
  const Path path = find_ignoring_case(".", "GLOBALS");
  const std::string text = read_file(path, kLargestParameterFile).value_or("");
  return params::resolve_login(login, params::parse(text, path.filename(), params::Role::globals));
}

}  // namespace trailspan::home
