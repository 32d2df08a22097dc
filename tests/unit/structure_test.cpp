#include <map>
#include <set>

#include "common/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

struct Include {
  Path file;
  std::string header;  // with its opening quote or bracket
};

std::vector<Include> product_includes() {
  std::vector<Include> includes;
  for (const char* top : {"common", "engines", "extract", "manager", "pump", "replicat", "snapshot",
                          "tools", "undo"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{source_folder() / top}) {
      if (!entry.is_regular_file()) continue;
      const std::string text = read_text(entry.path());
      for (const std::string_view line : split_lines(text)) {
        if (!line.starts_with("#include ")) continue;
        includes.push_back({relative(entry.path(), source_folder()), std::string{line.substr(9)}});
      }
    }
  }
  REQUIRE(includes.size() > 100);
  return includes;
}

bool may_use(const std::string& folder, const std::string& other) {
  if (folder == other || other.starts_with("common/")) return true;
  if (folder.starts_with("common/")) return false;
  if (other == "engines/api") return true;
  if (folder == "snapshot" || folder == "undo") return false;
  if (other == "snapshot" || other == "undo") return !folder.starts_with("engines");
  // Only the registry knows the engines, and only programs know the registry.
  if (folder == "engines") return other.starts_with("engines/");
  return other == "engines" && !folder.starts_with("engines/");
}

TEST_CASE("dependencies run from programs to the engine API to common, and never across") {
  for (const auto& [file, header] : product_includes()) {
    if (!header.starts_with('"') || header.find('/') == std::string::npos) continue;
    CAPTURE(file, header);
    CHECK(may_use(file.parent_path(), Path{header.substr(1)}.parent_path()));
  }
}

TEST_CASE("each library stays behind the folder that wraps it, and out of headers") {
  const std::map<std::string, std::set<std::string>> homes{
      {"<libpq", {"engines/postgres"}}, {"<librdkafka", {"engines/kafka"}},
      {"<mysql", {"engines/mysql"}},    {"<mariadb", {"engines/mysql"}},
      {"<boost/asio", {"common/net"}},  {"<openssl", {"common/cipher", "common/net"}},
      {"<spdlog", {"common/base"}},     {"<boost/program_options", {"common/base"}}};
  for (const auto& [file, header] : product_includes()) {
    for (const auto& [library, folders] : homes) {
      if (!header.starts_with(library)) continue;
      CAPTURE(file, header);
      CHECK((folders.contains(file.parent_path()) && file.extension() == ".cpp"));
    }
  }
}

}  // namespace
}  // namespace trailspan::test
