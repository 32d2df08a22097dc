#include "engines/mysql/charsets.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/model/value_text.h"

namespace trailspan::mysql {

std::string_view Charsets::to_utf8(const std::string& charset, std::string_view text) {
  if (charset.starts_with("utf8") || charset == "binary" || text.empty()) return text;
  const Charset& known = find(charset);
  if (known.extends_ascii && std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; }))
    return text;
  const auto append = [&](const std::optional<std::string>& converted) {
    if (!converted)
      throw Unfit{fmt::format("the {} text x'{:.80}'", charset, to_hex(text.substr(0, 40)))};
    buffer_ += *converted;
  };
  recycle(buffer_);
  if (known.bytes.empty()) {
    append(ask(charset, {std::string{text}}).front());
  } else {
    for (const char byte : text) append(known.bytes[static_cast<unsigned char>(byte)]);
  }
  return buffer_;
}

const std::string& Charsets::of_collation(std::uint64_t number) {
  if (const auto known = collations_.find(number); known != collations_.end()) return known->second;
  const Result found = connection().execute(fmt::format(
      "SELECT character_set_name FROM information_schema.collations WHERE id = {}", number));
  // MariaDB lists those of Unicode 14 elsewhere.
  return collations_[number] = found.rows.empty() ? "utf8mb4" : found.text();
}

const Charsets::Charset& Charsets::find(const std::string& name) {
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  const bool has_short_characters =
      connection()
          .execute(
              "SELECT maxlen FROM information_schema.character_sets WHERE "
              "character_set_name = " +
              quote_text(name))
          .number() == 1;
  if (name == "ucs2" || name.starts_with("utf")) return known_[name];
  std::vector<std::string> bytes(has_short_characters ? 256 : 128);
  for (std::size_t byte = 0; byte < bytes.size(); ++byte) bytes[byte] += static_cast<char>(byte);
  Charset charset{.bytes = ask(name, bytes)};
  charset.extends_ascii = std::equal(bytes.begin(), bytes.begin() + 128, charset.bytes.begin());
  if (!has_short_characters) charset.bytes.clear();
  return known_[name] = std::move(charset);
}

std::vector<std::optional<std::string>> Charsets::ask(const std::string& charset,
                                                      const std::vector<std::string>& texts) {
  std::vector<std::string> both_ways;
  both_ways.reserve(texts.size());
  for (const std::string& text : texts) {
    const std::string there =
        fmt::format("CONVERT(CONVERT({} USING {}) USING utf8mb4)", quote_bytes(text), charset);
    both_ways.push_back(fmt::format("{0}, CONVERT({0} USING {1})", there, charset));
  }
  const std::vector<std::string> row =
      connection().execute("SELECT " + join(both_ways, ", ")).rows.at(0);
  std::vector<std::optional<std::string>> converted(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (row.at(2 * i + 1) == texts[i]) converted[i] = row[2 * i];
  }
  return converted;
}

Connection& Charsets::connection() {
  return connection_ ? *connection_ : connection_.emplace(address_);
}

}  // namespace trailspan::mysql
