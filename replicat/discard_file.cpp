#include "replicat/discard_file.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/home/home.h"
#include "common/model/value_text.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kBufferSize = 256 * kKilobyte;

std::string describe(std::string_view label, const Table& table, Row row) {
  if (row.bytes.empty()) return {};
  std::vector<Cell> cells(table.columns.size());
  decode_row(row, cells);
  std::string text = fmt::format("  {}:\n", label);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].sent()) continue;
    const Column& column = table.columns[i];
    text += printable(
        fmt::format("    {} = {}", column.name,
                    cells[i].is_null() ? "NULL" : quote_text(to_text(column, cells[i].value()))));
    text += '\n';
  }
  return text;
}

std::string_view kind_of(const Record& record) {
  const auto* change = std::get_if<Change>(&record);
  if (change == nullptr) return std::holds_alternative<Gap>(record) ? "gap" : "truncate";
  if (change->operation == Operation::insert) return "insert";
  return change->operation == Operation::update ? "update" : "delete";
}

}  // namespace

DiscardFile::DiscardFile(const GroupName& group, const params::Discarding& rules)
    : rules_{rules}, path_{rules.file.value_or(home::discard_file(group.text()))} {
  if (rules.is_off) return;
  if (rules.purges) disk().remove(path_);
  // A wrong path shows now, and not when the first row is dropped.
  if (rules.file || exists(path_)) open();
}

void DiscardFile::add(const Record& record, std::string_view csn, std::string_view why,
                      std::string_view fate) {
  if (rules_.is_off) return;
  note(fmt::format("{} {} on {}, CSN {}: {}", fate, kind_of(record), table_of(record)->text(), csn,
                   why));
  if (const auto* change = std::get_if<Change>(&record))
    buffer_ += describe("Before", *change->table, change->before) +
               describe("After", *change->table, change->after);
}

void DiscardFile::note(std::string_view text) {
  if (rules_.is_off) return;
  if (buffer_.size() >= kBufferSize) flush();
  buffer_ += fmt::format("{}  {}\n", format_time(wall_clock()), printable(text));
}

void DiscardFile::sync() {
  flush();
  if (std::exchange(kept_, size_) != size_) file_->sync();
}

void DiscardFile::committed() {
  const bool is_due = rollover_.due();
  if (size_ == 0 || !(is_due || size_ >= rules_.megabytes * kMegabyte)) return;
  Path aged;
  for (int number = 0; aged.empty() || exists(aged); ++number)
    aged = Path{path_}.replace_extension(fmt::format(".{}{}", number, path_.extension().string()));
  std::filesystem::rename(path_, aged);
  log::info(log::Event::discard, fmt::format("Renamed {} to {}.", path_.string(), aged.string()));
  open();
}

void DiscardFile::roll_back() {
  buffer_.clear();
  if (std::exchange(size_, kept_) != kept_) file_->truncate(kept_);
}

void DiscardFile::open() {
  file_ = disk().open(path_, OpenMode::write);
  disk().sync_folder((Path{"."} / path_).parent_path());
  size_ = kept_ = file_size(path_);
}

void DiscardFile::flush() {
  if (buffer_.empty()) return;
  if (!file_) open();
  file_->write_at(size_, buffer_);
  size_ += buffer_.size();
  recycle(buffer_);
}

}  // namespace trailspan::replicat
