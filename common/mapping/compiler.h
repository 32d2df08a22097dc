// Compiles a statement's expressions for one source table, and refuses what its log cannot serve.
#pragma once

#include "common/expression/program.h"
#include "common/mapping/rules.h"

namespace trailspan::mapping {

// Both outlive whatever is compiled.
struct Compiler {
  const Rule& rule;
  const Table& source;

  // `operations` are those that it will be evaluated for.
  [[nodiscard]] expression::Program compile(
      const expression::Expression& expression, Operations operations = {},
      expression::Program::Use use = expression::Program::Use::value) const;

  [[nodiscard]] bool are_logged(const std::set<std::size_t>& columns) const;
  // `user` is what needs their old values, such as an expression's text.
  void require_logged(const std::set<std::size_t>& columns, std::string_view user) const;
  [[nodiscard]] Error not_logged(const Column& column, std::string_view user) const;
};

}  // namespace trailspan::mapping
