#include "common/mapping/compiler.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::mapping {

using expression::Piece;
using expression::Program;

Program Compiler::compile(const expression::Expression& expression, Operations operations,
                          Program::Use use) const {
  const std::vector<std::string> names = names_of(source.columns);
  const auto find_column = [&](const Piece& name) {
    return resolve({name.text, name.kind == Piece::Kind::quoted_name}, names);
  };
  Program program{expression, {&source, find_column, rule.group}, use};
  if ((operations.updates && rule.operations.updates) ||
      (operations.deletes && rule.operations.deletes))
    require_logged(program.inputs().old_columns, expression.text);
  return program;
}

bool Compiler::are_logged(const std::set<std::size_t>& columns) const {
  return std::ranges::all_of(columns,
                             [&](std::size_t i) { return source.columns[i].old_value_logged; });
}

void Compiler::require_logged(const std::set<std::size_t>& columns, std::string_view user) const {
  for (const std::size_t i : columns) {
    if (!source.columns[i].old_value_logged) throw not_logged(source.columns[i], user);
  }
}

Error Compiler::not_logged(const Column& column, std::string_view user) const {
  return rule.error(
      {.failed = fmt::format("cannot map {}", source.name.text()),
       .cause = fmt::format("{} needs the old value of {}, which the source does not log", user,
                            column.name),
       .remedy = fmt::format("Run ADD TRANDATA {}, ALLCOLS on the source. Changes from before that "
                             "still lack it, so pass over them and load the table again.",
                             source.name.text())});
}

}  // namespace trailspan::mapping
