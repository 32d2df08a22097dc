// Reads commands at a terminal, with editing, earlier lines and completion.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace trailspan::ggsci {

// The library has one state for the whole process, so there can be only one.
class LineEditor {
 public:
  // What Tab may complete a word to, in upper case.
  explicit LineEditor(std::function<std::vector<std::string>()> words);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // Nothing at the end of the input. Earlier lines are kept only in memory.
  std::optional<std::string> read(const std::string& prompt);

 private:
  static char* complete(const char* typed, int matches_so_far);

  static inline LineEditor* instance_ = nullptr;
  std::function<std::vector<std::string>()> words_;
  std::vector<std::string> matches_;
};

}  // namespace trailspan::ggsci
