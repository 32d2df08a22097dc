#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/model/dynamic.h"
#include "common/model/value_text.h"
#include "common/trail/moment.h"
#include "tools/logdump/contents.h"
#include "tools/logdump/display.h"

namespace trailspan::logdump {
namespace {

constexpr std::size_t kBytesPerLine = 16;
constexpr std::size_t kRuleWidth = 67;

// Never inside a character of UTF-8.
std::string_view shorten(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && (static_cast<unsigned>(text[size]) & 0xC0U) == 0x80)
    --size;
  return text.substr(0, size);
}

// Quotes tell the text 'NULL' from NULL, and in SQLite '5' from 5.
bool needs_quotes(const Column& column, Cell cell) {
  if (column.type == ValueType::dynamic)
    return std::holds_alternative<std::string_view>(decode_dynamic(cell));
  return column.type == ValueType::text || column.type == ValueType::json ||
         column.type == ValueType::other;
}

class TextDisplay final : public Display {
 public:
  TextDisplay(Console& console, const Verbosity& verbosity)
      : console_{console}, verbosity_{verbosity} {}

  void show(const ShownRecord& record) override {
    const trail::Entry& entry = record.entry;
    const std::string time = record.transaction != nullptr
                                 ? trail::format_commit_time(record.transaction->commit_time)
                                 : "(commit time unknown)";
    print("");
    if (verbosity_.record_header) show_header(record, time);
    print("{} {:<8} Len {} RBA {}", time, name_of(record.kind).name, entry.size,
          entry.start.offset);
    if (const TableName* name = table_named_by(entry.record)) print("Name: {}", name->text());

    const Contents contents = contents_of(entry.record);
    for (const auto& [name, value] : contents.notes) print("  {}: {}", name, value);
    show_row("Before Image:", contents.before, contents.table);
    show_row("After Image:", contents.after, contents.table);
    if (verbosity_.detail != Detail::off) {
      for (const Row row : contents.loaded) show_row("Row:", row, contents.table);
    }
    if (verbosity_.tokens && record.transaction != nullptr) show_tokens(*record.transaction);
    if (verbosity_.user_tokens && !contents.tokens.empty()) {
      print("User tokens:");
      for (const auto& [name, text] : contents.tokens) print("  {} = {}", name, quote_text(text));
    }
  }

  void show(const ShownFile& file) override {
    print("File       : {}", file.path.string());
    print("SeqNo      : {}", file.number);
    print("Size       : {}", file.size);
    print("Created    : {}", trail::format_commit_time(file.header.created));
    print("Trail ID   : {:016x}", static_cast<std::uint64_t>(file.header.trail));
    print("Producer ID: {:016x}", static_cast<std::uint64_t>(file.header.producer));
  }

  void show(const Tally& tally) override {
    show_counts(tally.total);
    show_count("Transactions", tally.transactions);
    if (tally.has_times()) {
      print("Committed from {} to {}", trail::format_commit_time(tally.oldest),
            trail::format_commit_time(tally.newest));
    }
    for (const auto& [name, counts] : tally.tables) {
      print("");
      print("{}", name.text());
      show_counts(counts);
    }
  }

 private:
  template <typename... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    console_.line(fmt::format(format, std::forward<Values>(values)...));
  }

  void show_header(const ShownRecord& record, const std::string& time) {
    const KindName& kind = name_of(record.kind);
    const TransInd place = trans_ind_of(record.entry);
    print("{:_<{}}", "", kRuleWidth);
    print("IOType     : {:<16} IO Time    : {}", fmt::format("{} ({})", kind.io_type, kind.name),
          time);
    print("TransInd   : {:<16} RecLength  : {}",
          fmt::format("{} ({})", static_cast<unsigned>(place), name_of(place)), record.entry.size);
    print("SeqNo      : {:<16} RBA        : {}", record.entry.start.file,
          record.entry.start.offset);
    print("");
  }

  void show_row(std::string_view heading, Row row, const Table* table) {
    if (row.bytes.empty()) return;
    print("{}", heading);
    const std::vector<Cell> cells = cells_of(row, *table);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Column& column = table->columns[i];
      if (!cells[i].sent()) continue;
      if (verbosity_.detail == Detail::off) {
        print("  {} = {}", column.name, spell(column, cells[i]));
        continue;
      }
      const bool in_key = std::ranges::count(table->key, i) > 0;
      print("  Column {} ({}{}), Len {}: {} = {}", i,
            column.native_type.empty() ? "no type" : column.native_type, in_key ? ", key" : "",
            cells[i].value().size(), column.name, spell(column, cells[i]));
      if (verbosity_.detail == Detail::data)
        show_bytes(cells[i].value().substr(0, verbosity_.longest_value));
    }
  }

  [[nodiscard]] std::string spell(const Column& column, Cell cell) const {
    if (cell.is_null()) return "NULL";
    const std::string whole = to_text(column, cell.value());
    const std::string_view shown = shorten(whole, verbosity_.longest_value);
    return fmt::format("{}{}", needs_quotes(column, cell) ? quote_text(shown) : std::string{shown},
                       shown.size() < whole.size() ? "..." : "");
  }

  void show_bytes(std::string_view bytes) {
    for (std::size_t start = 0; start < bytes.size(); start += kBytesPerLine) {
      std::string line{bytes.substr(start, kBytesPerLine)};
      std::string hex;
      for (std::size_t i = 0; i < line.size(); i += 2) hex += to_hex(line.substr(i, 2)) + ' ';
      std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '.');
      print("    {:<{}}| {}", hex, kBytesPerLine / 2 * 5, line);
    }
  }

  void show_tokens(const Begin& begin) {
    print("GGS tokens:");
    if (!begin.csn.empty()) print("  LOGCSN {}", begin.csn);
    if (!begin.transaction_id.empty()) print("  TRANID {}", begin.transaction_id);
    if (!begin.origin.empty()) print("  ORIGIN {}", begin.origin);
    if (begin.is_net) print("  NET    it stands for several transactions");
  }

  void show_counts(const Counts& counts) {
    show_count("Records", counts.records);
    show_count("Total Data Bytes", counts.bytes);
    if (counts.records > 0) show_count("  Avg Bytes/Record", counts.bytes / counts.records);
    for (std::size_t i = 0; i < kKindNames.size(); ++i) {
      if (counts.by_kind.at(i) > 0) show_count(kKindNames.at(i).name, counts.by_kind.at(i));
    }
  }

  void show_count(std::string_view what, std::uint64_t count) {
    print("{:<20}{:>14}", what, count);
  }

  Console& console_;
  const Verbosity& verbosity_;
};

}  // namespace

std::unique_ptr<Display> make_text_display(Console& console, const Verbosity& verbosity) {
  return std::make_unique<TextDisplay>(console, verbosity);
}

}  // namespace trailspan::logdump
