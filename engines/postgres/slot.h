// The replication slot that makes the server keep its log for one extract.
#pragma once

#include <optional>

#include "engines/api/source.h"
#include "engines/postgres/position.h"

namespace trailspan::postgres {

// Every connection of an extract has the slot's name as its application_name.
class Slot {
 public:
  struct State {
    Lsn confirmed{};  // the server sends only commits from here on
    Lsn restart{};    // but decodes from here
    Lsn log_end{};
  };

  Slot(Connection& connection, CaptureName name)
      : connection_{connection}, name_{std::move(name)} {}

  [[nodiscard]] const std::string& name() const { return name_.text; }

  bool exists();
  // Each is false if there was nothing to do.
  bool create();
  bool drop();

  // Throws unless the slot can still deliver every commit from `position` on.
  State inspect(Lsn position);
  // Waits until no other session is using the slot.
  void await_release();
  void advance(Lsn lsn);

 private:
  Connection& connection_;
  CaptureName name_;
};

// A snapshot that holds just the commits before one place in the log, which only the making of a
// slot can give. Other sessions can join it while this object lives; the slot goes with it.
class LogSnapshot {
 public:
  // Throws an Error that may be retried if open transactions outlast `patience`.
  LogSnapshot(Connection& control, Duration patience);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& csn() const { return csn_; }

 private:
  std::optional<Connection> replication_;
  std::string name_;
  std::string csn_;
};

// Throws unless the server can decode its log at all.
void require_logical_decoding(Connection& connection);

}  // namespace trailspan::postgres
