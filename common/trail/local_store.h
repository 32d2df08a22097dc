// The files of one trail, under the lock that makes this their only writer.
//
// Invariant: a file is synced before its successor is created. So a bad frame is a torn tail only
// if it lies in the last file and past the head. Anywhere else it is damage, and is never cut.
#pragma once

#include <memory>
#include <vector>

#include "common/trail/store.h"

namespace trailspan::trail {

class LocalStore final : public Store {
 public:
  LocalStore(FileSystem& files, Name trail);

  std::optional<Tail> recover() override;
  void start_file(FileNumber number) override;
  void append(std::string_view bytes) override;
  void sync(const Head& head) override;

  // The trail is then new again.
  void remove_files();

 private:
  std::optional<Tail> find_tail(const std::vector<FileNumber>& numbers,
                                const std::optional<Head>& head);
  void rewrite(Location from, Location to);

  FileSystem& files_;
  Name trail_;
  std::unique_ptr<File> head_file_;
  std::unique_ptr<File> file_;
  Location end_;
};

// With its head file. Nobody may be writing it.
void remove_trail(FileSystem& files, const Name& trail);

}  // namespace trailspan::trail
