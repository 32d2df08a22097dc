// Turns text of any of the server's character sets into UTF-8, just as the server would.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "engines/mysql/connection.h"

namespace trailspan::mysql {

class Charsets {
 public:
  explicit Charsets(DatabaseAddress address) : address_{std::move(address)} {}

  // The result is `text` itself, or lasts until the next call. Throws Unfit unless converting it
  // back would give the same bytes.
  std::string_view to_utf8(const std::string& charset, std::string_view text);
  // Of a collation's number in the binlog.
  const std::string& of_collation(std::uint64_t number);

 private:
  struct Charset {
    bool extends_ascii = false;
    std::vector<std::optional<std::string>> bytes{};  // if each is a character
  };

  const Charset& find(const std::string& name);
  std::vector<std::optional<std::string>> ask(const std::string& charset,
                                              const std::vector<std::string>& texts);
  Connection& connection();

  DatabaseAddress address_;
  std::optional<Connection> connection_;  // its user's own may be in the middle of a result
  std::map<std::string, Charset> known_;
  std::map<std::uint64_t, std::string> collations_;
  std::string buffer_;
};

}  // namespace trailspan::mysql
