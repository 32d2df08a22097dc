// The groups that carry one database's changes to another, as SWITCHOVER sees them. They come in
// two halves, which may lie in different homes, and each half reaches only its own database.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "common/params/settings.h"
#include "manager/command.h"

namespace trailspan::manager {

// A source's table, and the target's that is its copy.
using TablePairs = std::map<TableName, TableName>;

// An extract and the pumps that it feeds, or a replicat and the pumps that feed it.
struct Half {
  // `names` begin with the group that is furthest from the source.
  Half(const Command& command, std::vector<GroupName> names, GroupName switched);

  [[nodiscard]] bool captures() const { return captures_; }
  // The extract or the replicat.
  [[nodiscard]] const GroupName& end() const { return captures_ ? groups.back() : groups.front(); }
  [[nodiscard]] const params::Settings& end_settings() const {
    return captures_ ? settings.back() : settings.front();
  }
  [[nodiscard]] Error refusal(std::string cause, std::string remedy) const;

  std::vector<GroupName> groups;
  std::vector<params::Settings> settings;  // one per group
  GroupName subject;                       // the replicat that the command has named
  DatabaseAddress database;

 private:
  bool captures_ = false;
};

Error cannot_switch(const GroupName& replicat, std::string cause, std::string remedy);

// If an extract of this home feeds it, the pumps go with that.
Half applying_half(const Command& command, const GroupName& replicat, const GroupName& subject);
// The trail that the half begins with; nothing if it has yet to be written.
std::optional<trail::TrailId> input_of(const Command& command, const Half& applying);
// Nothing unless an extract of this home feeds that trail.
std::optional<Half> capturing_half(const Command& command, trail::TrailId trail,
                                   const GroupName& subject);

// What a capturing half passes on.
struct Captured {
  std::vector<Table> tables{};
  std::set<std::string> whole_schemas{};  // whose later tables it would take too
};
// Each throws unless every table passes as a whole and plain copy.
Captured list_tables(const Half& capturing);
TablePairs match_tables(const Half& applying, const std::vector<Table>& tables);
// They would get nothing more.
void refuse_other_readers(const Command& command, const Half& half);

void run_command(const Command& outer, const std::string& text);
bool is_retired(const Command& command, const GroupName& name);
void retire(const Command& command, const GroupName& name);
void recall(const Command& command, const GroupName& name);
void start(const Command& command, const Half& half);

}  // namespace trailspan::manager
