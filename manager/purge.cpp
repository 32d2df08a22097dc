#include "manager/purge.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/trail/head.h"

namespace trailspan::manager {
namespace {

constexpr std::size_t kFewestFilesToWarnOf = 4;

bool is_younger_than(const Path& file, Duration age) {
  return std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(file) <
         age;
}

}  // namespace

Purger::Purger(std::vector<params::PurgeRule> rules, Duration default_interval)
    : rules_{std::move(rules)} {
  for (const auto& rule : rules_) schedule_.emplace_back(rule.frequency.value_or(default_interval));
}

void Purger::run(const std::function<std::vector<Group>()>& groups) {
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    if (!schedule_[i].due()) continue;
    const std::vector<Group> all = groups();
    for (const trail::Name& trail : trail::trails_in(disk(), trail::folder_of(rules_[i].pattern))) {
      if (!covers(rules_[i].pattern, trail)) continue;
      // Where rules overlap, each one's minimum holds.
      params::PurgeRule strictest;
      for (const params::PurgeRule& rule : rules_) {
        if (!covers(rule.pattern, trail)) continue;
        strictest.keep_files = std::max(strictest.keep_files, rule.keep_files);
        strictest.keep_time = std::max(strictest.keep_time, rule.keep_time);
      }
      purge(trail, strictest, all);
    }
  }
}

void Purger::purge(const trail::Name& trail, const params::PurgeRule& rule,
                   const std::vector<Group>& groups) {
  const std::optional<trail::Head> head = trail::read_head(disk(), trail);
  if (!head) return;
  const trail::FileNumber last = head->end.location.file;
  std::optional<trail::FileNumber> needed;
  for (const Group& group : groups) {
    if (group.kind == GroupKind::extract || group.input.canonical() != trail.canonical()) continue;
    const auto read = group.read_position();
    const trail::FileNumber file = read && read->trail == head->end.trail ? read->location.file : 0;
    needed = std::min({file, needed.value_or(file), last});
    warn_of_backlog(trail, group, last - std::min(file, last));
  }

  const std::vector<trail::FileNumber> files = trail.list(disk());
  for (std::size_t i = 0; i + rule.keep_files < files.size() && files[i] < needed.value_or(0);
       ++i) {
    const Path file = trail.file(files[i]);
    if (is_younger_than(file, rule.keep_time)) break;
    disk().remove(file);
    log::info(log::Event::purge, fmt::format("Purged {}.", file.string()));
  }
}

// Again each time that the backlog doubles, so a forgotten group is heard of before the disk fills.
void Purger::warn_of_backlog(const trail::Name& trail, const Group& reader,
                             std::size_t unread_files) {
  std::size_t& warned_at = warned_at_[reader.name];
  if (unread_files < kFewestFilesToWarnOf) warned_at = 0;
  if (unread_files < std::max(kFewestFilesToWarnOf, 2 * warned_at)) return;
  warned_at = unread_files;
  log::warning(
      log::Event::purge,
      fmt::format("{} has yet to read {} files of {}, so they are kept; the disk has {} MB "
                  "free. Start the group, or delete it if it is no longer wanted.",
                  reader.title(), unread_files, trail.text(),
                  std::filesystem::space(trail.folder()).available / kMegabyte));
}

}  // namespace trailspan::manager
