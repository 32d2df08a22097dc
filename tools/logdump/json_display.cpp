#include <fmt/core.h>

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "tools/logdump/contents.h"
#include "tools/logdump/display.h"

namespace trailspan::logdump {
namespace {

namespace json = boost::json;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// JSON holds only UTF-8, which its parser checks. Other text is spelt as bytes are.
json::string to_json(std::string_view text) {
  json::error_code error;
  if (!std::ranges::all_of(text, is_ascii)) json::parse(json::serialize(text), error);
  return error ? json::string{"\\x" + to_hex(text)} : json::string{text};
}

json::string to_json(Timestamp time) { return json::string{format_utc(time)}; }

// Every value is a string, since readers of JSON round large numbers.
json::object to_json(Row row, const Table& table) {
  json::object object;
  const std::vector<Cell> cells = cells_of(row, table);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = table.columns[i];
    if (!cells[i].sent()) continue;
    json::value& value = object[to_json(column.name)];
    if (!cells[i].is_null()) value = to_json(to_text(column, cells[i].value()));
  }
  return object;
}

void add(json::object& object, const TableName& name) {
  object["schema"] = to_json(name.schema);
  object["table"] = to_json(name.name);
}

void add(json::object& object, const Begin& begin) {
  object["commit_time"] = to_json(begin.commit_time);
  if (!begin.csn.empty()) object["csn"] = to_json(begin.csn);
  if (!begin.transaction_id.empty()) object["transaction_id"] = to_json(begin.transaction_id);
  if (!begin.origin.empty()) object["origin"] = to_json(begin.origin);
  if (begin.is_net) object["net"] = true;
}

void add(json::object& object, const Contents& contents) {
  for (const auto& [name, value] : contents.notes) object[name] = to_json(value);
  if (!contents.before.bytes.empty()) object["before"] = to_json(contents.before, *contents.table);
  if (!contents.after.bytes.empty()) object["after"] = to_json(contents.after, *contents.table);
  json::object tokens;
  for (const auto& [name, text] : contents.tokens) tokens[to_json(name)] = to_json(text);
  if (!tokens.empty()) object["tokens"] = std::move(tokens);
  if (contents.loaded.empty()) return;
  json::array& rows = object["rows"].emplace_array();
  for (const Row row : contents.loaded) rows.push_back(to_json(row, *contents.table));
}

void add(json::object& object, const Counts& counts) {
  object["records"] = counts.records;
  object["bytes"] = counts.bytes;
  for (std::size_t i = 0; i < kKindNames.size(); ++i)
    object[to_lower(kKindNames.at(i).name)] = counts.by_kind.at(i);
}

// JSON leaves DEL and the C1 controls as they are. Its own escapes must replace them before
// printable() does, whose escapes are not JSON.
std::string escape_controls(std::string line) {
  if (line.find_first_of("\x7F\xC2") == std::string::npos) return line;
  boost::replace_all(line, "\x7F", "\\u007f");
  for (unsigned code = 0x80; code < 0xA0; ++code) {
    boost::replace_all(line, std::string{'\xC2', static_cast<char>(code)},
                       fmt::format("\\u{:04x}", code));
  }
  return line;
}

class JsonDisplay final : public Display {
 public:
  explicit JsonDisplay(Console& console) : console_{console} {}

  void show(const ShownRecord& record) override {
    const trail::Entry& entry = record.entry;
    json::object object;
    object["type"] = to_lower(name_of(record.kind).name);
    object["seqno"] = entry.start.file;
    object["rba"] = entry.start.offset;
    object["length"] = entry.size;
    object["transind"] = name_of(trans_ind_of(entry));
    if (record.transaction != nullptr) add(object, *record.transaction);
    if (const TableName* name = table_named_by(entry.record)) add(object, *name);
    add(object, contents_of(entry.record));
    print(object);
  }

  void show(const ShownFile& file) override {
    print({{"type", "file"},
           {"path", to_json(file.path.string())},
           {"seqno", file.number},
           {"size", file.size},
           {"created", to_json(file.header.created)},
           {"trail_id", fmt::format("{:016x}", static_cast<std::uint64_t>(file.header.trail))},
           {"producer_id",
            fmt::format("{:016x}", static_cast<std::uint64_t>(file.header.producer))}});
  }

  void show(const Tally& tally) override {
    json::object object{{"type", "count"}, {"transactions", tally.transactions}};
    add(object, tally.total);
    if (tally.has_times()) {
      object["oldest"] = to_json(tally.oldest);
      object["newest"] = to_json(tally.newest);
    }
    json::array tables;
    for (const auto& [name, counts] : tally.tables) {
      json::object& table = tables.emplace_back(json::object{}).as_object();
      add(table, name);
      add(table, counts);
    }
    if (!tables.empty()) object["tables"] = std::move(tables);
    print(object);
  }

 private:
  void print(const json::object& object) {
    console_.line(escape_controls(json::serialize(object)));
  }

  Console& console_;
};

}  // namespace

std::unique_ptr<Display> make_json_display(Console& console) {
  return std::make_unique<JsonDisplay>(console);
}

}  // namespace trailspan::logdump
