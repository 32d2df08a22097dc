// Tells people of each change that a replicat has dropped.
//
// Invariant: an entry is on disk before the commit that passes its change. What a rollback takes
// back is cut off again, so only a crash can leave an entry twice.
#pragma once

#include "common/base/files.h"
#include "common/model/record.h"
#include "common/params/settings.h"

namespace trailspan::replicat {

class DiscardFile {
 public:
  // For the life of the process, since PURGE is for its start alone.
  DiscardFile(const GroupName& group, const params::Discarding& rules);

  // A Change, Truncate or Gap of the transaction with that CSN.
  void add(const Record& record, std::string_view csn, std::string_view why,
           std::string_view fate = "Discarded");
  void note(std::string_view text);
  // Before the target's commit, and after it.
  void sync();
  void committed();
  void roll_back();

 private:
  void open();
  void flush();

  const params::Discarding& rules_;
  Path path_;
  std::unique_ptr<File> file_;
  std::string buffer_;
  std::uint64_t size_ = 0;
  std::uint64_t kept_ = 0;  // up to here, the target may have committed
  Alarm rollover_{rules_.rollovers};
};

}  // namespace trailspan::replicat
