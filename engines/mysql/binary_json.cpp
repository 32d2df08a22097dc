#include "engines/mysql/binary_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>

#include "common/base/base64.h"
#include "common/base/text.h"
#include "engines/mysql/stored_values.h"

// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
namespace trailspan::mysql {
namespace {

constexpr const char* kSubject = "a JSON value in the binlog";
constexpr int kDeepest = 200;

enum class Tag : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  real,
  text,
  opaque = 15,
};

std::string json_text(std::string_view text) { return boost::json::serialize(text); }

// The shortest digits, with an exponent only if more than 15 zeros would be needed.
std::string real_text(double real) {
  std::array<char, 400> buffer{};
  const auto print = [&](std::chars_format format) {
    return std::string{buffer.data(),
                       std::to_chars(buffer.begin(), buffer.end(), real, format).ptr};
  };
  const std::string scientific = print(std::chars_format::scientific);
  const std::size_t e = scientific.find('e');
  const int exponent = std::stoi(scientific.substr(e + 1));
  const std::string plain = print(std::chars_format::fixed);
  const bool has_fraction = plain.find('.') != std::string::npos;
  if (exponent < -15 || (exponent >= 15 && !has_fraction))
    return fmt::format("{}e{}", scientific.substr(0, e), exponent);
  return has_fraction ? plain : plain + ".0";
}

// In lines, as the server prints it.
std::string base64(std::string_view bytes) {
  constexpr std::size_t kBytesPerLine = 57;
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += kBytesPerLine) {
    if (i > 0) text += '\n';
    append_base64(text, bytes.substr(i, kBytesPerLine));
  }
  return text;
}

// A value of one of SQL's own types.
std::string opaque_text(ByteReader& outer) {
  const auto type = outer.fixed<StoredType>();
  ByteReader in{outer.blob(), kSubject};
  const auto moment = [&] { return static_cast<std::int64_t>(little(in, 8)); };
  switch (type) {
    case StoredType::decimal: {
      const std::size_t digits = little(in, 1);
      const std::size_t scale = little(in, 1);
      return decimal_text(in, digits, scale);
    }
    case StoredType::date:
      return json_text(datetime_text(moment()).substr(0, 10));
    case StoredType::old_time:
      return json_text(time_text(moment()));
    case StoredType::old_datetime:
    case StoredType::old_timestamp:
      return json_text(datetime_text(moment()));
    default:
      return json_text(fmt::format("base64:type{}:{}", static_cast<int>(type), base64(in.rest())));
  }
}

std::string scalar_text(Tag tag, ByteReader in) {
  switch (tag) {
    case Tag::literal:
      if (const std::size_t which = little(in, 1); which < 3)
        return std::array{"null", "true", "false"}.at(which);
      in.malformed("a literal is unknown");
    case Tag::int16:
      return std::to_string(static_cast<std::int16_t>(little(in, 2)));
    case Tag::uint16:
      return std::to_string(little(in, 2));
    case Tag::int32:
      return std::to_string(static_cast<std::int32_t>(little(in, 4)));
    case Tag::uint32:
      return std::to_string(little(in, 4));
    case Tag::int64:
      return std::to_string(static_cast<std::int64_t>(little(in, 8)));
    case Tag::uint64:
      return std::to_string(little(in, 8));
    case Tag::real:
      if (const auto real = std::bit_cast<double>(little(in, 8)); std::isfinite(real))
        return real_text(real);
      in.malformed("a number is not finite");
    case Tag::text:
      return json_text(in.blob());
    case Tag::opaque:
      return opaque_text(in);
    default:
      in.malformed("it is of an unknown kind");
  }
}

// A container has a count, a size, a table of keys and a table of values. The tables hold offsets,
// or else values that are small enough. Offsets could name one value many times, so `room` bounds
// their number by the document's size.
Json read(Tag tag, std::string_view bytes, int depth, std::size_t& room) {
  ByteReader in{bytes, kSubject};
  if (tag > Tag::large_array) return {.scalar = scalar_text(tag, in)};
  const std::size_t width = tag == Tag::large_object || tag == Tag::large_array ? 4 : 2;
  const auto from = [&](std::uint64_t offset) {
    ByteReader whole{bytes, kSubject};
    whole.raw(offset);
    return whole;
  };
  const std::size_t count = little(in, width);
  in.raw(width);
  if (depth > kDeepest || count > room) in.malformed("it is too large");
  room -= count;
  Json json{.kind = tag <= Tag::large_object ? Json::Kind::object : Json::Kind::array};
  ByteReader keys{in.raw(json.kind == Json::Kind::object ? count * (width + 2) : 0), kSubject};
  while (json.members.size() < count) {
    const auto inner = in.fixed<Tag>();
    const Tag widest = width == 4 ? Tag::uint32 : Tag::uint16;
    const bool is_inline = inner >= Tag::literal && inner <= widest;
    Json& member = json.members.emplace_back(
        read(inner, is_inline ? in.raw(width) : from(little(in, width)).rest(), depth + 1, room));
    if (keys.empty()) continue;
    ByteReader key = from(little(keys, width));
    member.key = key.raw(little(keys, 2));
  }
  return json;
}

// Takes `[3]`, `[last-1]`, `.name` or `."a name"` off a path. Returns the member's place, or the
// one that it would have. `key` is set for an object.
std::size_t take_leg(std::string_view& path, const Json& parent, std::string& key) {
  ByteReader in{path, kSubject};
  const std::vector<Json>& members = parent.members;
  const bool is_index = path.starts_with('[');
  if (parent.kind != (is_index ? Json::Kind::array : Json::Kind::object))
    in.malformed("a path does not fit it");
  std::size_t end = is_index ? path.find(']') + 1 : path.find_first_of(".[", 1);
  if (path.starts_with(".\"")) {
    for (end = 2; end < path.size() && path[end] != '"';) end += path[end] == '\\' ? 2U : 1U;
    ++end;
  }
  if (end == 0) in.malformed("a path is not closed");
  const std::string_view leg = path.substr(0, end).substr(1);
  path.remove_prefix(leg.size() + 1);
  if (is_index) {
    const bool is_from_end = leg.starts_with("last");
    const std::size_t first = std::min(leg.size() - 1, leg.find_first_of("0123456789"));
    const std::size_t number = parse_number(leg.substr(first, leg.size() - 1 - first)).value_or(0);
    if (!is_from_end) return std::min(number, members.size());
    return number < members.size() ? members.size() - 1 - number : 0;
  }
  key = leg;
  if (leg.starts_with('"')) {
    boost::json::error_code malformed;
    const boost::json::value quoted = boost::json::parse(leg, malformed);
    if (malformed) in.malformed("a path is not closed");
    key = quoted.as_string();
  }
  const auto order = [](const std::string& text) {
    return std::pair{text.size(), std::string_view{text}};
  };
  const auto precedes = [&](const Json& member) { return order(member.key) < order(key); };
  return static_cast<std::size_t>(std::ranges::partition_point(members, precedes) -
                                  members.begin());
}

}  // namespace

Json Json::parse(std::string_view bytes) {
  if (bytes.empty()) return {.scalar = "null"};
  std::size_t room = bytes.size();
  return read(static_cast<Tag>(bytes.front()), bytes.substr(1), 0, room);
}

void Json::patch(std::string_view diffs) {
  enum class Edit : std::uint8_t { replace, insert, remove };
  for (ByteReader in{diffs, kSubject}; !in.empty();) {
    const auto edit = in.fixed<Edit>();
    ByteReader spelt{in.raw(packed(in)), kSubject};
    spelt.raw(1);  // the dollar sign
    std::string_view path = spelt.rest();
    Json value = edit == Edit::remove ? Json{} : parse(in.raw(packed(in)));
    if (path.empty()) *this = value;
    for (Json* parent = this; !path.empty();) {
      value.key.clear();
      const std::size_t place = take_leg(path, *parent, value.key);
      const auto member = parent->members.begin() + static_cast<std::ptrdiff_t>(place);
      if (path.empty() && edit == Edit::insert) {
        parent->members.insert(member, value);
      } else if (member == parent->members.end() || member->key != value.key) {
        in.malformed("a path does not fit it");
      } else if (!path.empty()) {
        parent = &*member;
      } else if (edit == Edit::remove) {
        parent->members.erase(member);
      } else {
        *member = value;
      }
    }
  }
}

std::string Json::text() const {
  if (kind == Kind::scalar) return scalar;
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const Json& member : members)
    parts.push_back(kind == Kind::object ? json_text(member.key) + ": " + member.text()
                                         : member.text());
  return kind == Kind::object ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

}  // namespace trailspan::mysql
// NOLINTEND(misc-no-recursion)
