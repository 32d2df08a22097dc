// An answer that is lines for people, or one line of JSON for programs.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "manager/command.h"

namespace trailspan::manager {

class Listing {
 public:
  // The JSON is an object with the list under that key.
  Listing(const Command& command, const char* key) : command_{command}, key_{key} {}

  void add(const std::vector<std::string>& lines, boost::json::object item);
  void add_text(const std::string& line);
  // `if_empty` is for people. `others` go beside the list.
  void finish(const std::string& if_empty = {}, boost::json::object others = {});

 private:
  const Command& command_;
  const char* key_;
  boost::json::array items_;
};

void print_json(const Command& command, boost::json::object answer);

// In UTC; null if it has not happened.
boost::json::value to_json(Timestamp time);
boost::json::value to_json(const std::optional<trail::Position>& position);
double seconds(Duration duration);

// Its type, name, state and lag.
boost::json::object to_json(const GroupView& view);
Duration lag_of(const GroupView& view);

// As far as it has written them; one that it has yet to write is at its start.
std::vector<WrittenTrail> trails_of(const Command& command, const Group& writer);
boost::json::object to_json(const WrittenTrail& written);

std::string describe(const Heartbeat& heartbeat);
boost::json::value to_json(const Heartbeat& heartbeat);

// Asks an extract's source. If that cannot be reached, it says so, and the rest of the answer
// stands.
void add_retention(const Command& command, const Group& group, std::vector<std::string>& lines,
                   boost::json::object& item);

}  // namespace trailspan::manager
