// The home's record of groups, trails and paired homes. It is off the data path: losing its
// latest checkpoints only delays purging. Each thread opens its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/home/group.h"
#include "common/home/job.h"
#include "common/params/settings.h"
#include "common/sqlite/sqlite.h"

namespace trailspan::home {

struct TrailLink {
  GroupName writer{};
  params::OutputTrail trail{};
};

// A home that may send us trails.
struct Peer {
  std::string name{};
  std::string trails{};          // which ones, as a path with wildcards in its last part
  std::string secret_hash{};     // until it has paired
  std::string fingerprint{};     // once it has
  bool may_switch_over = false;  // the flows that this home sends to it
};

// From when on a source has kept its log for an extract.
struct Registration {
  GroupName extract{};
  Timestamp since{};
  std::string csn{};  // which tells this registration from a later one
};

// Deleted rows of a table with no key that UNDO has brought back. Nothing in the table shows that.
struct Restoration {
  std::string table{};
  std::string first_csn{};
  std::string last_csn{};
};

class Catalog {
 public:
  Catalog();

  // Drawn once, when the catalog is created.
  std::uint64_t home_id();
  std::string private_key();
  // Zero if extracts send none.
  Duration heartbeat_period();
  void set_heartbeat_period(Duration period);

  std::vector<Group> groups();  // extracts first, then by name
  std::optional<Group> find(const GroupName& name);
  void add(const Group& group);
  // All that says where it reads, and its status.
  void save(const Group& group);
  // Each once the checkpoint has durably taken it in.
  void clear_move(const GroupName& name);
  void clear_skipping(const GroupName& name);
  void save_status(const GroupName& name, const Status& status);
  void remove(const GroupName& name);

  std::optional<Job> job(const GroupName& replicat);
  // In place of the replicat's last one.
  void assign(const GroupName& replicat, const Job& job);
  void finish_job(std::uint64_t id, const Job::Outcome& outcome);

  std::vector<TrailLink> links();
  void link(const TrailLink& link);
  void unlink(const TrailLink& link);

  std::vector<Registration> registrations();
  void save(const Registration& registration);
  void remove_registration(const GroupName& extract);

  std::vector<Restoration> restorations(const GroupName& group);
  void save(const GroupName& group, const Restoration& restoration);

  std::vector<Peer> peers();
  void save(const Peer& peer);
  bool remove_peer(const std::string& name);
  // Spends a pairing secret; nothing if no peer is waiting with it.
  std::optional<std::string> pair(const std::string& secret_hash, const std::string& fingerprint);

  // The key that the manager at "host:port" must have.
  std::optional<std::string> receiver(const std::string& address);
  // The last at which the manager with that key was paired.
  std::optional<std::string> address_of(const std::string& fingerprint);
  void save_receiver(const std::string& address, const std::string& fingerprint);

 private:
  std::vector<Group> select_groups(std::string_view name);

  SqliteFile file_;
};

}  // namespace trailspan::home
