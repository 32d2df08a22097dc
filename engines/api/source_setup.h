// What an administrator does to a database before and after capturing from it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/trail/moment.h"
#include "engines/api/source.h"

namespace trailspan {

// Shows the administrator one line.
using Print = std::function<void(const std::string&)>;

// Which old values the log must hold for updates and deletes.
enum class BeforeImage : std::uint8_t { key, whole_row };

// A place from which capture can start.
struct LogStart {
  SourcePosition position{};
  std::string csn{};  // no earlier transaction can be had
};

// What a source keeps because it is captured.
struct Retention {
  struct Transaction {
    std::string id{};
    Timestamp began{};
    std::string owner{};  // "session 4711 of app"
  };

  std::uint64_t bytes = 0;               // of log
  std::optional<std::uint64_t> limit{};  // past it the log is lost, or the disk is full
  std::vector<Transaction> open{};       // that have written; the oldest first
  std::map<std::string, std::uint64_t>
      unread{};  // the log that is kept for others who are not reading it
};

// No call may make the application's writes fail, now or later. Each can be repeated.
class SourceSetup {
 public:
  virtual ~SourceSetup() = default;

  // "user@database"
  virtual std::string label() = 0;
  // The same for every login to this database, and for no other.
  virtual std::string identity() = 0;
  // The application's DDL changes it.
  virtual std::string schema_version() = 0;

  // All that would keep this user from capturing and copying these tables. It changes nothing.
  virtual std::vector<Error> find_obstacles(const mapping::Rules& tables) = 0;

  // Has the source log the changes of these tables, and of later ones that match.
  virtual void add_trandata(const mapping::TablePattern& tables, BeforeImage image,
                            const Print& print) = 0;
  virtual void delete_trandata(const mapping::TablePattern& tables, const Print& print) = 0;
  // Of the tables that match; nothing for one whose changes are not logged.
  virtual std::map<TableName, std::optional<BeforeImage>> logging(
      const mapping::TablePattern& tables) = 0;

  // Has the source keep its log from now on, and log `tables` for as long as it does.
  virtual void register_capture(const CaptureName& capture, const mapping::Rules& tables,
                                const Print& print) = 0;
  // The second half of that alone.
  virtual void log_tables(const CaptureName& capture, const mapping::Rules& tables,
                          const Print& print) = 0;
  // False if it was not registered.
  virtual bool unregister_capture(const CaptureName& capture) = 0;
  // After every transaction that has committed, and before any other.
  // If the capture has run before, `last_csn` is about how far it got.
  virtual SourcePosition position_now(const CaptureName& capture, std::string_view last_csn) = 0;
  // Nothing if the source keeps no past for this capture.
  virtual std::optional<LogStart> earliest(const CaptureName& capture) = 0;
  // Just before a past moment, for a source whose log does not wait to be asked for. Nothing if it
  // cannot be read from there.
  virtual std::optional<SourcePosition> find_past(const CaptureName& /*capture*/,
                                                  const trail::Moment& /*moment*/) {
    return std::nullopt;
  }
  virtual Retention retention(const CaptureName& capture) = 0;
};

}  // namespace trailspan
