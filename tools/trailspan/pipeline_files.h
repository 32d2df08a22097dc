// The parameter files of the pipeline that `replicate` sets up. They are ordinary ones, which the
// operator may edit afterwards.
#pragma once

#include <string>

#include "common/params/parameters.h"
#include "tools/trailspan/operands.h"

namespace trailspan::tool {

inline const GroupName kExtract{"EXT"};
inline const GroupName kReplicat{"REP"};
inline const std::string kTrail = "./dirdat/aa";
inline const params::Alias kSourceAlias{"source"};
inline const params::Alias kTargetAlias{"target"};
// What --two-way or SWITCHOVER adds for the way back.
inline const GroupName kReverseExtract{"EXT_B"};
inline const GroupName kReverseReplicat{"REP_B"};
inline const std::string kReverseTrail = kTrail + "_b";

class PipelineFiles {
 public:
  // Takes the files that `home` has, and makes up the others. Throws if they are another
  // pipeline's.
  PipelineFiles(const Path& home, const Operands& operands, const Arguments& arguments);

  [[nodiscard]] const mapping::Rules& captured() const { return files_[0].settings.tables; }
  [[nodiscard]] const mapping::Rules& mapped() const { return files_[1].settings.tables; }
  [[nodiscard]] bool is_two_way() const { return captured().two_way_site != 0; }

  // In the home: writes those that are missing, and stores the passwords.
  void write() const;

 private:
  struct File {
    GroupName group;
    params::Role role;
    const Database* database;
    std::string text;
    params::Settings settings{};
    bool exists = false;
  };

  std::vector<File> files_;  // each extract before its replicat
};

// In the home. The port is one that is free now.
void write_manager_file();

// Each adds a line to a file that lacks what UNDO needs, and is false if there was nothing to add.
bool ask_for_old_values();
bool keep_trail_for_undo();
// What to tell the operator of UNDO, in one line.
std::string describe_undo(const Engine& source);

}  // namespace trailspan::tool
