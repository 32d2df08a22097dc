// A small file system in memory over a folder, so that it can be filled. Only root can have one.
#pragma once

#include "common/base/files.h"

namespace trailspan::test {

class SmallDisk {
 public:
  // Before any thread starts. The mounts are then this process's own, and end with it.
  static bool prepare();

  explicit SmallDisk(Path folder);
  ~SmallDisk();
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;

  void fill() const;
  void make_room() const;

 private:
  Path folder_;
};

}  // namespace trailspan::test
