#include "replicat/discards.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "common/trail/records.h"

namespace trailspan::replicat {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "a discarded change";

// By the values' text, which no change of their encoding alters. Zero if the row does not tell it.
std::int64_t key_of(const Table& table, Row row) {
  if (table.key.empty() || row.bytes.empty()) return 0;
  std::vector<Cell> cells(table.columns.size());
  decode_row(row, cells);
  std::uint64_t hash = checksum(table.name.name, checksum(table.name.schema));
  for (const std::size_t column : table.key) {
    if (!cells[column].sent()) return 0;
    hash = checksum(
        cells[column].has_value() ? to_text(table.columns[column], cells[column].value()) : "",
        hash);
  }
  return static_cast<std::int64_t>(hash >> 1U | 1U);
}

std::uint64_t row_of(std::int64_t key, const std::string& target) {
  return checksum(target, static_cast<std::uint64_t>(key));
}

}  // namespace

KeptRecord Discards::decode(const StoredDiscard& stored) {
  ByteReader in{stored.change, kSubject};
  require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
  const auto transaction = std::get<Begin>(trail::decode_record(in, {}));
  const Table* const table = in.flag() ? &*tables_.insert(trail::decode_table(in)).first : nullptr;
  return {transaction, trail::decode_record(in, {table})};
}

Discards::Discards(Target& target, std::string owner, DiscardFile& file)
    : target_{target}, owner_{std::move(owner)}, file_{file} {
  file_.roll_back();
  for_each_discard(target_, owner_,
                   [&](const StoredDiscard& each) { rows_.insert(row_of(each.key, each.target)); });
}

void Discards::keep(const Record& record, const std::optional<TableName>& target,
                    const expression::Occasion& occasion, const std::string& why) {
  drop(record, occasion.csn, why);
  StoredDiscard stored{.source = table_of(record)->text(),
                       .target = target ? target->text() : "",
                       .csn = occasion.csn,
                       .error = why};
  const auto* change = std::get_if<Change>(&record);
  ByteWriter out{stored.change};
  trail::encode_record(out.fixed(kFormat),
                       Begin{occasion.csn, occasion.commit_time, occasion.transaction_id}, 0);
  out.flag(change != nullptr);
  if (change != nullptr) {
    trail::encode_table(out, *change->table);
    stored.key = key_of(*change->table, change->after);
    if (stored.key == 0) stored.key = key_of(*change->table, change->before);
  }
  trail::encode_record(out, record, 0);
  target_.save(owner_, stored);
  rows_.insert(row_of(stored.key, stored.target));
  overtaken_.erase(row_of(stored.key, stored.target));
}

void Discards::overtake(const Change& applied, const TableName& target) {
  const std::string name = target.text();
  for (const Row image : {applied.before, applied.after}) {
    const std::int64_t key = key_of(*applied.table, image);
    bool is_kept = false;
    for (const std::uint64_t row : {row_of(key, name), row_of(key, "")})
      is_kept = (key != 0 && rows_.contains(row) && overtaken_.insert(row).second) || is_kept;
    const std::uint64_t count =
        is_kept ? target_.remove_discards(owner_, {.key = key, .target = name}) : 0;
    if (count > 0)
      file_.note(
          fmt::format("{} of a row of {} can no longer be reapplied, since a later change of it "
                      "has been applied.",
                      counted(count, "discarded change"), name));
  }
}

void Discards::forget(const TableName& source) {
  const std::uint64_t count =
      are_kept() ? target_.remove_discards(owner_, {.source = source.text()}) : 0;
  if (count > 0)
    file_.note(fmt::format("{} of {} can no longer be reapplied, since its rows were replaced.",
                           counted(count, "discarded change"), source.text()));
}

void Discards::committed() {
  for (const std::uint64_t row : std::exchange(overtaken_, {})) rows_.erase(row);
  file_.committed();
}

void Discards::roll_back() {
  overtaken_.clear();
  file_.roll_back();
}

}  // namespace trailspan::replicat
