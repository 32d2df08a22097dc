#include "engines/postgres/ddl_log.h"

#include <algorithm>
#include <array>

#include "common/base/descriptor.h"
#include "common/base/log.h"
#include "common/base/stop.h"
#include "engines/postgres/json_rows.h"
#include "engines/postgres/outline.h"

namespace trailspan::postgres {
namespace {

constexpr int kFormat = 1;
constexpr const char* kRow = "a row of trailspan.ddl";

constexpr const char* kCreation =
    "SELECT changes FROM trailspan.ddl WHERE creates = $1 ORDER BY since DESC LIMIT 1";
constexpr const char* kIsOpen = "SELECT FROM pg_locks WHERE transactionid = $1::xid";

// Both enumerations count from 1.
template <typename Enum, std::size_t kCount>
Enum named(const json::value& word, const std::array<std::string_view, kCount>& words) {
  return static_cast<Enum>(std::ranges::find(words, text(word)) - words.begin() + 1);
}

std::vector<DdlStep> read_steps(const json::value* list) {
  constexpr auto kNeeds =
      std::to_array<std::string_view>({"required", "if_present", "optional", "check"});
  constexpr auto kActions = std::to_array<std::string_view>({"create", "alter", "drop"});
  std::vector<DdlStep> steps;
  if (list == nullptr) return steps;
  for (const json::value& step : list->as_array()) {
    steps.push_back({.sql = text(step.at("sql")),
                     .need = named<DdlStep::Need>(step.at("need"), kNeeds),
                     .order = step.at("order").to_number<std::uint64_t>(),
                     .what = text(step.at("what")),
                     .type = text(step.at("type")),
                     .name = text(step.at("name")),
                     .action = named<DdlAction>(step.at("action"), kActions)});
  }
  return steps;
}

std::optional<DdlPlace> read_place(Types& types, const json::value* found, DdlObject& object) {
  if (found == nullptr) return std::nullopt;
  object.type = text(found->at("type"));
  if (const json::value* arguments = member(*found, "arguments"))
    object.arguments = text(*arguments);
  DdlPlace place{table_name(found->at("name"))};
  if (const json::value* owner = member(*found, "owner")) place.owner = table_name(*owner);
  if (const json::value* facts = member(*found, "outline");
      facts != nullptr && object.type == kTableType)
    place.outline = make_outline(types, place.name, facts->as_array()).encode();
  return place;
}

std::string outline_of(std::vector<Column> columns, const TableName& name) {
  for (Column& column : columns) {
    column = {.name = column.name,
              .type = column.type,
              .native_type = column.native_type,
              .withheld = column.withheld,
              .padded = column.padded};
  }
  Outline outline{
      {.name = name, .engine = std::string{kEngineName}, .columns = std::move(columns)}};
  outline.details.resize(outline.table.columns.size());
  return outline.encode();
}

}  // namespace

DdlLog::DdlLog(Connection& control, Types& types, const mapping::Rules& rules)
    : control_{control},
      types_{types},
      rules_{rules},
      has_hook_{control.execute("SELECT trailspan.has_hook()").flag()} {
  if (has_hook_ || rules.ddl.empty()) return;
  log::warning(
      log::Event::ddl,
      "Only a superuser can install the trigger that follows DDL. Without it, only changes "
      "to columns are replicated, when their table is next written to.");
}

std::vector<Record> DdlLog::read(std::string_view changes) {
  if (read_early_.erase(std::string{changes}) > 0) return {};
  return read_json(changes, kRow, [this](const json::value& all) { return read_changes(all); });
}

std::vector<Record> DdlLog::read_changes(const json::value& all) {
  require_format(all.at("format").as_int64(), kFormat, kRow);
  Ddl ddl{std::string{kEngineName}, texts(all.at("schemas"))};
  std::vector<Record> records;
  std::set<TableName> changed;
  for (const json::value& entry : all.at("objects").as_array()) {
    DdlObject& object =
        ddl.objects.emplace_back(DdlObject{.steps = read_steps(member(entry, "steps")),
                                           .creation = read_steps(member(entry, "creation")),
                                           .is_rewritten = flag(entry, "is_rewritten")});
    object.before = read_place(types_, member(entry, "before"), object);
    object.after = read_place(types_, member(entry, "after"), object);
    if (!object.before && !object.after) throw std::invalid_argument{"an object has no name"};
    const auto name = rules_.taken_as(object.place().name, object.place().owner);
    if (!name || !flag(entry, "has_rows") || !changed.insert(*name).second) continue;
    records.emplace_back(object.is_rewritten
                             ? Gap{*name, "ALTER TABLE has worked out new values for them"}
                             : Gap{*name, "a label of an enum was renamed", true});
  }
  if (!rules_.ddl.empty()) records.emplace(records.begin(), std::move(ddl));
  return records;
}

std::vector<Record> DdlLog::before_rows(Oid relation, const Table& table, const Definition& defined,
                                        std::uint32_t transaction) {
  if (rules_.ddl.empty()) return {};
  if (!has_hook_) return observe(table, defined);
  return defined.id == 0 ? read_creation(relation, transaction) : std::vector<Record>{};
}

// CREATE TABLE AS logs its rows before any trigger can log the table.
std::vector<Record> DdlLog::read_creation(Oid relation, std::uint32_t transaction) {
  // A commit is in the log a moment before other sessions can see it.
  while (control_.execute(kIsOpen, {std::to_string(transaction)}).rows() > 0) {
    wait_readable(stop_descriptor(), 2ms);
    throw_if_stop_requested();
  }
  const Result found = control_.execute(kCreation, {std::to_string(relation)});
  if (found.rows() == 0 || read_early_.contains(found.text())) return {};
  std::vector<Record> records = read(found.text());
  read_early_.insert(found.text());
  return records;
}

// What this process has seen before says nothing of what a replicat has, so that compares for
// itself.
std::vector<Record> DdlLog::observe(const Table& table, const Definition& defined) {
  if (std::exchange(observed_[table.name], &table) == &table) return {};
  std::vector<Column> first;
  for (const DefinedColumn& known : defined.columns) {
    first.push_back(types_.find(known.type, known.modifier).column(known.name, Encoding::text));
    first.back().withheld = std::ranges::any_of(table.columns, [&](const Column& each) {
      return each.name == known.name && each.withheld;
    });
  }
  const DdlObject object{
      .type = std::string{kTableType},
      .before = DdlPlace{.name = table.name, .outline = outline_of(first, table.name)},
      .after = DdlPlace{.name = table.name, .outline = outline_of(table.columns, table.name)},
      .is_observed = true};
  return {Ddl{.engine = table.engine, .objects = {object}}};
}

}  // namespace trailspan::postgres
