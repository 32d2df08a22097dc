// One command from ggsci to the manager. The manager keeps nothing between commands, so each
// carries the session's login and each answer returns it.
#pragma once

#include <string>

#include "common/model/database_address.h"
#include "common/protocol/messages.h"

namespace trailspan::protocol {

struct SessionLogin {
  DatabaseAddress database{};  // no URL until DBLOGIN
  std::string label{};         // "user@database", for the prompt

  void encode(ByteWriter out) const {
    out.blob(database.url).blob(database.user).blob(database.password).blob(label);
  }
  static SessionLogin decode(ByteReader in) {
    return {{in.text(), in.text(), in.text()}, in.text()};
  }
};

// Answered by any number of `output_line` and `failure`, then `done` with a SessionLogin.
struct CommandRequest {
  std::string text{};
  SessionLogin login{};
  bool wants_json = false;

  [[nodiscard]] std::string encode() const {
    std::string payload = versioned();
    login.encode(ByteWriter{payload}.blob(text).flag(wants_json));
    return payload;
  }
  static CommandRequest decode(ByteReader in) {
    check_version(in);
    CommandRequest request{.text = in.text(), .wants_json = in.flag()};
    request.login = SessionLogin::decode(in);
    return request;
  }
};

}  // namespace trailspan::protocol
