#include "common/home/home.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/home/credentials.h"
#include "common/params/clauses.h"
#include "common/params/macros.h"
#include "common/params/parser.h"

namespace trailspan::home {
namespace {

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

Path locate(const Arguments& arguments) {
  const char* folder = secure_getenv("TRAILSPAN_HOME");
  if (const auto given = arguments.find("home"); given != arguments.end()) {
    folder = given->second.back().c_str();
  }
  return folder == nullptr || *folder == '\0' ? std::filesystem::current_path()
                                              : std::filesystem::absolute(folder);
}

bool create(const Path& home, const Subfolder& folder) {
  std::error_code error;
  const bool created = create_directories(home / folder.name, error);
  if (error) throw file_error("create", home / folder.name, error.value());
  return created;
}

void enter(const Path& home) {
  const std::string failed = fmt::format("cannot use {} as a home", home.string());
  if (chdir(home.c_str()) != 0 || access("dirprm", F_OK) != 0) {
    throw Error{{.failed = failed,
                 .cause = errno == ENOENT ? "it has no dirprm folder" : system_message(errno),
                 .remedy = "Run CREATE SUBDIRS, or name the right folder with --home."}};
  }
  // Files that another user created here, even root, would lock the owner out.
  struct stat status{};
  if (stat("dirchk", &status) == 0 && status.st_uid != geteuid()) {
    throw Error{{.failed = failed,
                 .cause = fmt::format("it belongs to user {}", status.st_uid),
                 .remedy = "Run this as that user."}};
  }
  for (const Subfolder& folder : kSubfolders) create(home, folder);
}

void visit(const Arguments& arguments) {
  const Path folder = locate(arguments);
  if (chdir(folder.c_str()) != 0) throw file_error("enter", folder, errno);
}

Path event_log() { return "ggserr.log"; }
Path catalog_file() { return "dirchk/catalog.db"; }
Path state_folder() { return "dirchk"; }
Path report_file(std::string_view process) { return fmt::format("dirrpt/{}.rpt", process); }
Path discard_file(std::string_view group) { return fmt::format("dirrpt/{}.dsc", group); }
trail::Name journal(std::string_view extract) {
  return trail::Name{fmt::format("dirchk/{}.journal", extract)};
}
Path lock_file(std::string_view process) { return fmt::format("dirpcs/{}.lock", process); }
Path control_socket(std::string_view process) { return fmt::format("dirpcs/{}.sock", process); }

Path request_socket(const trail::Name& trail) {
  return fmt::format("dirpcs/trail-{:016x}.sock", checksum(trail.canonical().string()));
}

Path parameter_file(std::string_view process) {
  return find_ignoring_case("dirprm", to_lower(process) + ".prm");
}

Path read_parameter_file_name(params::Cursor& in) {
  Path file = find_ignoring_case(".", "GLOBALS");
  if (!in.accept("GLOBALS") && !in.accept("./GLOBALS")) {
    file = parameter_file(in.accept("MGR") || in.accept("MANAGER")
                              ? std::string{kManager}
                              : params::read_group_name(in).text());
  }
  in.expect_end();
  return file;
}

std::string read_parameter_file(const Path& path) {
  if (auto text = read_file(path, params::kLargestFile)) return std::move(*text);
  throw Error{{.failed = fmt::format("cannot read {}", path.string()),
               .cause = "it is missing",
               .remedy = equal_ignoring_case(path.stem().string(), kManager)
                             ? "Create it with a line such as: PORT 7809"
                             : "Create it; config/ has samples."}};
}

params::Settings load_parameters(std::string_view process, params::Role role) {
  const Path path = parameter_file(process);
  params::Settings settings = params::parse(read_parameter_file(path), path, role);
  if (settings.group && settings.group->text() != process) {
    throw Error{{.failed = fmt::format("{} is written for group {}, not {}", path.string(),
                                       settings.group->text(), process),
                 .remedy = "Correct the name in its EXTRACT or REPLICAT line."}};
  }
  return settings;
}

DatabaseAddress locate_database(params::Login login) {
  if (login.alias) {
    const auto credential = Credentials::exists() ? Credentials{}.find(*login.alias) : std::nullopt;
    if (!credential) {
      throw Error{{.failed = fmt::format("the credential store has no alias {} in domain {}",
                                         login.alias->name, login.alias->domain),
                   .remedy = fmt::format("Run ALTER CREDENTIALSTORE ADD USER name ALIAS {}.",
                                         login.alias->name)}};
    }
    login.user = credential->user;
    login.password = credential->password;
  }
  if (login.is_encrypted && !login.alias) login.password = decrypt_password(login.password);
  const Path path = find_ignoring_case(".", "GLOBALS");
  const std::string text = read_file(path, params::kLargestFile).value_or("");
  return params::resolve_login(login, params::parse(text, path.filename(), params::Role::globals));
}

}  // namespace trailspan::home
