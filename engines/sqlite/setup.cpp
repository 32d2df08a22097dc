#include "engines/sqlite/setup.h"

#include <fmt/core.h>
#include <unistd.h>

#include "common/base/text.h"
#include "engines/sqlite/applied_log.h"
#include "engines/sqlite/coverage.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/follower.h"
#include "engines/sqlite/position.h"

namespace trailspan::sqlite {
namespace {

constexpr std::uint64_t kCsnMargin = 1'000'000'000;

// Nothing of ours is kept in the database: its log has every page of every table anyway.
class SqliteSetup final : public SourceSetup {
 public:
  explicit SqliteSetup(const DatabaseAddress& address)
      : path_{locate(address)}, database_{open_database(path_, SqliteFile::Access::read)} {}

  std::string label() override { return path_.filename(); }
  std::string identity() override { return path_; }
  std::string schema_version() override { return database_.text("PRAGMA schema_version"); }

  std::vector<Error> find_obstacles(const mapping::Rules& /*tables*/) override {
    if (database_.text("PRAGMA journal_mode") == "wal" || access(path_.c_str(), W_OK) == 0)
      return {};
    return {Error{{.failed = fmt::format("cannot switch {} to WAL mode", path_.string()),
                   .cause = "this user may not write it",
                   .remedy = "Run Trailspan as its owner."}}};
  }

  void add_trandata(const mapping::TablePattern& tables, BeforeImage /*image*/,
                    const Print& print) override {
    const Coverage coverage = find_coverage(database_, tables);
    switch_to_wal(print);
    for (const TableName& table : coverage.tables) {
      print(fmt::format("Logging of changes is enabled for table {} (before image: whole row).",
                        table.text()));
    }
    for (const std::string& warning : coverage.warnings) print("WARNING: " + warning);
  }

  void delete_trandata(const mapping::TablePattern& /*tables*/, const Print& print) override {
    print(fmt::format("Nothing to remove. {} stays in WAL mode.", path_.string()));
  }

  void register_capture(const CaptureName& capture, const mapping::Rules& tables,
                        const Print& print) override {
    switch_to_wal(print);
    if (!tables.replicated.takes_all()) register_log_reader(path_, capture.text);
    for (const mapping::Rule& rule : tables.included) {
      // START reports a name that is not there.
      if (!rule.source.table.is_wildcard() || !rule.source.schema.matches(kSchema)) continue;
      for (const std::string& warning : find_coverage(database_, rule.source).warnings)
        print("WARNING: " + warning);
    }
  }

  bool unregister_capture(const CaptureName& capture) override {
    unregister_log_reader(path_, capture.text);
    return Shadow::remove(disk(), capture.state_prefix());
  }

  SourcePosition position_now(const CaptureName& capture, std::string_view last_csn) override {
    Shadow shadow{disk(), capture.state_prefix(), {random_number(), 0}};
    Follower follower{path_, shadow, {}};
    for (const Shadow::Step& step : follower.poll().steps) shadow.accept(step);
    // CSNs must go on growing, and the trail may hold later ones than the caller knows.
    const std::uint64_t last = parse_number(last_csn).value_or(0);
    const Position position{shadow.prepare(), follower.position(),
                            last_csn.empty() ? 0 : last + kCsnMargin};
    shadow.install();
    return position.encode();
  }

  std::optional<LogStart> earliest(const CaptureName& /*capture*/) override { return std::nullopt; }

  // Only the application knows of its open transactions.
  Retention retention(const CaptureName& /*capture*/) override {
    std::error_code missing;
    const std::uintmax_t size = file_size(Path{path_} += "-wal", missing);
    const std::uint64_t bytes = missing ? 0 : size;
    return {.bytes = bytes, .limit = bytes + space(path_).available};
  }

  std::map<TableName, std::optional<BeforeImage>> logging(
      const mapping::TablePattern& tables) override {
    std::map<TableName, std::optional<BeforeImage>> found;
    const bool is_logged = database_.text("PRAGMA journal_mode") == "wal";
    for (const TableName& table : find_coverage(database_, tables).tables)
      found[table] = is_logged ? std::optional{BeforeImage::whole_row} : std::nullopt;
    return found;
  }

  void log_tables(const CaptureName& /*capture*/, const mapping::Rules& /*tables*/,
                  const Print& print) override {
    switch_to_wal(print);
  }

 private:
  void switch_to_wal(const Print& print) {
    if (database_.text("PRAGMA journal_mode") == "wal") return;
    if (open_database(path_, SqliteFile::Access::write).text("PRAGMA journal_mode = WAL") !=
        "wal") {
      throw Error{{.failed = fmt::format("cannot switch {} to WAL mode", path_.string()),
                   .remedy = "Move it to a local file system."}};
    }
    print(fmt::format(
        "Switched {} to WAL mode, which capture needs. Its -wal file is now part of the "
        "database: copy or replace them only together.",
        path_.string()));
  }

  Path path_;
  SqliteFile database_;
};

}  // namespace

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address) {
  return std::make_unique<SqliteSetup>(address);
}

}  // namespace trailspan::sqlite
