// The file system as the trail sees it. Tests replace it with one that fills up or fails to sync.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace trailspan {

using Path = std::filesystem::path;

class File {
 public:
  virtual ~File() = default;
  // Fills less than `into` only at the end of the file.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> into) = 0;
  virtual void write_at(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
  // Takes an exclusive lock that lasts as long as this object; false if another holds it.
  virtual bool try_lock() = 0;
};

enum class OpenMode : std::uint8_t { read, write };

class FileSystem {
 public:
  virtual ~FileSystem() = default;
  // Writing creates a missing file, private to this user. Reading one returns null.
  virtual std::unique_ptr<File> open(const Path& path, OpenMode mode) = 0;
  virtual void remove(const Path& path) = 0;
  // The names in a folder; none if it is missing.
  virtual std::vector<std::string> list(const Path& folder) = 0;
  virtual void sync_folder(const Path& folder) = 0;
};

FileSystem& disk();

// A full disk is a passing fault; any other code needs an operator.
Error file_error(std::string_view action, const Path& path, int code);

// The whole of a small file, or nothing if it is missing. One over `limit` bytes is refused.
std::optional<std::string> read_file(const Path& path, std::size_t limit);
// A crash leaves all of it or none.
void write_whole(const Path& path, std::string_view text);

}  // namespace trailspan
