#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace trailspan::trail {

using FileNumber = std::uint32_t;

// A trail's path without the nine digits, such as ./dirdat/aa. A relative one starts at the home.
class Name {
 public:
  Name() = default;
  explicit Name(const std::string& typed);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Path folder() const { return Path{text_}.parent_path(); }
  [[nodiscard]] Path file(FileNumber number) const;
  [[nodiscard]] Path head_file() const;
  // The same for every way of spelling a path to this trail.
  [[nodiscard]] Path canonical() const;
  // The files that exist now, in order.
  [[nodiscard]] std::vector<FileNumber> list(FileSystem& files) const;

 private:
  std::string text_;
};

// The trails that have a head file in `folder`.
std::vector<Name> trails_in(FileSystem& files, const Path& folder);

// Whether a path with wildcards in its last part, such as ./dirdat/a*, takes in the trail.
bool covers(const Path& pattern, const Name& trail);
Path folder_of(const Path& pattern);

}  // namespace trailspan::trail
