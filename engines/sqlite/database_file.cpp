#include "engines/sqlite/database_file.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/model/record.h"
#include "common/net/sockets.h"

namespace trailspan::sqlite {

namespace {

// A reader that catches a writer half-way through storing the log's index takes the write lock, to
// look again in peace. The application's next write then fails with SQLITE_BUSY, unless it has a
// busy timeout. So our readers are refused that lock and retry, until it is plain that the index
// really needs rebuilding.
void keep_off_write_lock(SqliteFile& database) {
  constexpr int kWriteLock = 0;
  constexpr int kFirstReadLock = 3;
  constexpr int kRefusals = 20;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database.raw(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  static const sqlite3_io_methods* const kOriginal = file->pMethods;
  static const sqlite3_io_methods kPolite = [] {
    sqlite3_io_methods methods = *kOriginal;
    methods.xShmLock = [](sqlite3_file* locked, int lock, int count, int flags) {
      thread_local int refused = 0;
      const bool wants_it = lock == kWriteLock && flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE);
      if (wants_it && ++refused <= kRefusals) return SQLITE_BUSY;
      if (lock >= kFirstReadLock) refused = 0;
      return kOriginal->xShmLock(locked, lock, count, flags);
    };
    return methods;
  }();
  ENSURE(file->pMethods == kOriginal);
  file->pMethods = &kPolite;
}

}  // namespace

Path locate(const DatabaseAddress& address) {
  const Path typed = address.after_scheme();
  const Path path = (std::filesystem::current_path() / typed).lexically_normal();
  const std::string failed = fmt::format("cannot use {}", path.string());
  struct stat status{};
  const bool found = stat(path.c_str(), &status) == 0;
  if (!found || !S_ISREG(status.st_mode)) {
    throw Error{{.failed = failed,
                 .cause = found ? "it is not a file" : system_message(errno),
                 .remedy = "Check the path. A group never creates a database, and takes a relative "
                           "path to start at the home."}};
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
  if (access == SqliteFile::Access::read) keep_off_write_lock(database);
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

std::string site_of(const Path& database) {
  return make_site(net::host_name() + " " + std::filesystem::weakly_canonical(database).string());
}

}  // namespace trailspan::sqlite
