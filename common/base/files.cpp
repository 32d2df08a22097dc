#include "common/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/descriptor.h"

namespace trailspan {
namespace {

// The kernel may drop the pages that it failed to write and report success next time, so a
// failed sync is never retried by the same process.
Error sync_error(const Path& path, int code) {
  return Error{Recovery::restart,
               {.failed = fmt::format("cannot sync {}", path.string()),
                .cause = system_message(code),
                .remedy = "Check the disk, then start the group again."}};
}

class DiskFile final : public File {
 public:
  DiskFile(Descriptor file, Path path) : file_{std::move(file)}, path_{std::move(path)} {}

  std::size_t read_at(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count = pread(file_.get(), into.data() + done, into.size() - done,
                                  static_cast<off_t>(offset + done));
      if (count < 0) throw file_error("read", path_, errno);
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  void write_at(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0) throw file_error("write", path_, errno);
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
  }

  void truncate(std::uint64_t size) override {
    if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) {
      throw file_error("shorten", path_, errno);
    }
  }

  void sync() override {
    if (fdatasync(file_.get()) != 0) throw sync_error(path_, errno);
  }

  bool try_lock() override {
    if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw file_error("lock", path_, errno);
    return false;
  }

 private:
  Descriptor file_;
  Path path_;
};

class Disk final : public FileSystem {
 public:
  std::unique_ptr<File> open(const Path& path, OpenMode mode) override {
    const int flags = mode == OpenMode::read ? O_RDONLY : O_RDWR | O_CREAT;
    const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
    if (number < 0 && errno == ENOENT && mode == OpenMode::read) return nullptr;
    if (number < 0) throw file_error("open", path, errno);
    return std::make_unique<DiskFile>(Descriptor{number, {}}, path);
  }

  void remove(const Path& path) override {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw file_error("remove", path, errno);
  }

  std::vector<std::string> list(const Path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator{folder, error}) {
      names.push_back(entry.path().filename());
    }
    if (error && error.value() != ENOENT) throw file_error("list", folder, error.value());
    return names;
  }

  void sync_folder(const Path& folder) override {
    const Descriptor opened{::open(folder.c_str(), O_RDONLY | O_CLOEXEC),
                            fmt::format("cannot open {}", folder.string())};
    if (fsync(opened.get()) != 0) throw sync_error(folder, errno);
  }
};

}  // namespace

FileSystem& disk() {
  static Disk instance;
  return instance;
}

Error file_error(std::string_view action, const Path& path, int code) {
  const bool full = code == ENOSPC || code == EDQUOT;
  return Error{full ? Recovery::retry : Recovery::needs_operator,
               {.failed = fmt::format("cannot {} {}", action, path.string()),
                .cause = system_message(code),
                .remedy = full ? "Free some space on that disk; nothing is lost meanwhile."
                               : "Check that the folder exists and that this user may use it."}};
}

std::optional<std::string> read_file(const Path& path, std::size_t limit) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error.value() == ENOENT) return std::nullopt;
  if (error) throw file_error("read", path, error.value());
  if (size > limit) {
    throw Error{{.failed = fmt::format("cannot read {}", path.string()),
                 .cause = fmt::format("it has {} bytes, and the limit is {}", size, limit),
                 .remedy = "Check that it is the right file."}};
  }
  const auto file = disk().open(path, OpenMode::read);
  if (!file) return std::nullopt;
  std::string contents(size, '\0');
  contents.resize(file->read_at(0, contents));
  return contents;
}

void write_whole(const Path& path, std::string_view text) {
  const Path draft = path.string() + ".new";
  disk().remove(draft);
  const auto file = disk().open(draft, OpenMode::write);
  file->write_at(0, text);
  file->sync();
  std::filesystem::rename(draft, path);
  disk().sync_folder(path.parent_path());
}

}  // namespace trailspan
