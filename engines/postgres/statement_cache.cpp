#include "engines/postgres/statement_cache.h"

#include <fmt/core.h>

namespace trailspan::postgres {
namespace {

constexpr std::size_t kStatementsPerRoute = 8;
constexpr std::size_t kSpareStatements = 2000;

}  // namespace

const TableDetails& StatementCache::describe(const TableName& table) {
  // The guard comes first, so that it also fails for a change in between.
  Guard guard{prepare(fmt::format("g{}", guards_),
                      fmt::format("SELECT * FROM ONLY {} WHERE false", quote_table(table)), table)};
  ++guards_;
  return (tables_[table] = {std::move(guard), describe_table(connection_, types_.value(), table)})
      .details;
}

const StatementCache::Prepared& StatementCache::find(const RowSet& set) {
  const Route& route = *set.route;
  auto bound = bindings_.find(&route);
  if (bound == bindings_.end()) {
    const auto& [guard, details] = tables_.at(route.target);
    bound = bindings_.emplace(&route, Binding{guard, {route, details}}).first;
  }
  auto& [guard, builder, statements] = bound->second;
  if (const auto known = statements.find(set.shape); known != statements.end())
    return known->second;
  Statement statement = builder.build(set.shape);
  std::string name = prepare(fmt::format("s{}", statements_), statement.sql, route.target);
  ++statements_;
  return statements.emplace(set.shape, Prepared{std::move(statement), std::move(name), &guard})
      .first->second;
}

void StatementCache::forget_if_too_many() {
  if (statements_ <= kSpareStatements + kStatementsPerRoute * bindings_.size()) return;
  deallocate('s', statements_);
  for (auto& [route, binding] : bindings_) binding.statements.clear();
}

void StatementCache::clear() {
  deallocate('s', statements_);
  deallocate('g', guards_);
  bindings_.clear();
  tables_.clear();
  types_.emplace(connection_);
}

void StatementCache::deallocate(char prefix, std::size_t& count) {
  std::string script;
  while (count > 0) script += fmt::format("DEALLOCATE {}{};", prefix, --count);
  if (!script.empty()) connection_.execute(script);
}

std::string StatementCache::prepare(const std::string& name, const std::string& sql,
                                    const TableName& table) {
  try {
    connection_.prepare(name, sql);
    return name;
  } catch (Error& error) {
    error.add_context(fmt::format("table {}", table.text()));
    throw;
  }
}

}  // namespace trailspan::postgres
