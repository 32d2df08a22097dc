// Which of the transactions that replicats have written are passed on. Each carries the tag of its
// replicat; one with no tag is the application's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trailspan::mapping {

inline constexpr std::string_view kUsualTag = "00";
inline constexpr std::string_view kAnyTag = "+";

struct Replicated {
  std::optional<bool> are_taken{};  // GETREPLICATES or IGNOREREPLICATES
  std::vector<std::string> excluded_tags{};

  // By EXCLUDETAG, which holds at any stage.
  [[nodiscard]] bool excludes(std::string_view tag) const;
  // By an extract. It takes no replicat's unless it is told to, or is told which ones not to.
  [[nodiscard]] bool takes(std::string_view tag) const;
  [[nodiscard]] bool takes_all() const { return are_taken == true && excluded_tags.empty(); }
  // An extract has left something out. Warns once, unless its file has asked for that.
  void note_left_out() const;
};

}  // namespace trailspan::mapping
