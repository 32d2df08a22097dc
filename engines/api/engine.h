// One kind of database. Programs reach it only through this and the interfaces that it returns.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "common/model/database_address.h"
#include "engines/api/fence.h"
#include "engines/api/source.h"
#include "engines/api/source_setup.h"
#include "engines/api/target.h"

namespace trailspan {

// The source's own definitions, for a target of the same engine.
struct SchemaCopy {
  std::vector<std::string> statements{};
  std::vector<std::string> omitted{};
};

struct SchemaRequest {
  DatabaseAddress source{};
  DatabaseAddress target{};
  mapping::Rules rules{};
  std::vector<TableName> missing{};  // the tables of those rules that the target lacks
};

struct Engine {
  std::vector<std::string_view> schemes;
  // Where a name with no schema lies, for one who logs in there. Empty if it has no schemas.
  std::string (*default_schema)(const DatabaseAddress&);
  std::unique_ptr<SourceSetup> (*open_setup)(const DatabaseAddress&);
  // Proves that the log goes on from the options' start with nothing lost, or throws.
  std::unique_ptr<Source> (*open_source)(const SourceOptions&);
  std::unique_ptr<Target> (*open_target)(const DatabaseAddress&);
  std::unique_ptr<Snapshot> (*open_snapshot)(const DatabaseAddress&, const mapping::Rules&,
                                             Snapshot::Anchor);
  // Changes nothing. With the tables come what they need, and the views and code around them.
  SchemaCopy (*plan_schema_copy)(const SchemaRequest&);
  // Those that have been used, in the schemas of the rules. Null if loading rows moves them all.
  std::vector<SequenceValue> (*read_sequences)(const DatabaseAddress&,
                                               const mapping::Rules&) = nullptr;
  // Around the tables that a capture reads. Null if nothing can hold an application back.
  std::unique_ptr<Fence> (*open_fence)(const DatabaseAddress&, const CaptureName&) = nullptr;
  // Makes an empty database. Null unless the rest of a URL is the path of a file.
  void (*create_file)(const Path&) = nullptr;
  // It is only ever a target, and what would read from it throws.
  bool only_receives = false;
  // Whole old rows are logged without being asked for.
  bool logs_old_values = false;
  // It can keep a version for each row, as TWOWAY needs.
  bool keeps_versions = false;
  std::string_view two_way_limit{};  // beyond those of every engine

  // Throws if the rules ask a source for what this engine cannot do.
  void check(const mapping::Rules& captured) const;
};

}  // namespace trailspan
