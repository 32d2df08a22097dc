#include "common/params/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/base/text.h"
#include "common/params/macros.h"

namespace trailspan::params {
namespace {

constexpr std::size_t kMostChoicesListed = 8;
constexpr std::uint64_t kLongestTime = 1'000'000;  // in any unit

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

// In a file that was written for Windows, a drive's folders stand for the home's own.
std::string without_windows_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  if (path.size() < 3 || path.substr(1, 2) != ":/") return path;
  return "./dirdat/" + Path{path}.filename().string();
}

// Gives the place to what a parser of one value has thrown.
template <typename Parse>
auto in_place(const Cursor& in, Parse parse) {
  try {
    return parse();
  } catch (const Error& mistake) {
    throw in.error(mistake.explanation());
  }
}

}  // namespace

Cursor::Cursor(std::string_view text, const std::string& file)
    : tokens_{file.empty() ? tokenize(text, file) : expand(text, file)} {}

const Token& Cursor::peek() {
  while (is(tokens_[next_], ",") || (spanning_ && tokens_[next_].kind == TokenKind::end_of_line)) {
    ++next_;
  }
  return tokens_[next_];
}

const Token& Cursor::take() {
  const bool more = peek().kind != TokenKind::end;
  previous_ = next_;
  if (more) ++next_;
  tried_.clear();
  return previous();
}

bool Cursor::at_end() {
  return peek().kind == TokenKind::end_of_line || peek().kind == TokenKind::end || is(peek(), ";");
}

bool Cursor::next_statement() {
  while (at_end() && peek().kind != TokenKind::end) take();
  return !at_end();
}

bool Cursor::accept(std::string_view keyword) {
  if (!is(peek(), keyword)) {
    tried_.push_back(keyword);
    return false;
  }
  take();
  return true;
}

bool Cursor::accept_phrase(std::string_view phrase) {
  peek();
  std::size_t words = 0;
  for (std::string_view rest = phrase; !rest.empty(); ++words) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (!is(tokens_[next_ + words], word)) return false;
    rest = trim(rest.substr(word.size()));
  }
  while (words-- > 0) take();
  return true;
}

void Cursor::expect(std::string_view keyword) {
  if (!accept(keyword)) throw unexpected(keyword);
}

void Cursor::expect_end() {
  if (next_statement()) throw unexpected("an option");
}

void Cursor::options(std::initializer_list<Option> known) {
  while (true) {
    const auto* option =
        std::ranges::find_if(known, [&](const Option& each) { return accept(each.name); });
    if (option == known.end()) return;
    option->read();
  }
}

void Cursor::refuse(std::initializer_list<std::string_view> keywords) {
  for (const std::string_view keyword : keywords) {
    if (!is(peek(), keyword)) continue;
    take();
    throw error({.failed = fmt::format("{} is not supported", keyword),
                 .cause = "going on without it could change what is replicated",
                 .remedy = "Remove it."});
  }
}

std::string Cursor::raw_value(std::string_view what) {
  if (at_end() || peek().kind == TokenKind::symbol) throw unexpected(what);
  std::string value = take().text;
  if (previous().kind == TokenKind::literal) return value;
  if (value.find("{{") != std::string::npos || (value.starts_with('<') && value.ends_with('>'))) {
    throw error({.failed = fmt::format("{} is a placeholder", shown(previous())),
                 .remedy = fmt::format("Replace it with {}.", what)});
  }
  for (auto start = value.find("${"); !previous().file.empty() && start != std::string::npos;) {
    const std::size_t end = value.find('}', start);
    if (end == std::string::npos) break;
    const std::string name = value.substr(start + 2, end - start - 2);
    const char* const setting = secure_getenv(name.c_str());
    if (setting == nullptr) {
      throw error({.failed = fmt::format("the environment variable {} is not set", name),
                   .remedy = "Set it for the manager, or write the value in its place."});
    }
    value.replace(start, end - start + 1, setting);
    start = value.find("${", start + std::string_view{setting}.size());
  }
  return value;
}

std::string Cursor::text(std::string_view what) {
  const std::string value = raw_value(what);
  const bool quoted = previous().kind == TokenKind::word && value.size() >= 2 &&
                      value.starts_with('"') && value.ends_with('"');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

std::string Cursor::secret(std::string_view what) {
  secrets_.push_back(peek());
  return text(what);
}

std::uint64_t Cursor::number(std::string_view what, Range range) {
  const auto value = parse_number(text(what));
  if (value && *value >= range.min && *value <= range.max) return *value;
  throw error({.failed = fmt::format("{} is not {}", shown(previous()), what),
               .remedy = fmt::format("Give a whole number from {} to {}.", range.min, range.max)});
}

Duration Cursor::duration(Duration unit) {
  return unit * static_cast<std::int64_t>(number("a length of time", {0, kLongestTime}));
}

Duration Cursor::duration() {
  constexpr const char* kWhat = "a length of time, such as 90S, 5M or 1H";
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, Duration>>({{"SECONDS", 1s},
                                                                                {"SECS", 1s},
                                                                                {"MINUTES", 1min},
                                                                                {"MINS", 1min},
                                                                                {"HOURS", 1h},
                                                                                {"DAYS", 24h}});
  std::string typed = to_upper(text(kWhat));
  if (parse_number(typed) && !at_end()) typed += to_upper(take().text);
  const std::size_t digits = std::min(typed.find_first_not_of("0123456789"), typed.size());
  const std::uint64_t count = parse_number(typed.substr(0, digits)).value_or(0);
  for (const auto& [name, unit] : kUnits) {
    if (count > 0 && count <= kLongestTime && digits < typed.size() &&
        name.starts_with(typed.substr(digits)))
      return unit * static_cast<std::int64_t>(count);
  }
  throw error({.failed = fmt::format("{} is not {}", shown(previous()), kWhat)});
}

Timestamp Cursor::time() {
  std::string typed = text("a time, such as 2030-01-02 03:04:05");
  if (starts_with_digit(peek().text)) typed += " " + take().text;
  if (is(peek(), "UTC") || is(peek(), "Z")) {
    take();
    typed += "Z";
  } else if (peek().text.starts_with('+') || peek().text.starts_with('-')) {
    typed += take().text;
  }
  return in_place(*this, [&] { return trail::parse_commit_time(typed); });
}

trail::Csn Cursor::csn() {
  const std::string typed = text("a CSN");
  return in_place(*this, [&] { return trail::parse_csn(typed); });
}

trail::Name Cursor::trail_name() {
  const std::string path = without_windows_path(text("a trail, such as ./dirdat/aa"));
  return in_place(*this, [&] { return trail::Name{path}; });
}

mapping::NamePattern Cursor::name_pattern(std::string_view what) {
  if (auto pattern = mapping::parse_schema_pattern(raw_value(what))) return *pattern;
  throw error({.failed = fmt::format("{} is not {}", shown(previous()), what),
               .remedy = "Put a name with unusual characters in double quotes."});
}

mapping::TablePattern Cursor::table_pattern() {
  if (auto pattern = mapping::parse_table_pattern(raw_value("a table"))) return *pattern;
  throw error({.failed = fmt::format("{} is not a table's full name", shown(previous())),
               .remedy = "Write schema.table, as in public.orders or public.*."});
}

std::vector<Token> Cursor::enclosed() {
  expect("(");
  std::vector<Token> inside;
  for (int depth = 1;; ++next_) {
    const Token& token = tokens_[next_];
    if (token.kind == TokenKind::end || is(token, ";"))
      throw error({.failed = "this ( is not closed", .remedy = "Add the missing )."});
    if (is(token, "(")) ++depth;
    if (is(token, ")") && --depth == 0) break;
    if (token.kind != TokenKind::end_of_line) inside.push_back(token);
  }
  take();
  return inside;
}

Error Cursor::error(Explanation explanation) const {
  return error_at(previous(), std::move(explanation));
}

Error Cursor::unexpected(std::string_view what) {
  if (peek().text.empty()) {
    return error_at(peek(), {.failed = fmt::format("expected {} after {}", what, shown(previous())),
                             .remedy = "Add it there."});
  }
  std::string remedy = "See the reference pages for what may stand here.";
  // A stray blank may have split the word.
  auto nearest = closest_word(peek().text, tried_);
  if (!nearest) nearest = closest_word(peek().text + tokens_[next_ + 1].text, tried_);
  if (nearest) {
    remedy = fmt::format("Did you mean {}?", *nearest);
  } else if (peek().text.starts_with('#')) {
    remedy = "A comment starts with --. A macro must be defined before it is used.";
  } else if (!tried_.empty() && tried_.size() <= kMostChoicesListed) {
    remedy = fmt::format("Use {}.", fmt::join(tried_, " or "));
  }
  return error_at(peek(), {.failed = fmt::format("expected {}, not {}", what, shown(peek())),
                           .remedy = std::move(remedy)});
}

std::string Cursor::shown(const Token& token) const {
  if (!secrets_.empty() && token.line == secrets_.back().line)
    return "this word (quote a password that has blanks or symbols)";
  return fmt::format("'{}'", without_passwords(token.text));
}

}  // namespace trailspan::params
