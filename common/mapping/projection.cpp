#include "common/mapping/projection.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"

namespace trailspan::mapping {

using expression::ColumnRef;
using expression::Frame;

const std::string& assigned_column(const Assignment& entry,
                                   const std::vector<std::string>& target) {
  if (const auto place = resolve(entry.name, target)) return target[*place];
  Error error{{.failed = fmt::format("COLMAP cannot fill {}", entry.name.text),
               .cause = "the target has no such column, or generates it itself",
               .remedy = "Correct the name, or add the column to the target."}};
  error.add_context(entry.value.place);
  throw Error{error};
}

Projection::Projection(const Compiler& compiler, const TargetColumns& target)
    : compiler_{compiler}, table_{compiler.source} {
  const std::optional<ColumnMap>& map = compiler.rule.column_map;
  table_.columns.clear();
  for (const std::size_t place : chosen_columns()) {
    const Column& column = compiler.source.columns[place];
    if (map && (!map->uses_defaults || (target && !resolve({column.name}, *target)))) continue;
    table_.columns.push_back(column);
    fields_.push_back({.copy = ColumnRef{place}, .inputs = {place}});
  }
  if (map) {
    for (const Assignment& entry : map->columns) assign(entry, target);
  }
  if (!compiler.rule.shapes_columns()) return;
  table_.foreign_keys.clear();
  derive_key();
}

// A name that means nothing is an error even under a wildcard: it may be a secret that was renamed.
ColumnList Projection::chosen_columns() const {
  const Table& source = compiler_.source;
  const ColumnChoice choice = compiler_.rule.column_choice.value_or(ColumnChoice{});
  std::set<std::size_t> named;
  for (const NamePattern& name : choice.columns) {
    const auto place = resolve(name, names_of(source.columns));
    if (!place) {
      throw compiler_.rule.error(
          {.failed = fmt::format("{} has no column {}", source.name.text(), name.text),
           .remedy = fmt::format("Correct {}.", choice.are_kept ? "COLS" : "COLSEXCEPT")});
    }
    named.insert(*place);
  }
  ColumnList chosen;
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    if (named.contains(i) == choice.are_kept) chosen.push_back(i);
  }
  return chosen;
}

// It takes the place of the column that USEDEFAULTS would have put there.
void Projection::assign(const Assignment& entry, const TargetColumns& target) {
  const std::vector<std::string> names = names_of(table_.columns);
  std::string name = entry.name.quoted ? entry.name.text : to_lower(entry.name.text);
  std::size_t place = resolve(entry.name, names).value_or(names.size());
  if (target) {
    name = assigned_column(entry, *target);
    const auto fills_it = [&](const std::string& each) {
      return resolve({each}, *target) == resolve(entry.name, *target);
    };
    place = static_cast<std::size_t>(std::ranges::find_if(names, fills_it) - names.begin());
  } else if (place < names.size()) {
    name = names[place];
  }
  table_.columns.resize(std::max(names.size(), place + 1));
  fields_.resize(table_.columns.size());

  expression::Program program = compiler_.compile(entry.value);
  Field& field = fields_[place] = {.copy = program.copies(),
                                   .inputs = program.inputs().columns,
                                   .is_repeatable = program.inputs().is_repeatable};
  Column& column = table_.columns[place] =
      field.copy ? compiler_.source.columns[field.copy->column] : program.column();
  column.name = std::move(name);
  column.id = 0;
  column.nullable = column.nullable || !field.is_repeatable;
  column.old_value_logged = field.finds_rows =
      field.is_repeatable && compiler_.are_logged(field.inputs);
  if (!field.copy) field.program = std::move(program);
}

// A key column goes on as its copy, or as what is computed under its name.
void Projection::derive_key() {
  for (std::size_t& key : table_.key) {
    const auto copy = std::ranges::find_if(fields_, [&](const Field& field) {
      return field.copy && field.is_repeatable && field.copy->column == key;
    });
    const auto namesake = resolve({compiler_.source.columns[key].name}, names_of(table_.columns));
    key = static_cast<std::size_t>(copy - fields_.begin());
    if (copy == fields_.end() && namesake && fields_[*namesake].finds_rows) key = *namesake;
  }
  if (std::ranges::count(table_.key, fields_.size()) > 0) table_.key.clear();
}

void Projection::find_rows_by(const ColumnList& key) {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].program && std::ranges::count(key, i) == 0) fields_[i].finds_rows = false;
  }
}

void Projection::require_old_rows(std::string_view user) const {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (!table_.columns[i].withheld) compiler_.require_logged(fields_[i].inputs, user);
  }
}

void Projection::extend(Lineage& lineage) const {
  const std::set<std::string> earlier = std::exchange(lineage.unrepeatable, {});
  const auto is_unrepeatable = [&](std::size_t input) {
    return earlier.contains(compiler_.source.columns[input].name);
  };
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (!fields_[i].is_repeatable || std::ranges::any_of(fields_[i].inputs, is_unrepeatable))
      lineage.unrepeatable.insert(table_.columns[i].name);
  }
}

Row Projection::encode(Purpose purpose, Frame& frame, std::span<const Cell> sent,
                       std::string& buffer) const {
  recycle(buffer);
  const ByteWriter out{buffer};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const Column* unsent = nullptr;
    if (table_.columns[i].withheld || (purpose == Purpose::find_row && !field.finds_rows)) {
      Cell{}.encode(out);
    } else if (field.program) {
      const expression::Value value = field.program->evaluate(frame);
      unsent = value.unsent();
      if (unsent == nullptr) field.program->encode(value, frame, out);
    } else if (purpose == Purpose::overwrite && field.is_repeatable) {
      sent[field.copy->column].encode(out);  // a long value that is unchanged stays unsent
    } else if (const Cell cell = field.copy->cell(frame); cell.sent()) {
      cell.encode(out);
    } else {
      unsent = &compiler_.source.columns[field.copy->column];
    }
    if (unsent != nullptr) do_without(*unsent, i, purpose, frame, sent).encode(out);
  }
  return {buffer};
}

Cell Projection::do_without(const Column& unsent, std::size_t place, Purpose purpose,
                            const Frame& frame, std::span<const Cell> sent) const {
  if (purpose == Purpose::history) return Cell::null();
  // An earlier COLMAP has left it out on purpose.
  if (frame.before.empty()) return {};
  const Field& field = fields_[place];
  const auto is_unchanged = [&](std::size_t input) {
    return !sent[input].sent() || sent[input] == frame.before[input];
  };
  const bool is_still_right =
      field.is_repeatable && std::ranges::all_of(field.inputs, is_unchanged);
  if (purpose == Purpose::new_row) {
    throw compiler_.not_logged(unsent, expression::Program::describe_row(compiler_.source, frame) +
                                           ", which is new to the filter,");
  }
  if (purpose == Purpose::overwrite && !is_still_right)
    throw compiler_.not_logged(unsent, "column " + table_.columns[place].name);
  return {};
}

}  // namespace trailspan::mapping
