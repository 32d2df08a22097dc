#include "manager/source_alerts.h"

#include <fmt/core.h>

#include <thread>

#include "common/base/log.h"
#include "common/home/home.h"
#include "engines/registry.h"

namespace trailspan::manager {
namespace {

constexpr Duration kPause = 500ms;

}  // namespace

void SourceAlerts::run() {
  for (;; std::this_thread::sleep_for(kPause)) {
    std::string* last_failure = &watched_[{}].last_failure;
    const auto attempt = [&](const auto& chore) {
      try {
        chore();
      } catch (const std::exception& failure) {
        if (std::exchange(*last_failure, failure.what()) != failure.what())
          log::warning(log::Event::retention,
                       fmt::format("Cannot tell how much log is retained: {}", failure.what()));
      }
    };
    std::vector<home::Registration> registrations;
    attempt([&] { registrations = catalog_.registrations(); });
    for (const home::Registration& each : registrations) {
      Watched& watched = watched_[each.extract];
      last_failure = &watched.last_failure;
      attempt([&] { tend(each.extract, watched); });
      if (!watched.last_failure.empty()) note(each.extract, std::nullopt);
    }
  }
}

std::optional<std::uint64_t> SourceAlerts::retained(const GroupName& extract) {
  const std::scoped_lock lock{mutex_};
  const auto [entry, is_new] = retained_.try_emplace(extract);
  if (is_new) awaited_.insert(extract);
  return entry->second;
}

bool SourceAlerts::take_wish(const GroupName& extract) {
  const std::scoped_lock lock{mutex_};
  return awaited_.erase(extract) > 0;
}

void SourceAlerts::note(const GroupName& extract, std::optional<std::uint64_t> bytes) {
  const std::scoped_lock lock{mutex_};
  retained_[extract] = bytes;
}

void SourceAlerts::tend(const GroupName& extract, Watched& watched) {
  std::error_code missing;
  const auto saved = last_write_time(home::parameter_file(extract.text()), missing);
  if (!missing && std::exchange(watched.saved, saved) != saved) {
    try {
      watched.settings = home::load_parameters(extract.text(), params::Role::extract);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // START tells what is wrong, and until then the last good ones serve.
    }
  }
  if (!take_wish(extract) &&
      now() - watched.last_look <
          (watched.settings ? watched.settings->source_alerts : params::SourceAlerts{}).interval)
    return;
  watched.last_look = now();
  if (!watched.settings) {
    throw Error{{.failed = fmt::format("EXTRACT {} is registered, and has no valid parameter file",
                                       extract.text()),
                 .remedy = "Write one, or log in to its source and run UNREGISTER EXTRACT."}};
  }
  const DatabaseAddress database = home::locate_database(watched.settings->login);
  const Retention retention = engine_for(database).open_setup(database)->retention(
      CaptureName::of(extract.text(), catalog_.home_id()));
  watched.last_failure.clear();
  note(extract, retention.bytes);
  warn_of_log(extract, watched, retention);
  warn_of_transactions(extract, watched, retention);
}

// Again each time that it doubles, and at every look once the limit is near.
void SourceAlerts::warn_of_log(const GroupName& extract, Watched& watched,
                               const Retention& retention) {
  const std::uint64_t threshold = watched.settings->source_alerts.retained_megabytes * kMegabyte;
  const auto is_due = [&](const std::string& slot, std::uint64_t bytes) {
    std::uint64_t& warned_at = watched.warned_at[slot];
    if (bytes < threshold) warned_at = 0;
    if (bytes < std::max(threshold, 2 * warned_at)) return false;
    warned_at = bytes;
    return true;
  };
  const bool is_near_limit = retention.limit && retention.bytes > *retention.limit / 2;
  if (is_due("", retention.bytes) || is_near_limit) {
    std::string text = fmt::format("The source retains {} MB of log for EXTRACT {}",
                                   retention.bytes / kMegabyte, extract.text());
    if (is_near_limit)
      text += fmt::format(", and has room for {} MB", *retention.limit / kMegabyte);
    text += ". Keep the extract running, or delete it if it is no longer wanted.";
    if (!retention.open.empty())
      text += fmt::format(" The oldest open transaction is {} ({}).", retention.open.front().id,
                          retention.open.front().owner);
    log::warning(log::Event::retention, text);
  }
  for (const auto& [slot, bytes] : retention.unread) {
    if (!is_due(slot, bytes)) continue;
    log::warning(log::Event::retention,
                 fmt::format("The source of EXTRACT {} retains {} MB of log for slot {}, which "
                             "nothing is reading. Drop it if its owner is gone.",
                             extract.text(), bytes / kMegabyte, slot));
  }
}

void SourceAlerts::warn_of_transactions(const GroupName& extract, Watched& watched,
                                        const Retention& retention) {
  std::map<std::string, Duration> before = std::exchange(watched.warned_after, {});
  for (const auto& [id, began, owner] : retention.open) {
    const Duration age = wall_clock() - began;
    const bool is_due =
        age >= std::max(watched.settings->source_alerts.long_transaction, 2 * before[id]);
    watched.warned_after[id] = is_due ? age : before[id];
    if (!is_due) continue;
    log::warning(log::Event::retention,
                 fmt::format("Long running transaction {} ({}) has been open for {}. The source of "
                             "EXTRACT {} keeps its log until it ends.",
                             id, owner, format_duration(age), extract.text()));
  }
}

}  // namespace trailspan::manager
