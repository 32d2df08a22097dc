// The binlog's events. A statement is only read, since following it would run it on a server.
#include "engines/mysql/binary_json.h"
#include "engines/mysql/decoder.h"
#include "engines/mysql/setup.h"
#include "engines/mysql/statement.h"
#include "tests/fuzz/reading.h"
#include "tests/fuzz/targets.h"
#include "tests/support/mysql.h"

namespace trailspan::test {
namespace {

using mysql::EventType;

// Only MySQL writes binary JSON, so a document has a type of its own here.
constexpr EventType kJson{0};

struct Captured {
  Captured() {
    database->execute(
        "CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(9) CHARSET latin1, price DECIMAL(20, 4), "
        "seen DATETIME(3),"
        "span TIME(6), moment TIMESTAMP NULL, day DATE, mood ENUM('a', 'b'), tags SET('x', 'y'), "
        "bits BIT(9), ratio DOUBLE,"
        "body BLOB, code BINARY(4), parent INT REFERENCES t (id) ON DELETE CASCADE)");
    const auto setup = mysql::make_setup(options.address);
    setup->register_capture(options.capture, options.tables, [](const std::string&) {});
    start = mysql::Position::decode(setup->position_now(options.capture, {}));
    decoder.emplace(options, start, "site");
  }
  static Captured& get() {
    static Captured captured;
    return captured;
  }

  MysqlServer server{"mariadb", {"--log-bin-compress-min-len=10"}};
  std::shared_ptr<MysqlDatabase> database = server.create_database();
  TemporaryFolder folder;
  SourceOptions options{{database->url()},
                        {"trailspan_fuzz", folder.path()},
                        {.included = {{.source = mapping::TablePattern::everything()}}}};
  mysql::Position start;
  std::optional<mysql::Decoder> decoder;
};

void read_statement(const mysql::Query& query) {
  const std::vector<mysql::Word> words = split_words(query.text, query.quoting());
  const auto statement = mysql::Statement::read(words, query.database);
  if (statement.kind == mysql::Statement::Kind::alter_table)
    mysql::Alteration::read(statement, query.database);
}

// Each event is its type and a blob.
void parse_binlog(std::string_view input) {
  Captured& source = Captured::get();
  mysql::Transaction transaction{mysql::Spool{source.folder.path()}};
  for (ByteReader in{input, "the input"}; !in.empty();) {
    const mysql::Event event{.type = in.fixed<EventType>(), .body = in.blob()};
    if (event.type == kJson) {
      mysql::Json document = mysql::Json::parse(event.body);
      document.patch(in.blob());
      std::ignore = document.text();
    } else if (mysql::Query::is_in(event.type)) {
      read_statement(mysql::Query::parse(event));
    } else {
      transaction.events.append(event);
    }
  }
  Reading sink;
  mysql::Decoder& decoder = source.decoder.value();
  for (decoder.begin(transaction, "binlog.000001"); decoder.step(sink);) {
  }
}

Inputs make_binlog() {
  Captured& source = Captured::get();
  const std::string row =
      "'é', -12.5, '2030-01-02 03:04:05.6', '-700:10:10', now(), '2030-01-02', 'b', 'x,y', 5, 1e9, "
      "'body', 'ab', NULL";
  source.database->execute(
      "INSERT INTO t VALUES (1, " + row + "); UPDATE t SET word = NULL; DELETE FROM t;" +
      "SET GLOBAL log_bin_compress = ON; INSERT INTO t VALUES (2, " + row +
      "); SET GLOBAL log_bin_compress = OFF;"
      "SET binlog_row_image = MINIMAL; UPDATE t SET id = 3;"
      "ALTER TABLE t /* a */ CHANGE word `the word` TEXT COMMENT 'it''s', DROP bits, RENAME TO u");
  Inputs inputs;
  mysql::scan_file(source.options.address, source.start.place.file, source.folder.path(),
                   [&](mysql::Transaction& each, const mysql::Binlog& /*binlog*/) {
                     if (each.start < source.start.place.offset) return true;
                     ByteWriter out{inputs.emplace_back()};
                     while (const auto event = each.events.next())
                       out.fixed(event->type).blob(event->body);
                     return true;
                   });
  // {"a": [1, "b"]}, with no update.
  using namespace std::string_view_literals;
  ByteWriter{inputs.emplace_back()}
      .fixed(kJson)
      .blob("\0\1\0\x18\0\x0b\0\1\0\2\x0c\0a\2\0\x0c\0\5\1\0\x0c\x0a\0\1b"sv)
      .blob("");
  return inputs;
}

}  // namespace

const FuzzTarget kBinlogFuzz{"binlog", parse_binlog, make_binlog};

}  // namespace trailspan::test
