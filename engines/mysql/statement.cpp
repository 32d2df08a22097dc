#include "engines/mysql/statement.h"

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::mysql {
namespace {

using Kind = Statement::Kind;

bool is_any(const Word& word, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](std::string_view each) { return word.is(each); });
}

bool accept_any(Words& in, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view each) { return in.accept(each); });
}

void skip_through(Words& in, std::string_view keyword) {
  while (!in.empty() && !in.accept(keyword)) in.skip();
}

void skip_wait(Words& in) {
  if (in.accept("WAIT")) in.next();
  in.accept("NOWAIT");
}

class Reader {
 public:
  Reader(std::span<const Word> words, const std::string& database)
      : in_{words}, database_{database} {
    if (in_.accept("SET STATEMENT")) skip_through(in_, "FOR");
    all_ = in_.rest();
  }

  Statement read() {
    statement_.kind = read_kind();
    return std::move(statement_);
  }

 private:
  Kind read_kind() {
    if (in_.accept("CREATE")) return read_create();
    if (in_.accept("ALTER")) return read_alter();
    if (in_.accept("DROP")) return read_drop();
    if (accept_any(in_, {"RENAME TABLE", "RENAME TABLES"})) return read_names(Kind::rename_tables);
    if (accept_any(in_, {"TRUNCATE TABLE", "TRUNCATE"})) return read_name(Kind::truncate);
    return in_.empty() ||
                   is_any(in_.peek(), {"RENAME", "GRANT", "REVOKE", "SET", "FLUSH", "ANALYZE",
                                       "OPTIMIZE", "REPAIR", "INSTALL", "UNINSTALL"})
               ? Kind::harmless
               : Kind::write;
  }

  Kind read_create() {
    statement_.replaces = in_.accept("OR REPLACE");
    if (in_.accept("TABLE")) {
      read_name(Kind::create_table);
      // With rows in the log, the server writes a plain CREATE TABLE.
      return in_.has("SELECT") || in_.has("TABLE") ? Kind::write : Kind::create_table;
    }
    if (accept_any(in_, {"DATABASE", "SCHEMA"})) return read_database(Kind::set_database);
    accept_any(in_, {"UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"});
    if (in_.accept("INDEX")) return read_index();
    if (is_any(in_.peek(), {"TEMPORARY", "USER", "ROLE"})) return Kind::harmless;
    for (; !in_.empty(); in_.skip()) {
      if (!is_any(in_.peek(), {"VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "EVENT", "SEQUENCE"}))
        continue;
      statement_.object = to_upper(in_.next().text);
      return read_name(Kind::create_object);
    }
    return Kind::harmless;
  }

  Kind read_alter() {
    if (accept_any(in_, {"DATABASE", "SCHEMA"})) return read_database(Kind::set_database);
    while (accept_any(in_, {"ONLINE", "IGNORE"})) {
    }
    return in_.accept("TABLE") ? read_name(Kind::alter_table) : Kind::harmless;
  }

  Kind read_drop() {
    if (accept_any(in_, {"DATABASE", "SCHEMA"})) return read_database(Kind::drop_database);
    if (in_.accept("INDEX")) return read_index();
    return accept_any(in_, {"TABLE", "TABLES"}) ? read_names(Kind::drop_tables) : Kind::harmless;
  }

  Kind read_index() {
    skip_through(in_, "ON");
    return read_name(Kind::change_index);
  }

  void read_conditions() {
    statement_.spares_existing = in_.accept("IF NOT EXISTS");
    in_.accept("IF EXISTS");
  }

  Kind read_name(Kind kind) {
    read_conditions();
    statement_.head = all_.first(all_.size() - in_.rest().size());
    statement_.names.push_back(in_.table_name(database_));
    statement_.tail = in_.rest();
    return kind;
  }

  Kind read_names(Kind kind) {
    read_conditions();
    do {
      statement_.names.push_back(in_.table_name(database_));
      skip_wait(in_);
    } while (accept_any(in_, {",", "TO"}));
    return kind;
  }

  Kind read_database(Kind kind) {
    read_conditions();
    const bool has_no_name = is_any(in_.peek(), {"DEFAULT", "CHARACTER", "CHARSET", "CHAR",
                                                 "COLLATE", "COMMENT", "ENCRYPTION", "READ"});
    statement_.names.push_back({has_no_name ? database_ : in_.next().text});
    statement_.head = all_.first(1);
    statement_.tail = in_.rest();
    return kind;
  }

  Words in_;
  std::span<const Word> all_;
  const std::string& database_;
  Statement statement_;
};

// False if the clause is not to be run again. None that names another table ever is.
bool read_clause(Words in, Alteration& alteration, const std::string& database) {
  const auto column = [&] {
    in.accept("COLUMN");
    in.accept("IF EXISTS");
    return in.next().text;
  };
  if (in.has("TABLE")) {
    alteration.can_be_replayed = in.peek().is("EXCHANGE");
    alteration.changes_rows = true;
    skip_through(in, "TABLE");
    alteration.partner = in.table_name(database);
    return false;
  }
  if (in.accept("CHANGE") || in.accept("RENAME COLUMN")) {
    const std::string from = column();
    in.accept("TO");
    alteration.columns.emplace_back(from, in.next().text);
  } else if (in.accept("RENAME") && !is_any(in.peek(), {"INDEX", "KEY"})) {
    accept_any(in, {"TO", "AS", "="});
    alteration.new_name = in.table_name(database);
    return false;
  } else if (in.accept("DROP PARTITION")) {
    alteration.changes_rows = true;
  } else if (in.accept("DROP") &&
             !is_any(in.peek(), {"INDEX", "KEY", "PRIMARY", "FOREIGN", "CONSTRAINT", "CHECK"})) {
    alteration.columns.emplace_back(column(), "");
  }
  // A way that suited the table may not suit a new copy of it.
  return !accept_any(in, {"ALGORITHM =", "LOCK ="}) || in.rest().size() > 1 || in.accept("COPY");
}

}  // namespace

Statement Statement::read(std::span<const Word> words, const std::string& usual_database) {
  return Reader{words, usual_database}.read();
}

Alteration Alteration::read(const Statement& statement, const std::string& usual_database) {
  Alteration alteration{.changes_rows = Words{statement.head}.has("IGNORE")};
  Words in{statement.tail};
  skip_wait(in);
  while (!in.empty()) {
    const Words clause = in.item();
    if (is_any(clause.peek(), {"TRUNCATE", "DISCARD", "IMPORT"})) return {.changes_rows = true};
    if (read_clause(clause, alteration, usual_database))
      alteration.clauses.push_back(spell(clause.rest()));
  }
  return alteration;
}

}  // namespace trailspan::mysql
