#include "engines/sqlite/database_file.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace trailspan::sqlite {

Path locate(const DatabaseAddress& address) {
  const Path typed = address.url.substr(address.url.find(':') + 1);
  const Path path = (std::filesystem::current_path() / typed).lexically_normal();
  const std::string failed = fmt::format("cannot use {}", path.string());
  struct stat status{};
  const bool found = stat(path.c_str(), &status) == 0;
  if (!found || !S_ISREG(status.st_mode)) {
    throw Error{{.failed = failed,
                 .cause = found ? "it is not a file" : system_message(errno),
                 .remedy = "Check the path; a relative one starts at the home. Trailspan never "
                           "creates a database."}};
  }
  // Even a reader creates the -wal and -shm files, and the application must be able to write them.
  if (geteuid() != 0 && geteuid() != status.st_uid && (status.st_mode & S_IWGRP) == 0) {
    throw Error{{.failed = failed,
                 .cause = "it belongs to another user, whom files of ours beside it would lock out",
                 .remedy = "Run Trailspan as that user, or share the file and a setgid folder "
                           "through a group."}};
  }
  return canonical(path);
}

SqliteFile open_database(const Path& path, SqliteFile::Access access) {
  SqliteFile database{path, access};
  database.run("SELECT count(*) FROM sqlite_schema");
  return database;
}

bool was_replaced(const SqliteFile& database) {
  int moved = 0;
  sqlite3_file_control(database.raw(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

bool is_internal(std::string_view table) {
  return wildcard_match("sqlite_*", table) || wildcard_match("_trailspan_*", table);
}

}  // namespace trailspan::sqlite
