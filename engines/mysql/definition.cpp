#include "engines/mysql/definition.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailspan::mysql {
namespace {

using Part = Definition::Part;

// Whether the shown default is the value itself, in the text that the model has for it.
bool shows_exactly(const Type& type, const std::string& text) {
  if (type.kind == Type::Kind::float32) return text.size() < 6;  // it is cut to six digits
  return !type.is_bytes() && type.kind != Type::Kind::address && !type.may_hide(text);
}

// A text or a number, which may be in parentheses and name its character set.
std::optional<std::string> read_constant(Words& in) {
  if (in.peek().is("(")) {
    Words inside = in.group();
    while (inside.peek().is("(") && inside.rest().back().is(")")) inside = inside.group();
    if (inside.peek().text.starts_with('_')) inside.next();
    if (inside.rest().size() == 1 && inside.peek().kind == Word::Kind::literal)
      return inside.next().text;
    return std::nullopt;
  }
  if (in.peek().kind == Word::Kind::literal) return in.next().text;
  if (in.accept("b")) return std::to_string(parse_number(in.next().text, 2).value_or(0));
  std::string number = in.next().text;
  while (!in.empty() && !in.peek().follows_blank) number += in.next().text;
  if (number.find_first_not_of("0123456789.e-") != std::string::npos) return std::nullopt;
  return number;
}

std::string model_text(const Type& type, std::string text) {
  if (type.kind >= Type::Kind::time && type.kind <= Type::Kind::timestamp)
    return fmt::format("{}{}", without_idle_zeros(text),
                       type.kind == Type::Kind::timestamp ? "+00" : "");
  // ZEROFILL
  while (type.kind <= Type::Kind::float64 && text.size() > 1 && text[0] == '0' && text[1] != '.')
    text.erase(0, 1);
  return text;
}

class Parser {
 public:
  Parser(const TableName& name, std::string engine) {
    table_.name = name;
    table_.engine = std::move(engine);
  }

  Definition parse(Words in) {
    Words items = in.group();
    read_options(in);
    while (!items.empty()) {
      const Words item = items.item();
      item.peek().kind == Word::Kind::quoted ? read_column(item) : read_part(item);
    }
    if (is_versioned_ && !definition_.row_end) {
      definition_.row_end = table_.columns.size() + 1;
      definition_.most_hidden += 2;
    }
    return std::move(definition_);
  }

 private:
  void read_options(Words in) {
    const std::span<const Word> all = in.rest();
    while (!in.empty() && !in.peek().is("PARTITION")) {
      if (in.accept("ENGINE =")) {
        definition_.storage = in.next().text;
      } else if (in.accept("CHARSET =")) {
        charset_ += " CHARACTER SET " + in.next().text;
      } else if (in.accept("COLLATE =")) {
        charset_ += " COLLATE " + in.next().text;
      } else if (in.accept("WITH SYSTEM VERSIONING")) {
        is_versioned_ = true;
        omit("its system versioning");
      } else {
        in.skip();
      }
    }
    definition_.options = spell(all.first(all.size() - in.rest().size()));
    definition_.partitioning = spell(in.rest());
  }

  void read_column(Words in) {
    Definition::Field& field = definition_.fields.emplace_back(spell(in.rest()));
    const std::string& name = in.next().text;
    field.type = Type::read(in, charset_);
    Column& column = table_.columns.emplace_back(field.type.column(name));
    Outline::Details& details = definition_.outline.details.emplace_back();
    if (column.type == ValueType::decimal) {
      details.digits = field.type.kind == Type::Kind::decimal ? field.type.size : 20;
      details.scale = field.type.scale;
    }
    while (!in.empty()) read_attribute(in, field, column, details);
    column.old_value_logged = !column.withheld;
    details.starts_otherwise = field.computes_default || field.is_generated ||
                               (!column.nullable && !details.default_value);
  }

  void read_attribute(Words& in, Definition::Field& field, Column& column,
                      Outline::Details& details) {
    if (in.accept("NOT NULL")) {
      column.nullable = false;
    } else if (in.accept("AUTO_INCREMENT")) {
      details.is_counter = true;
    } else if (in.accept("ON UPDATE")) {
      field.updates_itself = true;
      omit("ON UPDATE of column " + column.name);
    } else if (in.accept("GENERATED ALWAYS AS")) {
      field.is_generated = true;
      if (in.accept("ROW END")) definition_.row_end = table_.columns.size() - 1;
      in.group();
      column.withheld = !in.accept("STORED");
      if (!column.withheld) omit("the expression of column " + column.name);
    } else if (in.accept("CHECK ( json_valid")) {
      column.type = ValueType::json;  // as MariaDB spells that type
    } else if (in.accept("CHECK")) {
      omit("the check of column " + column.name);
    } else if (in.accept("DEFAULT")) {
      if (!in.accept("NULL")) read_default(in, field, column, details);
    } else {
      in.skip();
    }
  }

  void read_default(Words& in, Definition::Field& field, const Column& column,
                    Outline::Details& details) {
    details.defaults_to_now = in.accept("current_timestamp") || in.accept("( now ( ) )");
    const auto constant = details.defaults_to_now ? std::nullopt : read_constant(in);
    field.computes_default = !constant || !shows_exactly(field.type, *constant);
    if (!field.computes_default) details.default_value = model_text(field.type, *constant);
    if (!details.defaults_to_now && field.computes_default)
      omit("the default of column " + column.name);
  }

  void read_part(Words in) {
    Part& part = definition_.parts.emplace_back(Part{.sql = spell(in.rest())});
    if (in.accept("CONSTRAINT")) part.name = in.next().text;
    if (in.accept("FOREIGN KEY")) return read_foreign_key(in, part);
    if (in.peek().is("PERIOD")) return;
    if (in.accept("CHECK")) {
      part.kind = Part::Kind::check;
      return omit("check " + part.name);
    }
    if (in.accept("PRIMARY KEY")) {
      part.kind = Part::Kind::key;
    } else {
      part.kind = in.accept("UNIQUE") ? Part::Kind::unique : Part::Kind::index;
      for (; !in.empty() && !in.accept("KEY"); in.next()) part.is_plain = false;
      part.name = in.next().text;
    }
    read_columns(in.group(), part);
    if (in.accept("USING HASH")) ++definition_.most_hidden;

    const auto is_withheld = [&](std::size_t i) { return table_.columns[i].withheld; };
    if (part.kind == Part::Kind::key) {
      if (std::ranges::none_of(part.columns, is_withheld)) table_.key = part.columns;
    } else if (part.is_plain) {
      definition_.outline.indexes.push_back({part.kind == Part::Kind::unique, part.columns});
    } else {
      omit("index " + part.name);
    }
  }

  void read_columns(Words in, Part& part) {
    while (!in.empty()) {
      Words item = in.item();
      const Word& first = item.next();
      const std::size_t place = definition_.place_of(first.text);
      if (first.is("(")) ++definition_.most_hidden;
      if (first.is("(") || place == table_.columns.size() || item.peek().is("("))
        part.is_plain = false;
      if (!first.is("(") && place < table_.columns.size() && place != definition_.row_end)
        part.columns.push_back(place);
    }
  }

  void read_foreign_key(Words in, Part& part) {
    part.kind = Part::Kind::foreign_key;
    read_columns(in.group(), part);
    in.accept("REFERENCES");
    ForeignKey key{part.columns, in.table_name(table_.name.schema), {}, "NO ACTION", "NO ACTION"};
    for (Words names = in.group(); !names.empty();)
      key.parent_columns.push_back(names.item().peek().text);
    while (in.accept("ON")) {
      std::string& action = in.next().is("DELETE") ? key.on_delete : key.on_update;
      action = in.next().text;
      if (action == "SET" || action == "NO") action += " " + in.next().text;
    }
    table_.foreign_keys.push_back(std::move(key));
  }

  void omit(std::string what) { definition_.outline.omitted.push_back(std::move(what)); }

  Definition definition_;
  Table& table_ = definition_.outline.table;
  std::string charset_;
  bool is_versioned_ = false;
};

}  // namespace

std::optional<std::string> read_table_body(Connection& connection, const TableName& table) {
  std::vector<Word> words;
  try {
    // Its texts have backslashes in any mode.
    words =
        split_words(connection.execute("SHOW CREATE TABLE " + quote_table(table)).rows.at(0).at(1),
                    {.has_backslashes = true});
  } catch (const DatabaseError& error) {
    if (!error.is_missing_table()) throw;
  }
  Words in{words};
  if (!in.accept("CREATE TABLE")) return std::nullopt;
  in.next();
  std::vector<Word> body;
  while (!in.empty()) in.accept("AUTO_INCREMENT =") ? void(in.next()) : body.push_back(in.next());
  return spell(body);
}

std::string Definition::Part::drop_clause() const {
  if (kind == Kind::key) return "DROP PRIMARY KEY";
  if (kind == Kind::other) return "DROP " + sql.substr(0, sql.find('('));
  if (kind == Kind::foreign_key) return "DROP FOREIGN KEY " + quote_name(name);
  return (kind == Kind::check ? "DROP CONSTRAINT " : "DROP INDEX ") + quote_name(name);
}

std::size_t Definition::place_of(std::string_view column) const {
  const std::vector<Column>& columns = table().columns;
  const auto is_it = [&](const Column& each) { return equal_ignoring_case(each.name, column); };
  return static_cast<std::size_t>(std::ranges::find_if(columns, is_it) - columns.begin());
}

Definition Definition::parse(const TableName& name, std::string engine, std::string_view body) {
  const std::vector<Word> words = split_words(body);
  return Parser{name, std::move(engine)}.parse(Words{words});
}

}  // namespace trailspan::mysql
