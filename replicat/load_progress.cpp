#include "replicat/load_progress.h"

#include <fmt/format.h>

#include "common/base/text.h"

namespace trailspan::replicat {
namespace {

std::string describe_failure(const TableName& source, const TableState& state) {
  return fmt::format(
      "{} is not being replicated, because its load failed: {} Load it again once that is mended.",
      source.text(), state.failure);
}

}  // namespace

void LoadProgress::count(std::uint64_t rows) {
  if (began_) rows_ += rows;
  began_ = began_.value_or(now());
}

std::string LoadProgress::describe(const TableStates& states) const {
  std::uint64_t tables = 0;
  std::uint64_t finished = 0;
  std::uint64_t rows = 0;
  std::uint64_t left = 0;
  for (const auto& [name, state] : states) {
    if (!state.has_snapshot()) continue;
    ++tables;
    rows += state.rows;
    if (state.phase == LoadPhase::copied) ++finished;
    if (state.phase == LoadPhase::copying)
      left += state.expected_rows - std::min(state.rows, state.expected_rows);
  }
  if (tables == 0) return "Loading: waiting for a snapshot of the source.";
  std::string text =
      fmt::format("Loading: {} of {}, {} of about {}", finished, counted(tables, "table"),
                  fmt::group_digits(rows), counted(rows + left, "row"));
  const std::uint64_t rate =
      rows_ * 1000 / static_cast<std::uint64_t>((now() - began_.value_or(now())) / 1ms + 1);
  if (rate > 0)
    text += fmt::format(", {} a second, {} left", fmt::group_digits(rate),
                        format_duration(std::chrono::seconds{left / rate}));
  return text + ".";
}

void sum_up(const TableStates& states, std::uint64_t job, Job::Outcome& outcome) {
  for (const auto& [name, state] : states) {
    if (state.job != job) continue;
    if (state.phase == LoadPhase::failed) {
      outcome.failures.push_back(describe_failure(name, state));
    } else if (state.phase == LoadPhase::live && state.snapshot != SnapshotId{}) {
      outcome.lines.push_back(
          fmt::format("Loaded {}: {}{}.", name.text(), counted(state.rows, "row"),
                      state.csn.empty() ? "" : ", instantiation CSN " + state.csn));
    }
  }
}

std::string nothing_matches(const mapping::TablePattern& tables) {
  return fmt::format(
      "no table that the extract sends and a MAP takes matches {}. Name it as on the source, and "
      "check the TABLE and MAP statements.",
      tables.spelling());
}

std::string describe_failures(const TableStates& states) {
  for (const auto& [name, state] : states) {
    if (state.phase == LoadPhase::failed) return describe_failure(name, state);
  }
  return {};
}

}  // namespace trailspan::replicat
