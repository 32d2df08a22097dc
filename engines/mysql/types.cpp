#include "engines/mysql/types.h"

#include <fmt/format.h>

#include <map>

#include "common/base/text.h"

namespace trailspan::mysql {
namespace {

using Kind = Type::Kind;

constexpr std::size_t kAnyScale = 1000;

Type by_name(const std::string& name) {
  static const std::map<std::string, std::pair<Kind, std::size_t>> kTypes{
      {"tinyint", {Kind::integer, 1}},   {"smallint", {Kind::integer, 2}},
      {"mediumint", {Kind::integer, 3}}, {"int", {Kind::integer, 4}},
      {"bigint", {Kind::integer, 8}},    {"bit", {Kind::bit, 0}},
      {"year", {Kind::year, 1}},         {"decimal", {Kind::decimal, 0}},
      {"float", {Kind::float32, 4}},     {"double", {Kind::float64, 8}},
      {"date", {Kind::date, 0}},         {"time", {Kind::time, 0}},
      {"datetime", {Kind::datetime, 0}}, {"timestamp", {Kind::timestamp, 0}},
      {"char", {Kind::fixed_text, 0}},   {"varchar", {Kind::text, 0}},
      {"enum", {Kind::enumeration, 0}},  {"set", {Kind::set, 0}},
      {"json", {Kind::json, 0}},         {"binary", {Kind::fixed_bytes, 0}},
      {"varbinary", {Kind::bytes, 0}},   {"uuid", {Kind::uuid, 16}},
      {"inet4", {Kind::address, 4}},     {"inet6", {Kind::address, 16}}};
  if (const auto found = kTypes.find(name); found != kTypes.end())
    return {.kind = found->second.first, .size = found->second.second};
  if (name.ends_with("text")) return {.kind = Kind::text};
  // A geometry is its SRID and its well-known binary.
  for (const char* end : {"blob", "geometry", "point", "linestring", "polygon", "collection"}) {
    if (name.ends_with(end)) return {.kind = Kind::bytes};
  }
  return {};
}

void read_arguments(Words in, Type& type) {
  std::vector<std::string> spelt;
  std::vector<std::size_t> numbers;
  while (!in.empty()) {
    const Word& word = in.item().peek();
    if (word.kind == Word::Kind::literal) {
      spelt.push_back(quote_text(type.labels.emplace_back(word.text)));
    } else {
      spelt.push_back(std::to_string(numbers.emplace_back(parse_number(word.text).value_or(0))));
    }
  }
  // An integer's width is only for display.
  if (!spelt.empty() && type.kind != Kind::integer && type.kind != Kind::year)
    type.declared += fmt::format("({})", join(spelt, ","));
  if (type.kind == Kind::float32 || type.kind == Kind::float64) type.scale = kAnyScale;
  if (numbers.size() > 1) type.scale = numbers[1];
  if (numbers.empty()) return;
  if (type.kind >= Kind::time && type.kind <= Kind::timestamp) {
    type.scale = numbers[0];
  } else if (type.size == 0) {
    type.size = numbers[0];
  }
}

std::string bare_word(Words& in) {
  const Word& word = in.next();
  return word.kind == Word::Kind::bare ? to_lower(word.text) : "";
}

// False if it names none.
bool read_charset(Words& in, Type& type) {
  std::string collation;
  if (in.accept("CHARACTER SET")) type.charset = bare_word(in);
  if (in.accept("COLLATE")) collation = bare_word(in);
  if (type.charset.empty()) type.charset = collation.substr(0, collation.find('_'));
  if (type.charset.empty()) return false;
  type.declared += " CHARACTER SET " + type.charset;
  if (!collation.empty()) type.declared += " COLLATE " + collation;
  return true;
}

ValueType value_type(const Type& type) {
  switch (type.kind) {
    case Kind::integer:
    case Kind::bit: {
      const std::size_t bits =
          type.kind == Kind::bit ? type.size + 1 : 8 * type.size + (type.is_unsigned ? 1 : 0);
      if (bits > 32) return bits > 64 ? ValueType::decimal : ValueType::int64;
      return bits > 16 ? ValueType::int32 : ValueType::int16;
    }
    case Kind::year:
      return ValueType::int16;
    case Kind::decimal:
      return ValueType::decimal;
    case Kind::float32:
      return ValueType::float32;
    case Kind::float64:
      return ValueType::float64;
    case Kind::date:
      return ValueType::date;
    case Kind::time:
      return ValueType::interval;  // it may be negative, or longer than a day
    case Kind::datetime:
      return ValueType::timestamp;
    case Kind::timestamp:
      return ValueType::instant;
    case Kind::json:
      return ValueType::json;
    case Kind::uuid:
      return ValueType::uuid;
    case Kind::unknown:
      return ValueType::other;
    default:
      return type.is_bytes() ? ValueType::bytes : ValueType::text;
  }
}

}  // namespace

bool Type::may_hide(std::string_view label) const {
  return label.find('?') != std::string_view::npos &&
         (charset == "utf8mb4" || charset.starts_with("utf16") || charset == "utf32" ||
          charset == "gb18030" || charset == "binary");
}

Column Type::column(std::string name) const {
  return {.name = std::move(name),
          .type = value_type(*this),
          .encoding = is_bytes() ? Encoding::binary : Encoding::text,
          .native_type = declared,
          .padded = kind == Kind::fixed_text};
}

Type Type::read(Words& in, std::string_view usual) {
  const std::string name = bare_word(in);
  Type type = by_name(name);
  type.declared = name;
  read_arguments(in.group(), type);
  type.is_unsigned = in.accept("unsigned");
  if (type.is_unsigned) type.declared += " unsigned";
  in.accept("zerofill");
  in.accept("COMPRESSED");
  if (type.has_charset() && !read_charset(in, type)) {
    const std::vector<Word> words = split_words(usual);
    Words table{words};
    read_charset(table, type);
  }
  return type;
}

std::string_view without_idle_zeros(std::string_view moment) {
  const std::size_t point = moment.find('.');
  if (point == std::string_view::npos) return moment;
  const std::size_t last = moment.find_last_not_of('0');
  return moment.substr(0, last == point ? point : last + 1);
}

}  // namespace trailspan::mysql
