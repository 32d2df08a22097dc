// The real disk, with the faults that a real one has at the worst moments.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "common/base/files.h"

namespace trailspan::test {

class FaultyDisk final : public FileSystem {
 public:
  std::unique_ptr<File> open(const Path& path, OpenMode mode) override;
  void remove(const Path& path) override;
  std::vector<std::string> list(const Path& folder) override { return disk().list(folder); }
  void sync_folder(const Path& folder) override;

  // Writes fail, part way, once they have taken this many more bytes.
  std::uint64_t free_bytes = UINT64_MAX;
  // The sync after this many more fails. As on Linux, the pages that it failed to write then count
  // as written until they change again.
  std::uint64_t syncs_left = UINT64_MAX;
  // Puts every file back to what was synced, and removes those whose folder never was.
  void lose_power();
  // The same, but each unsynced write has reached the disk if `survives` says so.
  void lose_power(const std::function<bool()>& survives);
  // Every write and sync throws once this many more have been made.
  std::uint64_t calls_left = UINT64_MAX;

 private:
  class FaultyFile;
  struct Stored {
    std::string durable;
    std::set<std::pair<std::uint64_t, std::size_t>> dirty;  // offsets and sizes
    bool named = false;
  };

  std::map<Path, Stored> files_;
};

}  // namespace trailspan::test
