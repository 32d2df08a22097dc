#include "tests/support/faulty_disk.h"

#include <cerrno>
#include <utility>

#include "tests/support/system.h"

namespace trailspan::test {

class FaultyDisk::FaultyFile final : public File {
 public:
  FaultyFile(FaultyDisk& owner, Path path)
      : owner_{owner}, path_{std::move(path)}, real_{disk().open(path_, OpenMode::write)} {
    // What was there before we came is on the disk.
    if (!owner_.files_.contains(path_)) {
      const std::string found = read_text(path_);
      owner_.files_[path_] = {.durable = found, .dirty = {}, .named = !found.empty()};
    }
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> into) override {
    return real_->read_at(offset, into);
  }

  void write_at(std::uint64_t offset, std::string_view bytes) override {
    count_call();
    const std::string_view fitting = bytes.substr(0, owner_.free_bytes);
    real_->write_at(offset, fitting);
    owner_.free_bytes -= fitting.size();
    owner_.files_[path_].dirty.emplace(offset, fitting.size());
    if (fitting.size() < bytes.size()) throw file_error("write", path_, ENOSPC);
  }

  void truncate(std::uint64_t size) override { real_->truncate(size); }

  void sync() override {
    count_call();
    Stored& stored = owner_.files_[path_];
    const auto dirty = std::exchange(stored.dirty, {});
    if (owner_.syncs_left-- == 0) {
      throw Error{Recovery::restart, {.failed = "cannot sync"}};
    }
    const std::string cached = read_text(path_);
    stored.durable.resize(cached.size());
    for (const auto& [offset, size] : dirty) {
      if (offset < cached.size()) stored.durable.replace(offset, size, cached, offset, size);
    }
  }

  bool try_lock() override { return real_->try_lock(); }

 private:
  void count_call() {
    if (owner_.calls_left == 0) throw Error{Recovery::restart, {.failed = "the power is off"}};
    --owner_.calls_left;
  }

  FaultyDisk& owner_;
  Path path_;
  std::unique_ptr<File> real_;
};

std::unique_ptr<File> FaultyDisk::open(const Path& path, OpenMode mode) {
  if (mode == OpenMode::read) return disk().open(path, mode);
  return std::make_unique<FaultyFile>(*this, path);
}

void FaultyDisk::remove(const Path& path) {
  files_.erase(path);
  disk().remove(path);
}

void FaultyDisk::sync_folder(const Path& /*folder*/) {
  for (auto& [path, stored] : files_) stored.named = true;
}

void FaultyDisk::lose_power() {
  lose_power([] { return false; });
}

void FaultyDisk::lose_power(const std::function<bool()>& survives) {
  for (auto& [path, stored] : files_) {
    const std::string cached = read_text(path);
    for (const auto& [offset, size] : std::exchange(stored.dirty, {})) {
      if (offset + size > cached.size() || !survives()) continue;
      stored.durable.resize(std::max(stored.durable.size(), offset + size));
      stored.durable.replace(offset, size, cached, offset, size);
    }
    stored.named ? write_text(path, stored.durable) : disk().remove(path);
  }
}

}  // namespace trailspan::test
