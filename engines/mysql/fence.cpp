#include "engines/mysql/fence.h"

#include <fmt/format.h>

#include "engines/mysql/catalog.h"
#include "engines/mysql/notes.h"
#include "engines/mysql/target_table.h"
#include "engines/mysql/triggers.h"

namespace trailspan::mysql {
namespace {

constexpr const char* kFences =
    "(name varchar(64) CHARACTER SET ascii PRIMARY KEY, is_closed boolean NOT NULL) ENGINE = "
    "InnoDB";

constexpr const char* kTrigger = R"(
  CREATE TRIGGER {0} BEFORE {1} ON {2} FOR EACH ROW
  IF {3} IS NULL AND (SELECT is_closed FROM trailspan.fences WHERE name = '{4}' LOCK IN SHARE MODE) THEN
    SIGNAL SQLSTATE '25006' SET MESSAGE_TEXT =
      'This database is not the live side. Trailspan has switched over; connect to the other one.';
  END IF)";

// Each writer takes a shared lock on the fence's row, so changing the row waits for them all.
class TriggerFence final : public Fence {
 public:
  TriggerFence(const DatabaseAddress& address, const CaptureName& capture)
      : connection_{address}, name_{capture.text} {}

  void build(const mapping::Rules& tables) override {
    create_own_table(connection_, "fences", kFences);
    connection_.execute(fmt::format("INSERT IGNORE INTO trailspan.fences VALUES ('{}', 0)", name_));
    std::set<std::pair<std::string, std::string>> present;
    for (const Trigger& each : list_triggers(connection_, name_ + "_"))
      present.emplace(each.table, each.event);
    for (const auto& [table, body] : Catalog::read(connection_, tables).tables) {
      for (const char* event : {"INSERT", "UPDATE", "DELETE"}) {
        if (body.empty() || present.contains({table, event})) continue;
        run_when_unlocked(connection_,
                          fmt::format(kTrigger, fmt::format("{}_{:x}", name_, random_number()),
                                      event, quote_name(table), kReplicatVariable, name_));
      }
    }
  }

  void close(Instant deadline) override {
    connection_.execute(fmt::format("SET innodb_lock_wait_timeout = {}",
                                    std::max<Duration>(time_until(deadline), 1s) / 1s));
    try {
      set(true);
    } catch (const DatabaseError& error) {
      if (!error.is_about_locks()) throw;
      throw Error{{.failed = fmt::format("cannot stop the writes to {}", connection_.name()),
                   .cause = "transactions that have written are still open",
                   .remedy = "Repeat the command when they have ended."}};
    }
  }

  void open() override {
    // Even an update that changes nothing would wait for the writers.
    if (state() == "1") set(false);
  }

  bool remove() override {
    if (state().empty()) return false;
    open();
    for (const Trigger& each : list_triggers(connection_, name_ + "_"))
      run_when_unlocked(connection_, "DROP TRIGGER " + quote_name(each.name));
    connection_.execute(fmt::format("DELETE FROM trailspan.fences WHERE name = '{}'", name_));
    return true;
  }

 private:
  // Empty if there is no fence.
  std::string state() {
    if (!has_own_table(connection_, "fences")) return {};
    return connection_
        .execute(
            fmt::format("SELECT max(is_closed) FROM trailspan.fences WHERE name = '{}'", name_))
        .text();
  }

  void set(bool is_closed) {
    connection_.execute(fmt::format("UPDATE trailspan.fences SET is_closed = {} WHERE name = '{}'",
                                    is_closed, name_));
  }

  Connection connection_;
  std::string name_;  // of its row, and the start of its triggers'
};

}  // namespace

std::unique_ptr<Fence> make_fence(const DatabaseAddress& address, const CaptureName& capture) {
  return std::make_unique<TriggerFence>(address, capture);
}

}  // namespace trailspan::mysql
