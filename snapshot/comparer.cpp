#include "snapshot/comparer.h"

namespace trailspan::snapshot {

void Comparer::add(Comparison& comparison) {
  by_table_[kSource][comparison.pairing().source.table.name] = &comparison;
  by_table_[kTarget][comparison.pairing().target.name] = &comparison;
  advance(comparison);
}

void Comparer::take(Side side, const Answer& answer) {
  const auto found = by_table_.at(side).find(answer.table->name);
  if (found != by_table_.at(side).end() && found->second->take(side, answer))
    advance(*found->second);
}

Comparison* Comparer::take_finished() {
  if (finished_.empty()) return nullptr;
  Comparison* const first = finished_.front();
  finished_.pop_front();
  return first;
}

void Comparer::advance(Comparison& comparison) {
  const std::optional<Question> next = comparison.question(kSource);
  const bool has_turn = !reading_rows_.empty() && reading_rows_.front() == &comparison;
  if (!next) {
    by_table_[kSource].erase(comparison.pairing().source.table.name);
    by_table_[kTarget].erase(comparison.pairing().target.name);
    finished_.push_back(&comparison);
    if (!has_turn) return;
    reading_rows_.pop_front();
    if (!reading_rows_.empty()) ask(*reading_rows_.front());
  } else if (next->kind == Question::Kind::digest || has_turn) {
    ask(comparison);
  } else {
    reading_rows_.push_back(&comparison);
    if (reading_rows_.size() == 1) ask(comparison);
  }
}

void Comparer::ask(const Comparison& comparison) {
  for (const Side side : {kSource, kTarget}) ask_(side, comparison.question(side).value());
}

}  // namespace trailspan::snapshot
