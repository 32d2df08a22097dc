#include "engines/postgres/captured_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"

namespace trailspan::postgres {
namespace {

constexpr std::string_view kVersionsOf = "versions_";

OwnTable own_table(const Relation& relation) {
  if (relation.name.schema != mapping::kOwnSchema) return OwnTable::none;
  if (relation.name.name == "checkpoints") return OwnTable::checkpoints;
  if (relation.name.name.starts_with(kVersionsOf)) return OwnTable::versions;
  if (relation.name.name == "ddl") return OwnTable::ddl;
  return relation.name.name == "definitions" ? OwnTable::definitions : OwnTable::none;
}

Oid owner(const Definition& definition, const TableName& captured_as) {
  return captured_as == definition.root ? definition.root_id : definition.id;
}

// Empty unless the table has them all.
ColumnList find_columns(const Table& table, const std::vector<std::string>& names) {
  ColumnList places;
  for (const std::string& name : names) {
    const auto column = std::ranges::find(table.columns, name, &Column::name);
    if (column == table.columns.end() || column->withheld) return {};
    places.push_back(static_cast<std::size_t>(column - table.columns.begin()));
  }
  return places;
}

void add_keys(Table& table, const Relation& relation, const Definition& definition) {
  // Under a full identity pgoutput marks every column, which hides the key.
  std::vector<std::string> identity;
  for (const Relation::Attribute& attribute : relation.attributes) {
    if (attribute.in_identity) identity.push_back(attribute.name);
  }
  const bool is_key =
      relation.full_identity || std::ranges::is_permutation(identity, definition.key);
  table.key = find_columns(table, is_key ? definition.key : identity);
  for (const auto& [columns, rest] : definition.foreign_keys) {
    ForeignKey key = rest;
    key.columns = find_columns(table, columns);
    if (!key.columns.empty()) table.foreign_keys.push_back(std::move(key));
  }
}

}  // namespace

CapturedTables::CapturedTables(mapping::Rules rules, Types& types,
                               std::vector<Definition> definitions)
    : rules_{std::move(rules)}, types_{types} {
  for (Definition& definition : definitions) {
    const auto name = rules_.taken_as(definition.name, definition.root);
    if (name && (definition.captured || !owners_.contains(*name)))
      owners_[*name] = owner(definition, *name);
    definitions_[definition.id] = std::move(definition);
  }
}

bool CapturedTables::announce(Relation relation) {
  // Tables that we do not want count too: the server fails on some of those types in binary.
  const auto is_unusable = [&](const Relation::Attribute& attribute) {
    return types_.find(attribute.type, attribute.modifier).binary == BinaryForm::unusable;
  };
  const OwnTable own = own_table(relation);
  if (encoding_ == Encoding::binary && (own == OwnTable::none || own == OwnTable::versions) &&
      std::ranges::any_of(relation.attributes, is_unusable)) {
    encoding_ = Encoding::text;
    layouts_.clear();
    return false;
  }
  layouts_.erase(relation.id);
  relations_[relation.id] = std::move(relation);
  return true;
}

std::vector<Gap> CapturedTables::redefine(const Definition& definition) {
  const Definition old = std::exchange(definitions_[definition.id], definition);
  layouts_.erase(definition.id);
  const std::optional<TableName> before = name_for(old);
  const std::optional<TableName> after = name_for(definition);
  if (before && !after && before != old.root && rules_.ddl.empty()) {
    log::warning(log::Event::capture,
                 fmt::format("Table {} was dropped, renamed or taken out of capture. Its copies "
                             "keep their rows.",
                             before->text()));
  }

  std::vector<Gap> gaps;
  const Oid former = after ? std::exchange(owners_[*after], owner(definition, *after)) : 0;
  if (!definition.has_rows && former != 0 && former != owners_[*after]) {
    return {{*after, "it was replaced by a new table of the same name", true}};
  }
  if (!definition.has_rows || (before == after && !definition.entered)) return gaps;
  if (before && before != after && before == old.root && old.root_id != definition.root_id) {
    gaps.push_back(
        {*before, fmt::format("its partition {} was detached or dropped", old.name.text()), true});
  }
  if (!after) return gaps;
  std::string reason = "it already held rows when logging began for it";
  if (after == definition.root && old.root_id != definition.root_id) {
    reason = fmt::format("{} joined it as a partition with rows", definition.name.text());
  } else if (before && before != after) {
    reason = fmt::format("its rows were those of {} until a rename or detach", before->text());
  }
  gaps.push_back({*after, reason, !definition.entered});
  return gaps;
}

Layout& CapturedTables::layout(Oid relation_id) {
  if (const auto known = layouts_.find(relation_id); known != layouts_.end()) return known->second;
  return layouts_[relation_id] = build_layout(relation(relation_id));
}

std::vector<Truncate> CapturedTables::truncates(std::span<const Oid> relations) const {
  std::map<TableName, std::vector<Oid>> parts;
  for (const Oid id : relations) {
    const auto name = rules_.taken_as(relation(id).name, definition(id).root);
    if (name && rules_.selects_truncate(*name)) parts[*name].push_back(id);
  }
  std::vector<Truncate> truncates;
  for (const auto& [name, ids] : parts) {
    const auto is_part = [&, root = name](const auto& entry) {
      return entry.second.root == root && name_for(entry.second);
    };
    if (name != definition(ids.front()).root ||
        std::ssize(ids) >= std::ranges::count_if(definitions_, is_part)) {
      truncates.push_back({name});
      continue;
    }
    for (const Oid id : ids) truncates.push_back({name, definition(id).partition});
  }
  return truncates;
}

const Relation& CapturedTables::relation(Oid id) const {
  const auto found = relations_.find(id);
  if (found != relations_.end()) return found->second;
  ByteReader{{}, "a pgoutput message"}.malformed("it names a table that was never announced");
}

const Definition& CapturedTables::definition(Oid id) const {
  // CREATE TABLE AS logs its rows before its definition.
  static const Definition kUnknown;
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? kUnknown : found->second;
}

std::optional<TableName> CapturedTables::name_for(const Definition& definition) const {
  if (!definition.captured) return std::nullopt;
  return rules_.taken_as(definition.name, definition.root);
}

// The relation says which columns there are. The definition, which may be stale where no event
// trigger could be installed, only orders them and fills in details.
Layout CapturedTables::build_layout(const Relation& relation) {
  const Definition& defined = definition(relation.id);
  auto name = rules_.taken_as(relation.name, defined.root);
  Layout layout{.own = own_table(relation)};
  if (rules_.two_way_site != 0 && layout.own == OwnTable::versions) {
    name = relation.name;
    layout.versions_of =
        static_cast<Oid>(parse_number(name->name.substr(kVersionsOf.size())).value_or(0));
  } else if (rules_.two_way_site != 0 && defined.is_versioned) {
    layout.versions_of = defined.root_id;
  }
  if (!name) return layout;

  Table table{.name = *name,
              .engine = std::string{kEngineName},
              .id = name == defined.root ? defined.root_id : relation.id};
  for (const DefinedColumn& known : defined.columns) {
    const bool sent =
        std::ranges::count(relation.attributes, known.name, &Relation::Attribute::name) > 0;
    if (!sent && !known.generated) continue;
    Column& column =
        table.columns.emplace_back(build_column(known.name, known.type, known.modifier));
    column.id = known.number;
    column.nullable = known.nullable;
    column.withheld = !sent;
  }
  for (const Relation::Attribute& attribute : relation.attributes) {
    auto column = std::ranges::find(table.columns, attribute.name, &Column::name);
    if (column == table.columns.end()) column = table.columns.emplace(column);
    Column sent = build_column(attribute.name, attribute.type, attribute.modifier);
    sent.id = column->id;
    sent.nullable = column->nullable;
    sent.old_value_logged = attribute.in_identity;
    *column = std::move(sent);
    const bool versioned =
        encoding_ == Encoding::binary &&
        types_.find(attribute.type, attribute.modifier).binary == BinaryForm::versioned_text;
    layout.places.push_back(
        {static_cast<std::size_t>(column - table.columns.begin()), versioned ? 1U : 0U});
  }
  add_keys(table, relation, defined);
  layout.table = &*tables_.insert(std::move(table)).first;
  return layout;
}

Column CapturedTables::build_column(const std::string& name, Oid type_id, std::int32_t modifier) {
  return types_.find(type_id, modifier).column(name, encoding_);
}

}  // namespace trailspan::postgres
