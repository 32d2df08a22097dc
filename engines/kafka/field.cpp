#include "engines/kafka/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/model/dynamic.h"
#include "common/model/value_text.h"
#include "engines/kafka/json.h"
#include "engines/kafka/moments.h"

// NOLINTBEGIN(misc-no-recursion): an array's elements are no arrays.
namespace trailspan::kafka {
namespace {

using Append = decltype(Field::append);

constexpr std::string_view kUnavailable = "__debezium_unavailable_value";
constexpr auto kNone = std::string_view::npos;

// `name` says what a value of that type means.
Field field(std::string_view type, std::string_view name, Append append,
            std::string_view parameters = {}) {
  Field made{fmt::format(R"("type":"{}")", type), std::move(append)};
  if (!name.empty()) made.schema += fmt::format(R"(,"name":"{}","version":1)", name);
  if (!parameters.empty()) made.schema += fmt::format(R"(,"parameters":{{{}}})", parameters);
  if (type == "string") append_string(made.placeholder, kUnavailable);
  if (type == "bytes" && name.empty()) append_bytes(made.placeholder, kUnavailable);
  return made;
}

template <typename Convert>
Append as_number(Convert convert) {
  return
      [convert](std::string& json, std::string_view text) { append_number(json, convert(text)); };
}

template <typename Convert>
Append as_string(Convert convert) {
  return
      [convert](std::string& json, std::string_view text) { append_string(json, convert(text)); };
}

void append_plain(std::string& json, std::string_view text) { json += text; }

void append_boolean(std::string& json, std::string_view text) {
  json += text == "t" || text == "1" ? "true" : "false";
}

void append_real(std::string& json, std::string_view text) {
  if (text.find_first_of("nN") == kNone) return append_plain(json, text);
  json += text.find_first_of("iI") == kNone
              ? R"("NaN")"
              : fmt::format(R"("{}Infinity")", text.starts_with('-') ? "-" : "");
}

// The numbers in "numeric(10,2)".
std::vector<std::size_t> sizes_of(std::string_view declared) {
  std::vector<std::size_t> sizes;
  for (std::size_t at = declared.find('('); at != kNone; at = declared.find(',', at)) {
    ++at;
    const auto size = parse_number(declared.substr(at, declared.find_first_of(",)", at) - at));
    if (!size) return {};
    sizes.push_back(*size);
  }
  return sizes;
}

Field decimal(std::vector<std::size_t> sizes, const Style& style) {
  if (style.spells_decimals)
    return field("string", "",
                 as_string([](std::string_view text) { return text == "NaN" ? "NAN" : text; }));
  if (sizes.empty()) {
    Field varying = field("struct", "io.debezium.data.VariableScaleDecimal",
                          [](std::string& json, std::string_view text) {
                            const std::size_t scale =
                                text.size() - std::min(text.find('.'), text.size() - 1) - 1;
                            append_number(json += R"({"scale":)", static_cast<std::int64_t>(scale));
                            append_unscaled(json += R"(,"value":)", text, scale);
                            json += '}';
                          });
    varying.schema += R"(,"fields":[{"type":"int32","optional":false,"field":"scale"},)"
                      R"({"type":"bytes","optional":false,"field":"value"}])";
    return varying;
  }
  sizes.resize(2);
  return field(
      "bytes", "org.apache.kafka.connect.data.Decimal",
      [scale = sizes[1]](std::string& json, std::string_view text) {
        append_unscaled(json, text, scale);
      },
      fmt::format(R"("scale":"{}","connect.decimal.precision":"{}")", sizes[1], sizes[0]));
}

// From ones and zeros, or else from the number that they make.
Field bits(std::size_t length, bool is_number) {
  if (length == 1) return field("boolean", "", append_boolean);
  const auto append = [=](std::string& json, std::string_view text) {
    const std::string digits = is_number
                                   ? fmt::format("{:0{}b}", parse_number(text).value_or(0), length)
                                   : std::string{text};
    std::string bytes((digits.size() + 7) / 8, '\0');
    for (std::size_t i = 0; i < digits.size(); ++i)
      bytes[i / 8] =
          static_cast<char>(bytes[i / 8] | (digits[digits.size() - 1 - i] - '0') << i % 8);
    append_bytes(json, bytes);
  };
  return field("bytes", "io.debezium.data.Bits", append, fmt::format(R"("length":"{}")", length));
}

// One value of an array or of an hstore, up to any of `ends`. Nothing for NULL.
std::optional<std::string> take_element(std::string_view& text, const char* ends) {
  if (!text.starts_with('"')) {
    const std::string_view bare = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(bare.size());
    return bare == "NULL" ? std::nullopt : std::optional<std::string>{bare};
  }
  std::string element;
  std::size_t at = 1;
  for (; at + 1 < text.size() && text[at] != '"'; ++at)
    element += text[text[at] == '\\' ? ++at : at];
  text.remove_prefix(std::min(text.size(), at + 1));
  return element;
}

std::string hstore_as_json(std::string_view text) {
  std::string json = "{";
  while (!text.empty()) {
    append_string(json += json.size() > 1 ? "," : "", take_element(text, "=").value_or(""));
    text.remove_prefix(std::min<std::size_t>(text.size(), 2));
    const std::optional<std::string> value = take_element(text, ",");
    json += ':' + (value ? json_string(*value) : "null");
    text.remove_prefix(std::min<std::size_t>(text.size(), 2));
  }
  return json + '}';
}

// The model does not know what an array holds, so its declaration has to tell.
Field array(const std::string& declared, const Style& style) {
  using enum ValueType;
  static const std::map<std::string, ValueType> kTypes{
      {"boolean", boolean}, {"smallint", int16}, {"integer", int32},       {"bigint", int64},
      {"real", float32},    {"double", float64}, {"numeric", decimal},     {"bytea", bytes},
      {"date", date},       {"time", time},      {"timestamp", timestamp}, {"interval", interval},
      {"uuid", uuid},       {"json", json},      {"jsonb", json}};
  const auto known = kTypes.find(declared.substr(0, declared.find_first_of("( ")));
  Column column{.type = known != kTypes.end() ? known->second : other, .native_type = declared};
  if (declared.ends_with("with time zone"))
    column.type = column.type == timestamp ? instant : other;
  const Field items = Field::of(column, style);

  Field made = field("array", "", [append = items.append](std::string& out, std::string_view all) {
    if (!all.starts_with('{') || all.starts_with("{{"))
      throw Unfit{"an array with more dimensions than one, or other bounds"};
    out += '[';
    for (std::string_view rest = all.substr(1); rest.size() > 1;
         rest.remove_prefix(std::min(rest.size(), 1UL))) {
      if (out.back() != '[') out += ',';
      const std::optional<std::string> element = take_element(rest, ",}");
      element ? append(out, *element) : append_plain(out, "null");
    }
    out += ']';
  });
  made.schema += fmt::format(R"(,"items":{{{},"optional":true}})", items.schema);
  if (!items.placeholder.empty()) made.placeholder = '[' + items.placeholder + ']';
  return made;
}

Field point() {
  Field made = field(
      "struct", "io.debezium.data.geometry.Point", [](std::string& json, std::string_view text) {
        const std::size_t comma = text.find(',');
        append_real(json += R"({"x":)", text.substr(1, comma - 1));
        append_real(json += R"(,"y":)", text.substr(comma + 1, text.size() - comma - 2));
        json += '}';
      });
  made.schema += R"(,"fields":[{"type":"double","optional":false,"field":"x"},)"
                 R"({"type":"double","optional":false,"field":"y"}])";
  return made;
}

// A type that the model has only the text of.
Field by_declaration(const std::string& declared, const Style& style) {
  const std::string name = declared.substr(declared.rfind('.') + 1);
  if (name.ends_with("[]")) return array(declared.substr(0, declared.size() - 2), style);
  if (name == "oid") return field("int64", "", append_plain);
  if (name == "xml") return field("string", "io.debezium.data.Xml", append_string);
  if (name == "ltree") return field("string", "io.debezium.data.Ltree", append_string);
  if (name == "hstore") return field("string", "io.debezium.data.Json", as_string(hstore_as_json));
  if (name == "point") return point();
  if (name == "bit varying") return bits(INT32_MAX, false);
  if (name.ends_with(" with time zone"))
    return field("string", "io.debezium.time.ZonedTime", as_string(zoned_time));
  if (name != "money") return field("string", "", append_string);
  Field money = decimal({19, 2}, style);
  money.append = [append = money.append](std::string& json, std::string_view text) {
    std::string digits{text};
    std::erase_if(digits, [](char c) { return c == '$' || c == ','; });
    append(json, digits);
  };
  return money;
}

bool is_in_milliseconds(const std::string& declared) {
  const std::vector<std::size_t> sizes = sizes_of(declared);
  return sizes.empty() ? declared == "datetime" : sizes[0] <= 3;
}

Field timestamp(const Column& column, std::int64_t (*microseconds)(std::string_view)) {
  if (!is_in_milliseconds(column.native_type))
    return field("int64", "io.debezium.time.MicroTimestamp", as_number(microseconds));
  return field("int64", "io.debezium.time.Timestamp",
               as_number([microseconds](std::string_view value) {
                 const std::int64_t time = microseconds(value);
                 return time == kInfinity || time == kMinusInfinity ? time : time / 1000;
               }));
}

// For values in their text encoding.
Field by_type(const Column& column, const Style& style) {
  const std::string& declared = column.native_type;
  std::vector<std::size_t> sizes = sizes_of(declared);
  if (!sizes.empty() && !declared.ends_with("[]") &&
      (declared.starts_with("bit(") || declared.starts_with("bit varying(")))
    return bits(sizes[0], column.type != ValueType::other);
  switch (column.type) {
    case ValueType::boolean:
      return field("boolean", "", append_boolean);
    case ValueType::int16:
      return field("int16", "", append_plain);
    case ValueType::int32:
      return field("int32", "", append_plain);
    case ValueType::int64:
      return field("int64", "", append_plain);
    case ValueType::float32:
      return field("float", "", append_real);
    case ValueType::float64:
      return field("double", "", append_real);
    case ValueType::decimal:
      return decimal(declared.starts_with("bigint") ? std::vector<std::size_t>{20} : sizes, style);
    case ValueType::bytes:
      return field("bytes", "", [](std::string& json, std::string_view text) {
        append_bytes(json, from_hex(text.substr(2)));
      });
    case ValueType::date:
      return field("int32", "io.debezium.time.Date", as_number(days_of));
    case ValueType::time:
      if (!is_in_milliseconds(declared))
        return field("int64", "io.debezium.time.MicroTime", as_number(length_of));
      return field("int32", "io.debezium.time.Time",
                   as_number([](std::string_view text) { return length_of(text) / 1000; }));
    case ValueType::timestamp:
      return timestamp(column, microseconds_of);
    case ValueType::instant:
      return field("string", "io.debezium.time.ZonedTimestamp", as_string(zoned_timestamp));
    case ValueType::interval:
      return field("int64",
                   declared == "time" || declared.starts_with("time(")
                       ? "io.debezium.time.MicroTime"
                       : "io.debezium.time.MicroDuration",
                   as_number(length_of));
    case ValueType::uuid:
      return field("string", "io.debezium.data.Uuid", append_string);
    case ValueType::json:
      return field("string", "io.debezium.data.Json", append_string);
    case ValueType::other:
      return by_declaration(declared, style);
    default:
      return field("string", "", append_string);
  }
}

// A schema has one type for a column, so the declaration decides, and other values do not fit.
Field dynamic(const Column& column, const Style& style) {
  const std::string declared = to_upper(column.native_type);
  const auto has = [&](const char* part) { return declared.find(part) != kNone; };
  ValueType type = ValueType::text;
  if (has("REAL") || has("FLOA") || has("DOUB")) type = ValueType::float64;
  if (has("BLOB")) type = ValueType::bytes;
  if (has("BOOL")) type = ValueType::boolean;
  if (has("INT")) type = ValueType::int64;
  Field made = by_type({.type = type}, style);
  made.append = [type, column, append = made.append](std::string& json, std::string_view value) {
    const Dynamic held = decode_dynamic(Cell{value});
    const auto* const whole = std::get_if<std::int64_t>(&held);
    bool fits = std::holds_alternative<Blob>(held) == (type == ValueType::bytes);
    if (type == ValueType::int64) fits = whole != nullptr;
    if (type == ValueType::boolean) fits = whole != nullptr && (*whole == 0 || *whole == 1);
    if (type == ValueType::float64) fits = whole != nullptr || std::holds_alternative<double>(held);
    if (!fits) throw Unfit{describe(held)};
    append(json, to_text(column, value));
  };
  return made;
}

}  // namespace

Field Field::of(const Column& column, const Style& style) {
  if (column.type == ValueType::dynamic) return dynamic(column, style);
  Field made = by_type(column, style);
  if (column.encoding == Encoding::text) return made;
  if (column.type == ValueType::bytes) return field("bytes", "", append_bytes);
  if (column.type == ValueType::timestamp) return timestamp(column, microseconds_of_binary);
  made.append = [column, append = made.append](std::string& json, std::string_view value) {
    append(json, to_text(column, value));
  };
  return made;
}

}  // namespace trailspan::kafka
// NOLINTEND(misc-no-recursion)
