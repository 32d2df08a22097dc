#include "common/trail/name.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::trail {
namespace {

constexpr std::size_t kDigits = 9;
constexpr std::string_view kHeadSuffix = ".head";

}  // namespace

Name::Name(const std::string& typed) {
  const Path path = Path{typed}.lexically_normal();
  const std::string stem = path.filename();
  if (stem.empty() || stem.starts_with('.') || has_wildcard(typed) || typed != printable(typed) ||
      typed.find('\\') != std::string::npos) {
    throw Error{{.failed = fmt::format("'{}' cannot name a trail", typed),
                 .remedy = "Give a folder and a short name, such as ./dirdat/aa."}};
  }
  text_ = path.is_absolute() ? path.string() : "./" + path.string();
}

Path Name::file(FileNumber number) const { return fmt::format("{}{:0{}}", text_, number, kDigits); }

Path Name::head_file() const {
  // Hidden, so that scripts which list aa* see only trail files.
  return folder() / fmt::format(".{}{}", Path{text_}.filename().string(), kHeadSuffix);
}

Path Name::canonical() const {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(folder())) /
         Path{text_}.filename();
}

std::vector<FileNumber> Name::list(FileSystem& files) const {
  const std::string stem = Path{text_}.filename();
  std::vector<FileNumber> numbers;
  for (const std::string& name : files.list(folder())) {
    if (name.size() != stem.size() + kDigits || !name.starts_with(stem)) continue;
    if (const auto number = parse_number(name.substr(stem.size()))) {
      numbers.push_back(static_cast<FileNumber>(*number));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<Name> trails_in(FileSystem& files, const Path& folder) {
  std::vector<Name> trails;
  for (const std::string& name : files.list(folder)) {
    if (name.size() > kHeadSuffix.size() + 1 && name.starts_with('.') &&
        name.ends_with(kHeadSuffix)) {
      trails.emplace_back(folder / name.substr(1, name.size() - kHeadSuffix.size() - 1));
    }
  }
  return trails;
}

Path folder_of(const Path& pattern) { return (Path{"."} / pattern).parent_path(); }

bool covers(const Path& pattern, const Name& trail) {
  const Path path = trail.canonical();
  return path.parent_path() ==
             std::filesystem::weakly_canonical(std::filesystem::absolute(folder_of(pattern))) &&
         wildcard_match(pattern.filename().string(), path.filename().string());
}

}  // namespace trailspan::trail
