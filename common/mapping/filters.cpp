#include "common/mapping/filters.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::mapping {

using expression::Frame;
using expression::Program;

Filters::Filters(const Compiler& compiler) : compiler_{compiler} {
  const Rule& rule = compiler.rule;
  for (const Filter& filter : rule.filters) {
    Program program =
        compiler.compile(filter.condition, filter.operations, Program::Use::condition);
    const bool is_of_rows = filter.operations.all() && program.inputs().is_repeatable &&
                            !filter.raises &&
                            rule.applied_as(Operation::update) == Operation::update;
    if ((is_of_rows && rule.operations.updates) ||
        (filter.operations.deletes && rule.operations.deletes))
      compiler.require_logged(program.inputs().columns, "the filter " + filter.condition.text);
    (is_of_rows ? of_rows_ : of_changes_).push_back({&filter, std::move(program)});
  }
}

std::optional<Operation> Filters::pass(Operation operation, Frame& frame) const {
  const bool was_there = operation != Operation::insert && has_row(frame, true);
  const bool is_there = operation != Operation::remove && has_row(frame, false);
  if (!was_there && !is_there) return std::nullopt;
  frame.reads_before = operation == Operation::remove;
  for (const Test& test : of_changes_) {
    if (test.filter->operations.has(operation) && !holds(test, frame)) return std::nullopt;
  }
  if (was_there && is_there) return Operation::update;
  return is_there ? Operation::insert : Operation::remove;
}

bool Filters::has_row(Frame& frame, bool before) const {
  frame.reads_before = before;
  return std::ranges::all_of(of_rows_, [&](const Test& test) { return holds(test, frame); });
}

bool Filters::holds(const Test& test, Frame& frame) const {
  const Filter& filter = *test.filter;
  const expression::Value value = test.program.evaluate(frame);
  if (value.unsent() != nullptr)
    throw compiler_.not_logged(*value.unsent(), "the filter " + filter.condition.text);
  if (value.has_value() && value.holds()) return true;
  if (!filter.raises) return false;
  throw expression::EvaluationError{
      {.failed = fmt::format("{} raises error {}", Program::describe_row(compiler_.source, frame),
                             *filter.raises),
       .cause = fmt::format("it does not pass the filter {}", filter.condition.text),
       .remedy = fmt::format("Change the filter at {}, or say with REPERROR what is to be done.",
                             filter.condition.place)},
      filter.raises};
}

void Filters::extend(Lineage& lineage) const {
  const auto is_unrepeatable = [&](std::size_t column) {
    return lineage.unrepeatable.contains(compiler_.source.columns[column].name);
  };
  const auto object = [&](const Test& test) {
    lineage.obstacle = fmt::format("the rows do not tell what has passed the filter {}",
                                   test.filter->condition.text);
  };
  std::ranges::for_each(of_changes_, object);
  for (const Test& test : of_rows_) {
    if (std::ranges::any_of(test.program.inputs().columns, is_unrepeatable)) object(test);
  }
}

}  // namespace trailspan::mapping
