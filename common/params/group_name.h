#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace trailspan {

// The numbers are stored in the catalog.
enum class GroupKind : std::uint8_t { extract = 1, pump = 2, replicat = 3 };

// A pump is an EXTRACT to operators.
inline std::string_view type_word(GroupKind kind) {
  return kind == GroupKind::replicat ? "REPLICAT" : "EXTRACT";
}

// Upper case, and safe to use in a file name.
class GroupName {
 public:
  GroupName() = default;
  explicit GroupName(std::string_view typed);

  [[nodiscard]] const std::string& text() const { return text_; }
  auto operator<=>(const GroupName&) const = default;

 private:
  std::string text_;
};

// "EXTRACT e*", "REPLICAT *" or "ER *".
struct GroupPattern {
  bool extracts = true;
  bool replicats = true;
  std::string name = "*";
  bool tasks = false;  // a wildcard takes either them or the others

  [[nodiscard]] bool matches(GroupKind kind, const GroupName& group) const;
};

}  // namespace trailspan
