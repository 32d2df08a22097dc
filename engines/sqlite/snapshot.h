// A SQLite database as of one moment.
#pragma once

#include <memory>

#include "engines/api/engine.h"
#include "engines/sqlite/shadow.h"

namespace trailspan::sqlite {

// A read transaction. It has no CSN, since only an extract counts the commits.
std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor anchor);

// A private copy of an extract's shadow, which costs the application nothing, however long it is
// read. It is made at `path`, and unlinked at once.
std::unique_ptr<Snapshot> copy_shadow(const Pages& shadow, const Path& path,
                                      const mapping::Rules& rules, std::string csn);

}  // namespace trailspan::sqlite
