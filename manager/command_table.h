// Every command, described once: for running it, for HELP and for the reference page.
#pragma once

#include "manager/command.h"

namespace trailspan::manager {

enum class Topic : std::uint8_t {
  setting_up,
  running,
  mending,
  looking,
  secrets,
  session,
  removing
};

struct CommandEntry {
  std::string_view verb;
  std::string_view noun;  // an entry without one takes whatever its verb's others do not
  void (*run)(Command&);
  Topic topic = Topic::looking;
  std::string_view syntax{};  // of what follows those words
  std::string_view help{};    // empty for a second spelling
  bool has_secret = false;

  // The words and the syntax.
  [[nodiscard]] std::string usage() const;
};

std::span<const CommandEntry> commands();
// Takes the command's own words.
const CommandEntry& find_command(params::Cursor& in);

}  // namespace trailspan::manager
