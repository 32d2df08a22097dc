#include "tests/soak/small_disk.h"

#include <sched.h>
#include <sys/mount.h>

#include <cerrno>
#include <fstream>

namespace trailspan::test {

bool SmallDisk::prepare() {
  return unshare(CLONE_NEWNS) == 0 &&
         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

SmallDisk::SmallDisk(Path folder) : folder_{std::move(folder)} {
  if (mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=64m,mode=700") != 0)
    throw file_error("mount a disk on", folder_, errno);
}

SmallDisk::~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

void SmallDisk::fill() const {
  const std::string block(65'536, 'x');
  for (std::ofstream ballast{folder_ / "ballast", std::ios::app}; ballast;) ballast << block;
}

void SmallDisk::make_room() const { remove(folder_ / "ballast"); }

}  // namespace trailspan::test
