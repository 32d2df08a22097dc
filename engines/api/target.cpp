#include "engines/api/target.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan {

ColumnList Route::copied_columns() const {
  ColumnList columns;
  for (std::size_t column = 0; column < target_columns.size(); ++column) {
    if (!target_columns[column].empty()) columns.push_back(column);
  }
  return columns;
}

std::string* LockedRows::add(std::size_t key) {
  if (!rows.at(key)) return &rows[key].emplace();
  return alike.size() < kMostAlike ? &alike.emplace_back() : nullptr;
}

Rejection Rejection::of(const Unfit& unfit, const std::string& column) {
  return {.error = fmt::format("column {} cannot hold {} exactly", column, unfit.value),
          .sqlstate = "22000"};
}

std::optional<Claim> ClaimRequest::decide(const std::optional<Claim>& found,
                                          const std::string& database) const {
  if (!found && must_exist) return std::nullopt;
  if (found && held && found->epoch > *held) throw checkpoint_taken_over(database, group);
  const Claim last = found.value_or(Claim{copy});
  return Claim{last.position, held.value_or(Epoch{static_cast<std::int64_t>(last.epoch) + 1})};
}

std::string encode_texts(const std::vector<std::string>& texts) {
  std::string bytes;
  ByteWriter{bytes}.texts(texts);
  return bytes;
}

std::vector<std::string> decode_texts(std::string_view bytes) {
  return ByteReader{bytes, "the indexes of a table's load"}.texts();
}

std::string instantiation_owner(const Group& group, trail::TrailId trail) {
  if (group.is_task) return group.name.text();
  return fmt::format("{} {:016x}", group.name.text(), static_cast<std::uint64_t>(trail));
}

Error checkpoint_taken_over(const std::string& database, const std::string& group) {
  return Error{{.failed = fmt::format("cannot go on writing to {}", database),
                .cause = fmt::format(
                    "another process has taken over or changed the checkpoint of {}", group),
                .remedy = "Make sure that only one home runs this replicat, then start it there."}};
}

std::string DiscardFilter::condition(
    const std::string& owner,
    const std::function<std::string(const std::string&)>& parameter) const {
  std::string sql = "owner = " + parameter(owner);
  if (number) sql += fmt::format(" AND number = {}", *number);
  if (source) sql += " AND source_table = " + parameter(*source);
  if (key) sql += fmt::format(" AND row_key = {}", *key);
  if (target) sql += fmt::format(" AND target_table IN ('', {})", parameter(*target));
  return sql;
}

void for_each_discard(Target& target, const std::string& owner,
                      const std::function<void(const StoredDiscard&)>& take) {
  for (auto some = target.discards(owner, 0); !some.empty();
       some = target.discards(owner, some.back().number))
    std::ranges::for_each(some, take);
}

}  // namespace trailspan
