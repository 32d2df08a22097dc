// A database of empty tables on the source's server, in which we repeat the application's DDL to
// learn what it does. The server is the only parser that knows all of its own syntax.
#pragma once

#include <string>

#include "engines/mysql/catalog.h"

namespace trailspan::mysql {

// It is dropped when this ends, or else when the next one begins.
class Scratch {
 public:
  Scratch(Connection& connection, std::string name, const std::string& collation);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::string name_of(const std::string& table) const;
  [[nodiscard]] const std::string& name() const { return name_; }

  void add(const std::string& table, const std::string& body);
  // With the references to the source's tables turned into ones to ours.
  void run(std::string_view sql, std::uint64_t sql_mode);
  [[nodiscard]] std::string body(const std::string& table);

 private:
  Connection& connection_;
  std::string name_;
};

// Has every foreign key that names the one database, or none, name the other.
std::string redirect_references(std::string_view sql, const std::string& from,
                                const std::string& to);

}  // namespace trailspan::mysql
