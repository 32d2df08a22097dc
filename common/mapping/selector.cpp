#include "common/mapping/selector.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "common/mapping/ddl_selection.h"
#include "common/model/cascade.h"

namespace trailspan::mapping {
namespace {

ColumnList named_key(const Table& table, const Rule& rule, bool source_has_key) {
  ColumnList key;
  for (const NamePattern& name : rule.key_columns) {
    const auto column = resolve(name, names_of(table.columns));
    if (column && (table.columns[*column].old_value_logged || !source_has_key)) {
      key.push_back(*column);
      continue;
    }
    throw rule.error(
        {.failed = fmt::format("cannot use {} as a key of {}", name.text, table.name.text()),
         .cause = column ? "the source does not log its old values" : "there is no such column",
         .remedy =
             column ? "Remove KEYCOLS until the changes so far have passed, and add LOGALLSUPCOLS."
                    : "Correct KEYCOLS."});
  }
  return key;
}

// A statement that names a table overrides a wildcard. Between equals none may go unheeded, since
// it may be the one that hides a column.
const Rule& only_rule(const Rules& rules, const TableName& table) {
  const std::vector<const Rule*> matching = rules.matching(table);
  const Rule& first = *matching.at(0);
  for (const Rule* other : std::span{matching}.subspan(1)) {
    if (other->source.is_wildcard() != first.source.is_wildcard()) continue;
    if (!other->shapes_rows() && other->tokens.empty() && !other->has_target()) continue;
    throw other->error(
        {.failed = fmt::format("this TABLE has no effect on {}", table.text()),
         .cause = fmt::format("the one at {} takes it first", first.place),
         .remedy = "Make them one statement, or name the table. Several MAPs can copy it twice."});
  }
  return first;
}

TableName name_in_trail(const Rule& rule, const TableName& table) {
  return rule.has_target() ? rule.new_target_for(table) : table;
}

// Why the source's own answer to such a question would not fit the table; empty if it does.
std::string_view misfit(const Rule& rule, Question::Kind kind) {
  if (kind == Question::Kind::digest && rule.shapes_rows()) return "cannot be hashed at the source";
  if (kind == Question::Kind::outline && rule.redefines())
    return "is not as the source defines it. Create it on the target yourself";
  return {};
}

// The source's definitions do not fit a table that a TABLE redefines, and may hold what it hides.
// DDL on a split table would run once for each range.
void hide_if_redefined(const Rules& rules, DdlObject& object) {
  for (const std::optional<DdlPlace>& place : {object.before, object.after}) {
    const auto name = place ? rules.taken_as(place->name, place->owner) : std::nullopt;
    if (!name || object.type != kTableType) continue;
    const Rule& rule = only_rule(rules, *name);
    if (!rule.redefines() && !rule.splits()) continue;
    const DdlPlace shown{name_in_trail(rule, *name)};
    const DdlStep note{.need = DdlStep::Need::optional,
                       .what = fmt::format("DDL, since the TABLE at {} {} it", rule.place,
                                           rule.redefines() ? "redefines" : "splits")};
    object = {.type = object.type,
              .before = shown,
              .after = shown,
              .steps = {note},
              .is_observed = object.is_observed};
    return;
  }
}

// Its values are those of its first child, which a statement may be meant to hide.
Cascade select_cascade(const Rules& rules, Cascade cascade) {
  for (Cascade::Link& link : cascade.links) {
    const Rule* const rule =
        rules.selects(link.child) ? rules.matching(link.child).front() : nullptr;
    link.is_taken = link.is_taken && rule != nullptr && rule->is_plain() && !rule->has_target();
  }
  return cascade.links.empty() || cascade.links.front().is_taken ? cascade : Cascade{};
}

}  // namespace

Selection::Selection(const Rules& rules, const Table& source)
    : rule{only_rule(rules, source.name)},
      mapper{rule.is_plain() ? nullptr : std::make_unique<Mapper>(rule, source)},
      table{mapper ? mapper->output() : source} {
  if (!rule.key_columns.empty()) table.key = named_key(table, rule, !source.key.empty());
  if (table.key.empty() && !source.key.empty() &&
      (rule.operations.updates || rule.operations.deletes)) {
    throw rule.error(
        {.failed = fmt::format("this TABLE leaves out the key of {}", source.name.text()),
         .cause = "no row could be found to update or delete",
         .remedy = "Keep its columns, or name another key with KEYCOLS."});
  }
  table.name = name_in_trail(rule, source.name);
}

void Selector::write(const Record& record) {
  if (is_excluded_ && (table_of(record) != nullptr || std::holds_alternative<Ddl>(record))) return;
  std::visit([this](const auto& each) { take(each); }, record);
}

void Selector::take(const Begin& begin) {
  occasion_.note(begin);
  has_ddl_ = false;
  is_excluded_ = rules_.replicated.excludes(begin.origin);
  output_.write(begin);
}

void Selector::take(const Change& change) {
  const Selection* const selection = select(*change.table);
  if (selection == nullptr) return;
  for (Change each :
       selection->mapper ? selection->mapper->map(change, occasion_) : std::span{&change, 1}) {
    each.table = &selection->table;
    each.version = change.version;
    output_.write(each);
  }
}

void Selector::take(Truncate truncate) {
  if (!rules_.selects_truncate(truncate.table)) return;
  truncate.is_split = truncate.is_split || only_rule(rules_, truncate.table).splits();
  truncate.table = name_in_trail(only_rule(rules_, truncate.table), truncate.table);
  output_.write(truncate);
}

void Selector::take(Gap gap) {
  if (!rules_.selects(gap.table)) return;
  gap.is_split = gap.is_split || only_rule(rules_, gap.table).splits();
  gap.table = name_in_trail(only_rule(rules_, gap.table), gap.table);
  if (!gap.cascade.empty())
    gap.cascade = select_cascade(rules_, Cascade::decode(gap.cascade)).encode();
  output_.write(gap);
}

void Selector::take(const Ddl& ddl) {
  Ddl taken{ddl.engine, ddl.schemas};
  for (const DdlObject& object : ddl.objects) {
    if (auto selected = select_ddl(rules_, object))
      hide_if_redefined(rules_, taken.objects.emplace_back(std::move(*selected)));
  }
  // Even an empty one tells that the gaps after it do not follow an earlier one.
  has_ddl_ = has_ddl_ || !taken.objects.empty();
  if (has_ddl_) output_.write(taken);
}

void Selector::take(const SequenceValue& reached) {
  const TableName& name = reached.sequence;
  if (rules_.selects_sequence(name) || (rules_.sequences.empty() && !rules_.excludes(name) &&
                                        rules_.for_schema(name.schema) != nullptr))
    output_.write(reached);
}

void Selector::take(Answer answer) {
  const Selection* const selection = answer.table != nullptr ? select(*answer.table) : nullptr;
  if (selection == nullptr) {
    if (answer.table == nullptr) output_.write(answer);
    return;
  }
  const auto& [rule, mapper, table] = *selection;
  answer.table = &table;
  std::string bytes;
  const auto fail = [&](std::string_view why) {
    bytes = fmt::format("{}, as the TABLE at {} shapes it, {}.", answer.table->name.text(),
                        selection->rule.place, why);
    answer = {Answer::Kind::failed, answer.snapshot, answer.table, 0, bytes};
  };
  if (answer.kind == Answer::Kind::finished) {
    const std::string_view why = misfit(rule, static_cast<Question::Kind>(answer.number));
    if (!why.empty()) fail(why);
  } else if (answer.kind == Answer::Kind::listed && mapper) {
    answer.bytes = bytes = mapper->extend(Lineage::decode(answer.bytes)).encode();
  } else if (answer.kind == Answer::Kind::rows && mapper) {
    try {
      const RowRun rows = mapper->map(RowRun{answer.bytes, answer.number});
      answer.bytes = rows.bytes;
      answer.number = rows.count;
    } catch (const expression::EvaluationError& error) {
      // The message may quote a value that is not to leave this home.
      log::warning(log::Event::load, error.what());
      fail(fmt::format("has a row that cannot be mapped. The report of {} names it", rule.group));
    }
  }
  output_.write(answer);
}

// After a restart a name may be unknown. The source then gives the snapshot up, and lists a new
// one.
UpstreamRequest Selector::for_source(UpstreamRequest request) const {
  auto* const ask = std::get_if<AskSnapshot>(&request);
  if (ask == nullptr) return request;
  for (Question& question : ask->questions) {
    const auto renamed = source_names_.find(question.table);
    if (renamed != source_names_.end()) question.table = renamed->second;
  }
  // Which range a row lies in would tell something of the columns that are left out.
  std::erase_if(ask->questions, [&](const Question& question) {
    const std::vector<const Rule*> rules = rules_.matching(question.table);
    return question.kind == Question::Kind::rows && !question.scope.empty() && !rules.empty() &&
           rules.front()->shapes_rows();
  });
  return request;
}

const Selection* Selector::select(const Table& table) {
  if (const auto known = known_.find(&table); known != known_.end()) return known->second;
  if (!rules_.selects(table.name)) return known_[&table] = nullptr;
  const Selection& selection = selections_.emplace_back(rules_, table);
  const TableName& first =
      source_names_.try_emplace(selection.table.name, table.name).first->second;
  if (first != table.name) {
    throw selection.rule.error(
        {.failed = fmt::format("both {} and {} would be {} in the trail", first.text(),
                               table.name.text(), selection.table.name.text()),
         .remedy = "Keep their names apart here, and bring them together with MAPs."});
  }
  return known_[&table] = &selection;
}

}  // namespace trailspan::mapping
