// A set of transactions, by the names that they have on every server that replicates them.
//
// MySQL names one "UUID:7". MariaDB names it "DOMAIN-SERVER-7", and leaves holes among one server's
// numbers, so there a name stands for that server's earlier transactions too.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace trailspan::mysql {

class Gtids {
 public:
  // One name, or a list as either server prints it.
  void add(std::string_view names);
  [[nodiscard]] bool contains(std::string_view name) const;
  [[nodiscard]] bool contains(const Gtids& others) const;
  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  // The name of the last transaction in each of MariaDB's domains.
  [[nodiscard]] std::vector<std::string> latest() const;

  void encode(ByteWriter out) const;
  static Gtids decode(ByteReader& in);
  static Gtids parse(std::string_view names);
  bool operator==(const Gtids&) const = default;

 private:
  void add_item(std::string_view item);
  void add(std::string_view origin, std::uint64_t first, std::uint64_t last);

  // By what precedes the number; from each first number to its last. No two ranges touch.
  std::map<std::string, std::map<std::uint64_t, std::uint64_t>, std::less<>> ranges_;
};

}  // namespace trailspan::mysql
