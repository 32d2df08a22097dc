#include "engines/mysql/literals.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/base/text.h"
#include "common/model/dynamic.h"
#include "common/model/record.h"
#include "common/model/value_text.h"

namespace trailspan::mysql {
namespace {

using Kind = Type::Kind;

constexpr auto kNone = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool are_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

// `#` stands for a digit.
bool take_pattern(std::string_view& text, std::string_view pattern) {
  const bool has_it = std::ranges::equal(
      text.substr(0, pattern.size()), pattern,
      [](char c, char wanted) { return wanted == '#' ? is_digit(c) : c == wanted; });
  if (has_it) text.remove_prefix(pattern.size());
  return has_it;
}

template <typename Real>
std::optional<Real> parse_real(std::string_view text) {
  Real real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error != std::errc{} || end != text.end() || !std::isfinite(real)) return std::nullopt;
  return real;
}

// Its shortest digits, with no exponent.
template <typename Real>
std::string plain(Real real) {
  std::string shortest = fmt::format("{}", real);
  const std::size_t e = shortest.find('e');
  if (e == kNone) return shortest;
  const int exponent = std::stoi(shortest.substr(e + 1));
  std::string digits = shortest.substr(0, e);
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  if (exponent < 0) {
    digits = fmt::format("0.{:0>{}}{}", "", -exponent - 1, digits);
  } else if (const auto whole = static_cast<std::size_t>(exponent) + 1; whole < digits.size()) {
    digits.insert(whole, ".");
  } else {
    digits.resize(whole, '0');
  }
  return fmt::format("{}{}", real < 0 ? "-" : "", digits);
}

void append_quoted(std::string& sql, std::string_view text) {
  sql += '\'';
  for (std::size_t quote = 0; (quote = text.find('\'')) != kNone; text.remove_prefix(quote + 1))
    sql.append(text.substr(0, quote + 1)) += '\'';
  sql.append(text) += '\'';
}

// One value, as its text or its bytes.
class Value {
 public:
  Value(const Column& source, Cell cell) : type_{source.type}, text_{cell.value()} {
    if (type_ == ValueType::dynamic) {
      std::visit(
          Overloaded{[](std::monostate) {},
                     [&](std::int64_t whole) { hold(ValueType::int64, std::to_string(whole)); },
                     [&](double real) { hold(ValueType::float64, fmt::format("{}", real)); },
                     [&](std::string_view text) { hold(ValueType::text, std::string{text}); },
                     [&](Blob blob) { hold(ValueType::bytes, std::string{blob.bytes}); }},
          decode_dynamic(cell));
    } else if (type_ == ValueType::bytes) {
      if (source.encoding == Encoding::text) hold(type_, from_hex(text_.substr(2)));
    } else if (source.encoding == Encoding::binary) {
      hold(type_, to_text(source, text_));
    }
  }

  void append(std::string& sql, const Type& target) {
    require((type_ == ValueType::bytes) == target.is_bytes());
    switch (target.kind) {
      case Kind::integer:
      case Kind::bit:
      case Kind::year:
      case Kind::decimal:
        return append_exact(sql, target);
      case Kind::float32:
        return append_real<float>(sql, target);
      case Kind::float64:
        return append_real<double>(sql, target);
      case Kind::date:
      case Kind::datetime:
      case Kind::timestamp:
        return append_quoted(sql, moment(target));
      case Kind::time:
        return append_quoted(sql, duration(target));
      case Kind::fixed_bytes:
      case Kind::bytes:
        require(target.kind == Kind::bytes || text_.size() == target.size);
        return append_quoted(sql.append("_binary"), text_);
      default:
        return append_quoted(sql, words(target));
    }
  }

 private:
  void hold(ValueType type, std::string text) {
    type_ = type;
    text_ = buffer_ = std::move(text);
  }

  void require(bool fits) const {
    if (fits) return;
    throw Unfit{type_ == ValueType::bytes ? counted(text_.size(), "byte")
                                          : fmt::format("'{}'", text_.substr(0, 80))};
  }

  // With no blank, plus sign or leading zero, which a number would lose.
  std::string_view decimal(std::size_t most_places) {
    if (type_ == ValueType::boolean) return text_ == "t" ? "1" : "0";
    if (type_ == ValueType::float32 || type_ == ValueType::float64) {
      const std::optional<double> real = parse_real<double>(text_);
      require(real.has_value());
      hold(type_, plain(*real));
    }
    const std::string_view number = without_idle_zeros(text_);
    const std::string_view digits = number.substr(number.starts_with('-') ? 1 : 0);
    const std::string_view whole = digits.substr(0, digits.find('.'));
    const std::string_view places = digits.substr(std::min(digits.size(), whole.size() + 1));
    require(!whole.empty() && are_digits(whole) && are_digits(places) &&
            (whole.size() == 1 || whole.front() != '0') && places.size() <= most_places);
    return number;
  }

  void append_exact(std::string& sql, const Type& target) {
    const std::string_view number = decimal(target.scale);
    require(target.kind != Kind::year || number == "0" || number.size() == 4);
    require(target.kind != Kind::bit || !number.starts_with('-'));
    sql += number;
  }

  // The server reads every real as a double.
  template <typename Real>
  void append_real(std::string& sql, const Type& target) {
    const std::string_view number = decimal(target.scale);
    const std::optional<Real> real = parse_real<Real>(number);
    require(real && plain(*real) == number);
    sql += fmt::format("{:.17e}", double{*real});
  }

  // Seconds may follow the minutes, and a fraction those.
  void take_clock(std::string_view& rest, std::size_t scale) const {
    require(take_pattern(rest, ":##"));
    if (!take_pattern(rest, ":##") || !take_pattern(rest, ".")) return;
    const std::string_view places = rest.substr(0, rest.find_first_not_of("0123456789"));
    require(places.find_first_not_of('0', scale) == kNone);
    rest.remove_prefix(places.size());
  }

  [[nodiscard]] std::string_view moment(const Type& target) const {
    std::string_view rest = text_;
    require(take_pattern(rest, "####-##-##"));
    const std::string_view day = text_.substr(0, text_.size() - rest.size());
    if (take_pattern(rest, " ##") || take_pattern(rest, "T##")) take_clock(rest, target.scale);
    // Our sessions are in UTC.
    require(rest.empty() || rest == "+00" || rest == "+00:00" || rest == "Z");
    const std::string_view whole = text_.substr(0, text_.size() - rest.size());
    if (target.kind != Kind::date) return whole;
    require(whole.find_first_of("123456789", day.size()) == kNone);
    return day;
  }

  [[nodiscard]] std::string_view duration(const Type& target) const {
    std::string_view rest = text_;
    take_pattern(rest, "-");
    require(take_pattern(rest, "##"));
    take_pattern(rest, "#");
    take_clock(rest, target.scale);
    require(rest.empty());
    return text_;
  }

  [[nodiscard]] std::string_view words(const Type& target) const {
    if (!target.labels.empty()) require(has_labels(target));
    // The server drops blanks that a column has no room for, and those at the end of a CHAR.
    const std::string_view trimmed = text_.substr(0, text_.find_last_not_of(' ') + 1);
    if (target.kind == Kind::fixed_text) return trimmed;
    if (target.kind == Kind::text && target.size > 0 && trimmed.size() < text_.size()) {
      const auto length = std::ranges::count_if(text_, [](char c) { return (c & 0xC0) != 0x80; });
      require(std::cmp_less_equal(length, target.size));
    }
    return text_;
  }

  // In their own spelling and order. The server is left to judge those that it hides from us.
  [[nodiscard]] bool has_labels(const Type& target) const {
    const std::vector<std::string>& labels = target.labels;
    if (std::ranges::any_of(labels, [&](const auto& each) { return target.may_hide(each); }))
      return true;
    if (target.kind == Kind::enumeration) return std::ranges::count(labels, text_) > 0;
    std::string_view rest = text_;
    for (const std::string& label : labels) {
      if (rest.substr(0, rest.find(',')) == label)
        rest.remove_prefix(std::min(rest.size(), label.size() + 1));
    }
    return rest.empty();
  }

  ValueType type_;
  std::string_view text_;
  std::string buffer_;
};

}  // namespace

void append_literal(std::string& sql, const Column& source, Cell cell, const Type& target) {
  if (cell.has_value()) {
    Value{source, cell}.append(sql, target);
  } else {
    sql += "NULL";
  }
}

}  // namespace trailspan::mysql
