#include "common/mapping/mapper.h"

#include "common/expression/user_tokens.h"

namespace trailspan::mapping {
namespace {

bool inserts_old_rows(const Rule& rule) {
  return rule.inserts_all_records && rule.old_values.update_befores && rule.operations.updates;
}

}  // namespace

Mapper::Mapper(const Rule& rule, const Table& source, const TargetColumns& target)
    : rule_{rule},
      source_{source},
      filters_{{rule, source}},
      projection_{{rule, source}, target},
      before_(source.columns.size()),
      sent_(source.columns.size()) {
  for (const Assignment& token : rule.tokens)
    tokens_.push_back(Compiler{rule, source}.compile(token.value));
  if (inserts_old_rows(rule)) projection_.require_old_rows("GETUPDATEBEFORES");
}

Lineage Mapper::extend(Lineage lineage) const {
  lineage.is_shaped = lineage.is_shaped || rule_.shapes_rows();
  lineage.is_split = lineage.is_split || rule_.splits();
  filters_.extend(lineage);
  projection_.extend(lineage);
  if (!rule_.operations.all()) lineage.obstacle = "some operations are ignored for it";
  for (const Operation each : {Operation::update, Operation::remove}) {
    if (rule_.applied_as(each) != each) lineage.obstacle = "it keeps rows that the source does not";
  }
  return lineage;
}

std::span<const Change> Mapper::map(const Change& change, const expression::Occasion& occasion) {
  results_.clear();
  if (!rule_.operations.has(change.operation)) return {};
  read(change, occasion);
  const std::optional<Operation> operation = filters_.pass(change.operation, frame_);
  if (!operation) return {};
  const std::string_view tokens = tokens_.empty() ? change.tokens : add_tokens();
  convert(*operation, change);
  for (Change& result : results_) result.tokens = tokens;
  return results_;
}

RowRun Mapper::map(RowRun rows) {
  if (!rule_.shapes_rows()) return rows;
  const expression::Occasion load;
  run_.clear();
  std::uint64_t count = 0;
  for (ByteReader in{rows.bytes, "a row"}; rows.count > 0; --rows.count) {
    for (const Change& result : map({.table = &source_, .after = take_row(in, sent_)}, load)) {
      run_ += result.after.bytes;
      ++count;
    }
  }
  return {run_, count};
}

void Mapper::read(const Change& change, const expression::Occasion& occasion) {
  decode_row(change.before, before_);
  decode_row(change.after, sent_);
  after_ = sent_;
  // An update leaves a value out of one image only if it has not changed.
  for (std::size_t i = 0; change.operation == Operation::update && i < after_.size(); ++i) {
    if (!after_[i].sent()) after_[i] = before_[i];
    if (!before_[i].sent() && source_.columns[i].old_value_logged) before_[i] = after_[i];
  }
  frame_ = {.tokens = change.tokens, .occasion = &occasion};
  if (change.operation != Operation::insert) frame_.before = before_;
  if (change.operation != Operation::remove) frame_.after = after_;
}

std::string_view Mapper::add_tokens() {
  token_bytes_ = frame_.tokens;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const expression::Value value = tokens_[i].evaluate(frame_);
    if (!value.has_value()) continue;
    expression::UserToken{rule_.tokens[i].name.text, value.text(frame_.scratch)}.encode(
        ByteWriter{token_bytes_});
  }
  return token_bytes_;
}

// `operation` is what the filters have made of the change.
void Mapper::convert(Operation operation, const Change& change) {
  const Operation applied = rule_.applied_as(operation);
  const auto add = [&](Row before, Row after) {
    results_.push_back({applied, &output(), before, after});
  };
  const bool is_delete = operation == Operation::remove;
  if (applied == change.operation && applied == operation && !rule_.shapes_columns()) {
    add(change.before, change.after);
  } else if (applied == Operation::insert && operation != applied) {
    if (is_delete || inserts_old_rows(rule_)) add({}, image(true, Purpose::history));
    if (!is_delete) add({}, image(false, Purpose::history));
  } else if (applied == Operation::insert) {
    add({}, image(false, Purpose::new_row));
  } else if (!is_delete) {
    add(change.before.bytes.empty() ? Row{} : image(true, Purpose::find_row),
        image(false, Purpose::overwrite));
  } else if (applied == Operation::update) {
    add({}, image(true, Purpose::last_state));
  } else {
    add(image(true, Purpose::find_row), {});
  }
}

Row Mapper::image(bool before, Purpose purpose) {
  frame_.reads_before = before;
  return projection_.encode(purpose, frame_, sent_, images_.at(before ? 0 : 1));
}

}  // namespace trailspan::mapping
