#include "common/params/macros.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "common/base/files.h"
#include "common/base/text.h"

namespace trailspan::params {
namespace {

constexpr int kDeepestNesting = 32;
// Of all that is read or expanded, where each word counts a little more than its length.
constexpr std::size_t kMostBytes = 32 * kMegabyte;
constexpr std::size_t kBytesPerWord = 16;

using Tokens = std::vector<Token>;
using Rest = std::span<const Token>;

struct Macro {
  std::vector<std::string> parameters{};  // in upper case
  Tokens body{};
};

bool is_line_end(const Token& token) { return token.kind == TokenKind::end_of_line; }

const Token& take(Rest& rest) {
  const Token& token = rest.front();
  rest = rest.subspan(1);
  return token;
}

// Passes any line ends in front of it, if it is there.
bool accept(Rest& rest, std::string_view keyword) {
  const auto next = std::ranges::find_if_not(rest, is_line_end);
  if (next == rest.end() || !is(*next, keyword)) return false;
  rest = {next + 1, rest.end()};
  return true;
}

// What lies between commas, up to the parenthesis that closes the one just taken.
std::vector<Tokens> read_list(Rest& rest, const Token& owner) {
  std::vector<Tokens> items{1};
  for (int depth = 1; !rest.empty();) {
    const Token& token = take(rest);
    if (is(token, "(")) ++depth;
    if (is(token, ")") && --depth == 0) {
      if (items.size() == 1 && items.front().empty()) items.clear();
      return items;
    }
    if (depth == 1 && is(token, ",")) {
      items.emplace_back();
    } else if (!is_line_end(token)) {
      items.back().push_back(token);
    }
  }
  throw error_at(owner, {.failed = fmt::format("the ( after {} is not closed", owner.text),
                         .remedy = "Add the missing )."});
}

const std::string& name_of(const Token& token) {
  if (token.kind == TokenKind::word && token.text.size() > 1 && token.text.starts_with('#'))
    return token.text;
  throw error_at(token, {.failed = "expected the name of a macro or of its parameter",
                         .remedy = "Begin it with #, as in #orders."});
}

// Inside a word, as in #schema.#table_old, the longest name that fits is meant.
std::string substitute(const Token& word, const Macro& macro,
                       const std::vector<Tokens>& arguments) {
  const std::string upper = to_upper(word.text);
  std::string text;
  for (std::size_t at = 0; at < upper.size();) {
    const Tokens* argument = nullptr;
    std::size_t size = 1;
    for (std::size_t i = 0; upper[at] == '#' && i < arguments.size(); ++i) {
      const std::string& name = macro.parameters[i];
      if (name.size() <= size || upper.compare(at, name.size(), name) != 0) continue;
      argument = &arguments[i];
      size = name.size();
    }
    if (argument == nullptr) text += word.text[at];
    for (const Token& each : argument != nullptr ? Rest{*argument} : Rest{})
      text += each.kind == TokenKind::literal ? quote_text(each.text) : each.text;
    if (text.size() > kLongestToken) {
      throw error_at(word, {.failed = fmt::format("this word grows past {} bytes", kLongestToken),
                            .remedy = "Check that no macro calls itself."});
    }
    at += size;
  }
  return text;
}

// NOLINTBEGIN(misc-no-recursion): the nesting is bounded.
class Expander {
 public:
  // INCLUDE's paths start at the home, which a checker knows only by where the file lies.
  explicit Expander(const Path& file) : home_{file.parent_path()} {
    if (home_.filename() == "dirprm") home_ = home_.parent_path();
  }

  void run(Rest rest, int depth) {
    if (depth > kDeepestNesting && !rest.empty()) {
      throw error_at(rest.front(), {.failed = fmt::format("macros and files nest more than {} deep",
                                                          kDeepestNesting),
                                    .remedy = "Check that none calls or includes itself."});
    }
    while (!rest.empty()) {
      const Token& token = take(rest);
      spend(token, token.text.size());
      const bool is_first = tokens.empty() || is_line_end(tokens.back()) || is(tokens.back(), ";");
      if (is_first && is(token, "MACRO")) {
        define(token, rest);
      } else if (is_first && (is(token, "INCLUDE") || is(token, "OBEY"))) {
        include(token, rest, depth);
      } else if (!call(token, rest, depth)) {
        tokens.push_back(token);
      }
    }
  }

  Tokens tokens;

 private:
  void spend(const Token& place, std::size_t bytes) {
    spent_ += bytes + kBytesPerWord;
    if (spent_ <= kMostBytes) return;
    throw error_at(place, {.failed = "the parameters expand to too much text",
                           .remedy = "Check that no macro multiplies itself."});
  }

  void define(const Token& keyword, Rest& rest) {
    const Token& name = rest.empty() ? keyword : take(rest);
    Macro& macro = macros_[to_upper(name_of(name))] = {};
    if (accept(rest, "PARAMS") && accept(rest, "(")) {
      for (const Tokens& item : read_list(rest, name)) {
        for (const Token& each : item) macro.parameters.push_back(to_upper(name_of(each)));
      }
    }
    const bool begins = accept(rest, "BEGIN");
    while (begins && !rest.empty()) {
      const Token& token = take(rest);
      if (is(token, "END") && accept(rest, ";")) {
        while (!macro.body.empty() && is_line_end(macro.body.back())) macro.body.pop_back();
        return;
      }
      if (!macro.body.empty() || !is_line_end(token)) macro.body.push_back(token);
    }
    throw error_at(
        name, {.failed = fmt::format("macro {} has no {}", name.text, begins ? "END;" : "BEGIN"),
               .remedy = "Write MACRO #name [PARAMS (#a, ...)] BEGIN ... END;"});
  }

  void include(const Token& keyword, Rest& rest, int depth) {
    if (rest.empty() || rest.front().text.empty())
      throw error_at(keyword, {.failed = fmt::format("expected a file after {}", keyword.text),
                               .remedy = "Add it there."});
    const Token& name = take(rest);
    std::string typed = name.text;
    std::erase(typed, '"');
    const Path path = (home_ / typed).lexically_normal();
    const std::optional<std::string> text = read_file(path, kLargestFile);
    if (!text) {
      throw error_at(name, {.failed = fmt::format("cannot include {}", path.string()),
                            .cause = "it is missing",
                            .remedy = "A relative path starts at the home."});
    }
    spend(name, text->size());
    Tokens included = tokenize(*text, path.string());
    included.back().kind = TokenKind::end_of_line;
    run(included, depth + 1);
  }

  // A call may also end a word, as in total=#net(price).
  bool call(const Token& token, Rest& rest, int depth) {
    const std::size_t at = token.text.rfind('#');
    if (token.kind != TokenKind::word || at == std::string::npos) return false;
    if (at > 0 && std::string_view{"=<>+-*/\\"}.find(token.text[at - 1]) == std::string_view::npos)
      return false;
    const auto found = macros_.find(to_upper(token.text.substr(at)));
    if (found == macros_.end()) return false;
    const Macro& macro = found->second;
    std::vector<Tokens> arguments;
    if (!rest.empty() && is(rest.front(), "(")) arguments = read_list(rest, take(rest));
    if (arguments.size() != macro.parameters.size()) {
      throw error_at(token, {.failed = fmt::format("{} takes {}, not {}", token.text.substr(at),
                                                   counted(macro.parameters.size(), "argument"),
                                                   arguments.size()),
                             .remedy = "Give one for each of its PARAMS."});
    }
    if (at > 0) tokens.emplace_back(token).text.resize(at);
    run(fill(macro, arguments), depth + 1);
    return true;
  }

  Tokens fill(const Macro& macro, const std::vector<Tokens>& arguments) {
    Tokens filled;
    for (const Token& token : macro.body) {
      const std::size_t before = filled.size();
      const auto parameter = std::ranges::find_if(
          macro.parameters, [&](const std::string& name) { return is(token, name); });
      if (parameter != macro.parameters.end()) {
        const Tokens& argument =
            arguments[static_cast<std::size_t>(parameter - macro.parameters.begin())];
        filled.insert(filled.end(), argument.begin(), argument.end());
      } else {
        filled.push_back(token);
        if (token.kind == TokenKind::word) filled.back().text = substitute(token, macro, arguments);
      }
      for (const Token& each : Rest{filled}.subspan(before)) spend(token, each.text.size());
    }
    return filled;
  }

  Path home_;
  std::map<std::string, Macro> macros_;
  std::size_t spent_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<Token> expand(std::string_view text, const std::string& file) {
  const Tokens typed = tokenize(text, file);
  Expander expander{file};
  expander.run(Rest{typed}.first(typed.size() - 1), 0);
  expander.tokens.push_back(typed.back());
  return std::move(expander.tokens);
}

}  // namespace trailspan::params
