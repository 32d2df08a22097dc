// What an administrator does to a database before and after capturing from it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engines/api/source.h"

namespace trailspan {

// Shows the administrator one line.
using Print = std::function<void(const std::string&)>;

// Which old values the log must hold for updates and deletes.
enum class BeforeImage : std::uint8_t { key, whole_row };

// No call may make the application's writes fail, now or later. Each can be repeated.
class SourceSetup {
 public:
  virtual ~SourceSetup() = default;

  // "user@database"
  virtual std::string label() = 0;
  // The same for every login to this database, and for no other.
  virtual std::string identity() = 0;

  // All that would keep this user from capturing and copying these tables. It changes nothing.
  virtual std::vector<Error> find_obstacles(const mapping::Rules& tables) = 0;

  // Has the source log the changes of these tables, and of later ones that match.
  virtual void add_trandata(const mapping::TablePattern& tables, BeforeImage image,
                            const Print& print) = 0;
  virtual void delete_trandata(const mapping::TablePattern& tables, const Print& print) = 0;

  // Has the source keep its log from now on, and log `tables` for as long as it does.
  virtual void register_capture(const CaptureName& capture, const mapping::Rules& tables,
                                const Print& print) = 0;
  // False if it was not registered.
  virtual bool unregister_capture(const CaptureName& capture) = 0;
  // After every transaction that has committed, and before any other.
  virtual SourcePosition position_now(const CaptureName& capture) = 0;
};

}  // namespace trailspan
