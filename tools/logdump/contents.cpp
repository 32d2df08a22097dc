#include "tools/logdump/contents.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"

namespace trailspan::logdump {
namespace {

// What an Answer's kind, number and bytes are called. What has no name is not shown.
struct AnswerWords {
  std::string_view kind;
  std::string_view number{};
  std::string_view bytes{};
};

// In the order of Answer::Kind, which starts at 1.
constexpr auto kAnswerWords = std::to_array<AnswerWords>({{"opened", "ticket", "snapshot_csn"},
                                                          {"listed", "estimated_rows"},
                                                          {"refused", "ticket", "reason"},
                                                          {"rows", "row_count"},
                                                          {"finished"},
                                                          {"failed", "", "reason"},
                                                          {"lost", "", "reason"},
                                                          {"closed"}});

Contents answer_contents(const Answer& answer) {
  const AnswerWords& words = kAnswerWords.at(static_cast<std::size_t>(answer.kind) - 1);
  Contents contents{
      .table = answer.table,
      .notes = {{"answer", std::string{words.kind}},
                {"snapshot", fmt::format("{:016x}", static_cast<std::uint64_t>(answer.snapshot))}}};
  if (!words.number.empty())
    contents.notes.push_back({words.number, std::to_string(answer.number)});
  if (!words.bytes.empty()) contents.notes.push_back({words.bytes, std::string{answer.bytes}});
  if (answer.kind != Answer::Kind::rows) return contents;

  std::vector<Cell> cells(answer.table->columns.size());
  for (ByteReader run{answer.bytes, "a row"}; !run.empty() && !cells.empty();)
    contents.loaded.push_back(take_row(run, cells));
  return contents;
}

Contents change_contents(const Change& change) {
  Contents contents{.table = change.table,
                    .before = change.before,
                    .after = change.after,
                    .tokens = expression::decode_tokens(change.tokens)};
  if (change.version != Version::none)
    contents.notes.push_back({"version", format_utc(time_of(change.version))});
  return contents;
}

Contents ddl_contents(const Ddl& ddl) {
  constexpr auto kActions = std::to_array<std::string_view>({"create", "alter", "drop"});
  std::vector<std::string> objects;
  std::vector<std::string> statements;
  for (const DdlObject& object : ddl.objects) {
    const bool is_renamed = object.before && object.before->name != object.place().name;
    objects.push_back(
        fmt::format("{} {}{}", kActions.at(static_cast<std::size_t>(object.action()) - 1),
                    object.title(), is_renamed ? ", which was " + object.before->name.text() : ""));
    for (const DdlStep& step : object.steps) {
      if (!step.sql.empty()) statements.push_back(step.sql);
    }
  }
  return {.notes = {{"objects", join(objects, "; ")}, {"sql", join(statements, "; ")}}};
}

}  // namespace

Contents contents_of(const Record& record) {
  return std::visit(
      Overloaded{[](const Change& change) { return change_contents(change); },
                 [](const Truncate& truncate) {
                   if (truncate.partition.empty()) return Contents{};
                   return Contents{.notes = {{"partition", truncate.partition}}};
                 },
                 [](const Gap& gap) { return Contents{.notes = {{"reason", gap.reason}}}; },
                 [](const Ddl& ddl) { return ddl_contents(ddl); },
                 [](const SequenceValue& reached) {
                   return Contents{.notes = {{"value", std::to_string(reached.value)}}};
                 },
                 [](Marker marker) {
                   const auto number = static_cast<std::uint64_t>(marker);
                   return Contents{.notes = {{"marker", std::to_string(number)}}};
                 },
                 [](const Answer& answer) { return answer_contents(answer); },
                 [](const auto& /*begin_or_commit*/) { return Contents{}; }},
      record);
}

std::vector<Cell> cells_of(Row row, const Table& table) {
  std::vector<Cell> cells(table.columns.size());
  decode_row(row, cells);
  return cells;
}

}  // namespace trailspan::logdump
