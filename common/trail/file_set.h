// Consecutive files of one trail, as a person names them to a tool.
//
// They need no home and no head file, and a single file may have been copied under any name.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/trail/frame.h"

namespace trailspan::trail {

class FileSet {
 public:
  // `typed` is a whole trail (./dirdat/aa or ./dirdat/aa*), or files, whose names may hold
  // wildcards.
  FileSet(FileSystem& files, std::span<const std::string> typed);
  FileSet(FileSystem& files, const Name& trail) : FileSet{files, std::span{&trail.text(), 1}} {}

  // Other files of the same trail.
  [[nodiscard]] FileSet whole_trail() const { return between(0, UINT32_MAX); }
  [[nodiscard]] FileSet between(FileNumber first, FileNumber last) const;

  [[nodiscard]] bool covers(FileNumber number) const { return number >= first_ && number <= last_; }
  // Those that exist now, in order. Throws if none does.
  [[nodiscard]] std::vector<FileNumber> numbers() const;

  // These take any file of the trail, since a transaction may reach outside the set.
  [[nodiscard]] Path path(FileNumber number) const;
  [[nodiscard]] bool exists(FileNumber number) const { return open(number) != nullptr; }
  [[nodiscard]] std::unique_ptr<File> open(FileNumber number) const;
  [[nodiscard]] std::uint64_t size(FileNumber number) const;
  [[nodiscard]] FrameScanner scan(FileNumber number) const;

  // Nothing if no file has a sound header.
  [[nodiscard]] const std::optional<TrailId>& id() const { return id_; }
  // Nothing unless this trail's head file lies beside the files.
  [[nodiscard]] std::optional<Location> durable_end() const;

 private:
  void choose(const std::vector<Path>& paths);

  FileSystem* files_;
  Name trail_;
  FileNumber first_ = 0;
  FileNumber last_ = UINT32_MAX;
  std::optional<Path> renamed_;  // the only file, if its name does not end with its number
  std::optional<TrailId> id_;
};

// A trail's name, with or without the * that stands for its files' numbers.
Name name_without_star(std::string typed);

}  // namespace trailspan::trail
