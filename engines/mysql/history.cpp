#include "engines/mysql/history.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/mapping/ddl_selection.h"
#include "common/model/value_text.h"
#include "engines/mysql/position.h"
#include "engines/mysql/scratch.h"
#include "engines/mysql/table_change.h"
#include "engines/mysql/versions.h"

namespace trailspan::mysql {
namespace {

using Kind = Statement::Kind;

std::vector<Word> words_of(const Query& query, Charsets& charsets) {
  try {
    return split_words(charsets.to_utf8(charsets.of_collation(query.collation), query.text),
                       query.quoting());
  } catch (const Unfit&) {
    return split_words(query.text, query.quoting());  // it has bytes in a literal
  }
}

}  // namespace

History::History(const SourceOptions& options, CatalogId id, Charsets& charsets)
    : options_{options},
      charsets_{charsets},
      folds_names_{connection_.execute("SELECT @@lower_case_table_names").number() == 1},
      catalog_{Catalog::load(options.capture, id)},
      id_{id} {}

TableName History::folded(TableName name) const {
  return folds_names_ ? TableName{to_lower(name.schema), to_lower(name.name)} : std::move(name);
}

bool History::is_ours(const TableName& name) const { return name.schema == connection_.database(); }

bool History::is_wanted(const TableName& name) const {
  return is_ours(name) && options_.tables.selects(name);
}

const Definition* History::find_known(const TableName& name) {
  const auto body = catalog_.tables.find(name.name);
  if (!is_ours(name) || body == catalog_.tables.end() || body->second.empty()) return nullptr;
  auto found = parsed_.find(name.name);
  if (found == parsed_.end())
    found = parsed_.emplace(name.name, Definition::parse(name, connection_.engine(), body->second))
                .first;
  return &found->second;
}

const Definition* History::find(const TableName& name) {
  if (is_wanted(name) && !catalog_.tables.contains(name.name))
    throw lost(name, "this user could not see it, or the DDL that made it was not logged");
  return find_known(name);
}

const Definition* History::find_versions(const TableName& name) {
  if (options_.tables.two_way_site == 0 || name.schema != mapping::kOwnSchema) return nullptr;
  for (const auto& each : catalog_.tables) {
    const TableName table{connection_.database(), each.first};
    if (versions_of(table) != name || !is_wanted(table) || find_known(table) == nullptr) continue;
    const std::string body = versions_body(*find_known(table));
    if (body.empty()) break;
    return &versions_.try_emplace(body + name.name, Definition::parse(name, "", body))
                .first->second;
  }
  return nullptr;
}

std::vector<const Definition*> History::children(const TableName& parent) {
  std::vector<const Definition*> found;
  for (const auto& [name, body] : catalog_.tables) {
    if (body.find("REFERENCES") == std::string::npos) continue;
    const Definition* const child = find_known({connection_.database(), name});
    if (std::ranges::count(child->table().foreign_keys, parent, &ForeignKey::parent) > 0)
      found.push_back(child);
  }
  return found;
}

Error History::lost(const TableName& name, std::string cause) const {
  return Error{{.failed = fmt::format("cannot tell how table {} is defined", name.text()),
                .cause = std::move(cause),
                .remedy = fmt::format("Leave it out with TABLEEXCLUDE. Or {}", kStartAgain)}};
}

CatalogId History::save() { return id_ ? *id_ : *(id_ = catalog_.save(options_.capture)); }

std::vector<Record> History::follow(const Query& query) {
  const std::vector<Word> words = words_of(query, charsets_);
  Statement statement = Statement::read(words, query.database);
  std::vector<TableName>& names = statement.names;
  for (TableName& name : names) name = folded(name);
  switch (statement.kind) {
    case Kind::harmless:
      break;
    case Kind::write:
      require_no_write(query, words);
      break;
    case Kind::create_table:
      if (is_ours(names[0])) create(statement, query);
      break;
    case Kind::alter_table:
      alter(statement, query);
      break;
    case Kind::change_index:
      change(names[0],
             fmt::format("{} {} {}", spell(statement.head), quote_name(names[0].name),
                         spell(statement.tail)),
             {}, query);
      break;
    case Kind::drop_tables:
      for (const TableName& name : names) drop(name);
      break;
    case Kind::rename_tables:
      for (std::size_t i = 0; i + 1 < names.size(); i += 2) rename(names[i], names[i + 1]);
      break;
    case Kind::truncate:
      if (is_wanted(names[0])) records_.emplace_back(Truncate{names[0]});
      break;
    case Kind::set_database:
    case Kind::drop_database:
      if (is_ours(names[0])) set_database(statement, query);
      break;
    case Kind::create_object:
      if (is_ours(names[0])) note_object(statement);
      break;
  }
  return std::exchange(records_, {});
}

// Through a view, a trigger or a function, it may reach any table of the database.
void History::require_no_write(const Query& query, std::span<const Word> words) const {
  const auto names_ours = [&](const Word& word) {
    return word.is_name() && is_ours(folded({word.text}));
  };
  if (!is_ours({query.database}) && std::ranges::none_of(words, names_ours)) return;
  // Its values are not for a log.
  throw Error{
      {.failed = fmt::format("cannot capture a write to {}", connection_.name()),
       .cause = fmt::format("session {} logged a statement that begins with '{}' in place "
                            "of its rows",
                            query.session, spell(words.first(std::min(words.size(), 2UL)))),
       .remedy = fmt::format("Have every session use binlog_format = ROW. Then {}", kStartAgain)}};
}

void History::create(const Statement& statement, const Query& query) {
  const TableName& name = statement.names[0];
  if (statement.spares_existing && find_known(name) != nullptr) return;
  drop(name);
  Words in{statement.tail};
  if (in.peek().is("(") && in.peek(1).is("LIKE")) in = in.group();
  std::string sql = spell(statement.tail);
  std::string model;
  if (in.accept("LIKE")) {
    const TableName other = folded(in.table_name(query.database));
    if (find_known(other) == nullptr) {
      if (is_wanted(name)) throw lost(name, "it was made like a table of another database");
      return;
    }
    model = other.name;
    sql = "LIKE " + quote_name(model);
  } else if (constexpr std::string_view kAtomic = " START TRANSACTION"; sql.ends_with(kAtomic)) {
    sql.resize(sql.size() - kAtomic.size());
  }
  if (replay(model, name, [&](Scratch& scratch) {
        scratch.run(fmt::format("CREATE TABLE {} {}", scratch.name_of(name.name), sql),
                    query.sql_mode_for_replay());
      }))
    report(created(*find_known(name), catalog_.tables.at(name.name)));
}

void History::alter(const Statement& statement, const Query& query) {
  const TableName& name = statement.names[0];
  const Alteration alteration = Alteration::read(statement, query.database);
  const std::optional<std::string> at_once = replay_with_rename(name, alteration, query);
  const std::vector<TableName> both{name, folded(alteration.partner.value_or(name))};
  for (const TableName& each : std::span{both}.first(alteration.partner ? 2 : 1)) {
    if (!alteration.can_be_replayed && is_ours(each)) {
      if (is_wanted(each)) throw lost(each, "a partition was turned into a table, or the reverse");
      set(each.name, std::nullopt);
    }
    change(each,
           alteration.clauses.empty() || alteration.partner
               ? ""
               : fmt::format("ALTER TABLE {} {}", quote_name(each.name),
                             join(alteration.clauses, ", ")),
           alteration, query);
  }
  if (!alteration.new_name) return;
  const TableName renamed = folded(*alteration.new_name);
  rename(name, renamed);
  if (!at_once || find_known(renamed) == nullptr || *at_once == catalog_.tables.at(renamed.name))
    return;
  const Definition before = *find_known(renamed);
  set(renamed.name, at_once);
  report(altered(before, *find_known(renamed), {}, true));
}

// MariaDB loses the foreign keys of a table that one statement both copies and renames.
std::optional<std::string> History::replay_with_rename(const TableName& name,
                                                       const Alteration& alteration,
                                                       const Query& query) {
  const Definition* const table = find_known(name);
  if (table == nullptr || table->table().foreign_keys.empty() || !alteration.new_name ||
      alteration.clauses.empty())
    return std::nullopt;
  const std::string renamed = folded(*alteration.new_name).name;
  Scratch scratch{connection_, options_.capture.text, catalog_.collation};
  scratch.add(name.name, catalog_.tables.at(name.name));
  scratch.run(fmt::format("ALTER TABLE {} {}, RENAME TO {}", quote_name(name.name),
                          join(alteration.clauses, ", "), scratch.name_of(renamed)),
              query.sql_mode_for_replay());
  return scratch.body(renamed);
}

void History::change(const TableName& name, const std::string& sql, const Alteration& alteration,
                     const Query& query) {
  if (find_known(name) == nullptr) return;
  const Definition before = *find_known(name);
  if (!sql.empty() && !replay(name.name, name, [&](Scratch& scratch) {
        scratch.run(sql, query.sql_mode_for_replay());
      }))
    return;
  const DdlObject object = altered(before, *find_known(name), alteration, query.is_strict());
  if (object.steps.empty() && !object.is_rewritten) return;
  report(object);
  if (object.is_rewritten && is_wanted(name))
    records_.emplace_back(Gap{name, "ALTER TABLE has changed its rows", true});
}

void History::rename(const TableName& from, const TableName& to) {
  if (from == to) return;
  const Definition* const known = find_known(from);
  if (known == nullptr) {
    const bool is_no_table = is_ours(from) && catalog_.tables.contains(from.name);
    if (!is_no_table && is_wanted(to))
      throw lost(to, fmt::format("it was {}, which capture does not know", from.text()));
    if (is_no_table) set(from.name, std::nullopt);
    if (is_no_table && is_ours(to)) set(to.name, "");
    return;
  }
  const Definition before = *known;
  const bool is_kept =
      is_ours(to) && replay(from.name, to, [&](Scratch& scratch) {
        scratch.run(fmt::format("RENAME TABLE {} TO {}", scratch.name_of(from.name),
                                scratch.name_of(to.name)),
                    Query{}.sql_mode_for_replay());
      });
  set(from.name, std::nullopt);
  DdlObject object = renamed(before, is_kept ? *find_known(to) : before,
                             is_kept ? catalog_.tables.at(to.name) : "");
  object.after->name = to;
  object.after->is_taken = is_kept;
  report(std::move(object));
  if (is_wanted(to))
    records_.emplace_back(Gap{to, fmt::format("{} has taken its name", from.text()), true});
}

void History::drop(const TableName& name) {
  if (const Definition* const known = find_known(name)) report(dropped(*known));
  if (is_ours(name) && catalog_.tables.contains(name.name)) set(name.name, std::nullopt);
}

void History::set_database(const Statement& statement, const Query& query) {
  if (statement.spares_existing && !catalog_.collation.empty()) return;
  id_.reset();
  if (statement.kind == Kind::drop_database || statement.replaces) {
    while (!catalog_.tables.empty()) drop({connection_.database(), catalog_.tables.begin()->first});
    catalog_.collation.clear();
  }
  if (statement.kind == Kind::drop_database) return;
  if (catalog_.collation.empty())
    catalog_.collation = connection_.execute("SELECT @@collation_server").text();
  const Words options{statement.tail};
  if (!options.has("CHARACTER") && !options.has("CHARSET") && !options.has("COLLATE")) return;
  Scratch scratch{connection_, options_.capture.text, catalog_.collation};
  scratch.run(fmt::format("ALTER DATABASE {} {}", scratch.name(), spell(statement.tail)),
              query.sql_mode_for_replay());
  catalog_.collation = read_collation(connection_, scratch.name());
}

// A trigger would fire a second time on a target, and the others' bodies name the source's tables.
void History::note_object(const Statement& statement) {
  const TableName& name = statement.names[0];
  if ((statement.object == "VIEW" || statement.object == "SEQUENCE") && find_known(name) == nullptr)
    set(name.name, "");
  if (name.name.starts_with(mapping::kOwnSchema)) return;
  report({.type = statement.object,
          .after = DdlPlace{name},
          .steps = {{.need = DdlStep::Need::optional, .what = "only tables follow MySQL's DDL"}}});
}

bool History::replay(const std::string& original, const TableName& result,
                     const std::function<void(Scratch&)>& work) {
  std::set<std::string> others;
  for (const Definition* child : children({result.schema, original}))
    others.insert(child->table().name.name);
  others.erase(original);
  Scratch scratch{connection_, options_.capture.text, catalog_.collation};
  try {
    if (!original.empty()) scratch.add(original, catalog_.tables.at(original));
    for (const std::string& each : others) scratch.add(each, catalog_.tables.at(each));
    work(scratch);
  } catch (const DatabaseError& error) {
    if (error.recovery() == Recovery::retry) throw;
    if (is_wanted(result))
      throw lost(result, "its DDL fails on an empty copy: " + error.explanation().cause);
    set(result.name, std::nullopt);
    return false;
  }
  others.insert(result.name);
  for (const std::string& each : others) set(each, scratch.body(each));
  return true;
}

void History::set(const std::string& table, std::optional<std::string> body) {
  id_.reset();
  parsed_.erase(table);
  body ? void(catalog_.tables[table] = std::move(*body)) : void(catalog_.tables.erase(table));
}

void History::report(DdlObject object) {
  if (!mapping::select_ddl(options_.tables, object)) return;
  records_.emplace_back(Ddl{connection_.engine(), {connection_.database()}, {std::move(object)}});
}

}  // namespace trailspan::mysql
