#include "engines/mysql/setup.h"

#include <fmt/format.h>

#include "engines/mysql/binlog.h"
#include "engines/mysql/failover.h"
#include "engines/mysql/notes.h"
#include "engines/mysql/obstacles.h"
#include "engines/mysql/past.h"
#include "engines/mysql/registration.h"
#include "engines/mysql/versions.h"

namespace trailspan::mysql {
namespace {

// Their start is in the server's own zone.
constexpr const char* kOpenTransactions = R"(
  SELECT trx_id, greatest(0, timestampdiff(SECOND, trx_started, convert_tz(now(), '+00:00', 'SYSTEM'))),
         trx_mysql_thread_id, user
  FROM information_schema.innodb_trx JOIN information_schema.processlist ON id = trx_mysql_thread_id
  WHERE trx_rows_modified > 0 AND db = database() ORDER BY trx_started)";

// The binlog has every table anyway, and is kept for as long as the server's settings say.
class MysqlSetup final : public SourceSetup {
 public:
  explicit MysqlSetup(const DatabaseAddress& address) : connection_{address} {}

  std::string label() override {
    return connection_.execute("SELECT concat(substring_index(user(), '@', 1), '@', database())")
        .text();
  }

  std::string identity() override { return connection_.identity(); }

  std::string schema_version() override {
    return std::to_string(checksum(Catalog::read(connection_, all_tables()).encode()));
  }

  std::vector<Error> find_obstacles(const mapping::Rules& tables) override {
    return find_source_obstacles(connection_, tables);
  }

  void add_trandata(const mapping::TablePattern& tables, BeforeImage image,
                    const Print& print) override {
    require_row_logging(connection_);
    require_known_name(connection_, tables);
    if (image == BeforeImage::whole_row) require_whole_rows();
    for (const auto& [name, logged] : logging(tables)) {
      print(fmt::format("Logging of changes is enabled for table {} (before image: {}).",
                        name.text(), logged == BeforeImage::key ? "key" : "whole row"));
    }
  }

  void delete_trandata(const mapping::TablePattern& /*tables*/, const Print& print) override {
    print("Nothing to remove. The binlog has every table.");
  }

  std::map<TableName, std::optional<BeforeImage>> logging(
      const mapping::TablePattern& tables) override {
    std::optional<BeforeImage> image;
    if (connection_.execute("SELECT @@log_bin AND @@global.binlog_format = 'ROW'").number() != 0)
      image = logs_whole_rows() ? BeforeImage::whole_row : BeforeImage::key;
    std::map<TableName, std::optional<BeforeImage>> found;
    for (const auto& row :
         connection_.execute("SHOW FULL TABLES WHERE table_type <> 'VIEW'").rows) {
      if (const TableName name{connection_.database(), row[0]}; tables.matches(name))
        found[name] = image;
    }
    return found;
  }

  void register_capture(const CaptureName& capture, const mapping::Rules& tables,
                        const Print& print) override {
    log_tables(capture, tables, print);
    if (!read_registration(capture)) write_registration(capture, current_position(capture));
  }

  void log_tables(const CaptureName& capture, const mapping::Rules& tables,
                  const Print& /*print*/) override {
    require_row_logging(connection_);
    create_own_table(connection_, kNotesTable.name, kNotesBody);
    const auto wants_them = [](const mapping::Rule& rule) { return rule.old_values.are_wanted(); };
    if (std::ranges::any_of(tables.included, wants_them) || tables.two_way_site != 0)
      require_whole_rows();
    if (tables.two_way_site != 0) keep_versions(connection_.address(), capture, tables);
  }

  bool unregister_capture(const CaptureName& capture) override {
    drop_versions(connection_.address(), capture);
    if (!remove_registration(capture)) return false;
    connection_.execute("DROP DATABASE IF EXISTS " + capture.text);
    return true;
  }

  SourcePosition position_now(const CaptureName& capture, std::string_view last_csn) override {
    Position position = current_position(capture);
    position.shift = shift_past(connection_, position.place, last_csn);
    return position.encode();
  }

  std::optional<LogStart> earliest(const CaptureName& capture) override {
    const std::optional<Position> start = read_registration(capture);
    if (!start) return std::nullopt;
    return LogStart{start->encode(), start->place.csn(start->shift)};
  }

  std::optional<SourcePosition> find_past(const CaptureName& capture,
                                          const trail::Moment& moment) override {
    const auto found = mysql::find_past(connection_, capture, current_position(capture), moment);
    if (!found) return std::nullopt;
    return found->encode();
  }

  Retention retention(const CaptureName& /*capture*/) override {
    Retention retention;
    if (Grants{connection_}.find_lack({"PROCESS"}, {})) return retention;
    for (const auto& row : connection_.execute(kOpenTransactions).rows) {
      retention.open.push_back({row[0], wall_clock() - std::stoll(row[1]) * 1s,
                                fmt::format("session {} of {}", row[2], row[3])});
    }
    return retention;
  }

 private:
  bool logs_whole_rows() {
    return connection_.execute("SELECT @@global.binlog_row_image").text().starts_with("FULL");
  }

  void require_whole_rows() {
    if (logs_whole_rows()) return;
    throw Error{
        {.failed = fmt::format("cannot have whole old rows of {} logged", connection_.name()),
         .cause = "its binlog_row_image is not FULL",
         .remedy = "Run SET GLOBAL binlog_row_image = FULL, and put that into its "
                   "configuration too."}};
  }

  // DDL holds its table until it is logged, so a catalog that is the same before and after a place
  // was read is the catalog of that place.
  Position current_position(const CaptureName& capture) {
    require_row_logging(connection_);
    Position position;
    Catalog before = Catalog::read(connection_, all_tables());
    Catalog after;
    do {
      position.place = end_of_binlog(connection_);
      after = Catalog::read(connection_, all_tables());
    } while (std::exchange(before, after) != after);
    position.catalog = after.save(capture);
    position.stamp = read_stamp(connection_.address(), position.place.file);
    complete(position, connection_, capture.folder);
    return position;
  }

  Connection connection_;
};

}  // namespace

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address) {
  return std::make_unique<MysqlSetup>(address);
}

}  // namespace trailspan::mysql
