// One extract's registration on its source.
#pragma once

#include <memory>
#include <optional>

#include "engines/api/fence.h"
#include "manager/command.h"

namespace trailspan::manager {

// The source is the one in the extract's parameter file. DBLOGIN's connection is used if it reaches
// the same database, since its user may have more rights, and also if the file is of no help yet.
class Capture {
 public:
  Capture(const Command& command, const GroupName& extract);

  void register_on_source();
  // False if it was not registered.
  bool unregister();
  // Moves it behind all that has committed. The caller stores it.
  void begin_now(Group& extract);
  std::optional<LogStart> earliest() { return source_->earliest(name_); }
  std::optional<SourcePosition> find_past(const trail::Moment& moment) {
    return source_->find_past(name_, moment);
  }
  Retention retention() { return source_->retention(name_); }
  // Null if its engine has none.
  std::unique_ptr<Fence> fence();

 private:
  const Command& command_;
  GroupName extract_;
  CaptureName name_;
  mapping::Rules tables_;
  DatabaseAddress database_;
  std::unique_ptr<SourceSetup> source_;
};

// Throws if there has been no DBLOGIN.
std::unique_ptr<SourceSetup> logged_in_source(const Command& command);

}  // namespace trailspan::manager
