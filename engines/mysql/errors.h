// What a server's refusal means for us.
#pragma once

#include <string>

#include "common/base/error.h"

namespace trailspan::mysql {

// The server's own numbers.
namespace code {
inline constexpr unsigned kNoSuchDatabase = 1049;
inline constexpr unsigned kNoSuchSession = 1094;
inline constexpr unsigned kNoSuchTable = 1146;
inline constexpr unsigned kBinlogUnreadable = 1236;
inline constexpr unsigned kConnectionLost = 2013;
inline constexpr unsigned kTlsFailed = 2026;
}  // namespace code

class DatabaseError : public Error {
 public:
  DatabaseError(std::string failed, unsigned number, std::string state, std::string message);

  [[nodiscard]] unsigned number() const { return number_; }
  // The SQLSTATE that REPERROR and DDLERROR know this fault by on every engine.
  [[nodiscard]] const std::string& state() const { return state_; }
  [[nodiscard]] bool is_about_locks() const;
  [[nodiscard]] bool is_missing_table() const {
    return number_ == code::kNoSuchTable || number_ == code::kNoSuchDatabase;
  }

 private:
  unsigned number_;
  std::string state_;
};

}  // namespace trailspan::mysql
