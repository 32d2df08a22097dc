#include "tools/ggsci/line_editor.h"

#include <editline/readline.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "common/base/text.h"

namespace trailspan::ggsci {

LineEditor::LineEditor(std::function<std::vector<std::string>()> words) : words_{std::move(words)} {
  instance_ = this;
  // Or the library would drop every character outside ASCII.
  std::ignore = std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): one thread
  rl_completion_entry_function = complete;
}

LineEditor::~LineEditor() { rl_completion_entry_function = nullptr; }

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  const std::unique_ptr<char, decltype(&std::free)> line{readline(prompt.c_str()), std::free};
  if (!line) return std::nullopt;
  if (!trim(line.get()).empty() && without_passwords(line.get()) == line.get())
    add_history(line.get());
  return line.get();
}

// The library calls it until it returns null, and frees what it gets.
char* LineEditor::complete(const char* typed, int matches_so_far) {
  std::vector<std::string>& matches = instance_->matches_;
  if (matches_so_far == 0) {
    matches = instance_->words_();
    std::erase_if(matches,
                  [&](const std::string& word) { return !word.starts_with(to_upper(typed)); });
  }
  const auto next = static_cast<std::size_t>(matches_so_far);
  return next < matches.size() ? strdup(matches[next].c_str()) : nullptr;
}

}  // namespace trailspan::ggsci
