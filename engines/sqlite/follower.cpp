#include "engines/sqlite/follower.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "common/base/log.h"
#include "common/base/stop.h"

namespace trailspan::sqlite {
namespace {

// SQLite's default for wal_autocheckpoint.
constexpr FrameNumber kLongLog = 1000;
constexpr std::uint32_t kMostCommitsAwaited = 100;
constexpr Duration kLongestWait = 2s;
constexpr Duration kLongestQuiet = 20ms;

}  // namespace

Follower::Steps Follower::poll() {
  if (replacement_check_.due()) wal_.check_not_replaced();
  // An idle pin must still move after a checkpoint, since one that truncates the log waits for
  // that.
  if (wal_.index() == seen_) return {};
  while (true) {
    wal_.pin();
    const WalIndex index = wal_.index();
    std::optional<Steps> found = read_up_to(index);
    if (!found) continue;
    wal_.release_earlier();
    if (index.end.salt != position_.salt) next_wait_at_ = 0;
    position_ = index.end;
    seen_ = index;
    warn_of_long_log();
    return std::move(*found);
  }
}

// Nothing if the log started over while we read. It may yet be followed from its new start.
std::optional<Follower::Steps> Follower::read_up_to(const WalIndex& index) {
  if (auto steps = follow(index)) return Steps{std::move(*steps)};
  if (wal_.index().end.salt != index.end.salt) return std::nullopt;
  std::optional<Shadow::Step> step = compare_all(index);
  if (!step) return std::nullopt;
  if (step->pages.empty() && step->page_count == shadow_.page_count()) return Steps{};
  return Steps{{std::move(*step)}, true};
}

void Follower::make_way() {
  if (position_.frame < kLongLog) return;
  wal_.release();
  // With a busy writer, the next poll would pin again before a checkpoint had finished. An
  // application that makes none is not waited for each time.
  if (position_.frame < next_wait_at_) return;
  next_wait_at_ = position_.frame + kLongLog;
  const Instant began = now();
  Instant last_sign = began;
  WalIndex last = wal_.index();
  const std::uint32_t commits_before = last.commits;
  while (last.end.salt == position_.salt) {
    // With automatic checkpoints, one commit ends with a checkpoint and the next starts the log
    // over.
    if (last.commits - commits_before > kMostCommitsAwaited || now() - last_sign > kLongestQuiet ||
        now() - began > kLongestWait) {
      return;
    }
    std::this_thread::sleep_for(200us);
    const WalIndex index = wal_.index();
    if (std::exchange(last, index) != index || index.checkpoint_goal > index.checkpointed)
      last_sign = now();
  }
  wal_.pin();  // at once, or the new log would overwrite the end of the old one
}

// Again each time that it doubles.
void Follower::warn_of_long_log() {
  const std::uint64_t size = std::uint64_t{position_.frame} * wal_.page_size();
  if (size < warn_at_) return;
  warn_at_ = 2 * size;
  log::warning(log::Event::capture,
               fmt::format("The source's -wal file holds {} MB. Unless that was one large commit, "
                           "check that the application makes checkpoints and that no reader holds "
                           "them back.",
                           size / kMegabyte));
}

// Nothing if commits may have been missed.
std::optional<Follower::StepList> Follower::follow(const WalIndex& index) {
  StepList steps{1};
  FrameNumber from = position_.frame;
  if (!seen_) {
    // Frame 0 proves nothing, since every log that has just been opened looks the same.
    if (index.end.salt != position_.salt || from == 0 || from > index.end.frame)
      return std::nullopt;
    const auto frame = wal_.read_frame(from, false);
    if (!frame || frame->position != position_) return std::nullopt;
  } else if (index.end.salt != position_.salt) {
    if (!finish_earlier_log(index, steps)) return std::nullopt;
    from = 0;
  }
  for (FrameNumber number = from + 1; number <= index.end.frame; ++number) {
    const auto frame = wal_.read_frame(number, true);
    if (!frame) return std::nullopt;
    add(*frame, steps);
  }
  const bool ends_with_commit = steps.back().pages.empty();
  steps.pop_back();
  // A pin that was taken after a complete checkpoint does not keep the log from starting over.
  const bool intact = from == index.end.frame || wal_.index().end.salt == index.end.salt;
  const bool complete = !seen_ || steps.size() == index.commits - seen_->commits;
  if (!ends_with_commit || !intact || !complete) return std::nullopt;
  return steps;
}

// The log has started over. Commits that we had yet to read may still lie further down the file.
bool Follower::finish_earlier_log(const WalIndex& index, StepList& steps) {
  std::uint32_t missing = index.commits - seen_->commits;
  for (FrameNumber number = 1; number <= index.end.frame; ++number) {
    const auto frame = wal_.read_frame(number, false);
    if (frame && frame->page_count != 0) --missing;
  }
  if (missing > 0 && index.end.salt[0] != position_.salt[0] + 1) return false;
  for (WalPosition previous = position_; missing > 0;) {
    const auto frame = wal_.read_frame(previous.frame + 1, true);
    if (!frame || !continues(*frame, previous, index.big_endian_checksums)) return false;
    add(*frame, steps);
    if (frame->page_count != 0) --missing;
    previous = frame->position;
  }
  return true;
}

// The last step is always the unfinished one.
void Follower::add(const Frame& frame, StepList& steps) {
  steps.back().pages[frame.page] = shadow_.stage(frame.page_bytes());
  if (frame.page_count == 0) return;
  steps.back().page_count = frame.page_count;
  steps.back().page_size = wal_.page_size();
  steps.emplace_back();
}

// The database as of `index` is its file with the log laid over it. Nothing if the log started over
// meanwhile.
std::optional<Shadow::Step> Follower::compare_all(const WalIndex& index) {
  Shadow::Step step{.page_count = wal_.pages_in_file(), .page_size = wal_.page_size()};
  boost::unordered_flat_map<PageNumber, FrameNumber> in_log;
  for (FrameNumber number = 1; number <= index.end.frame; ++number) {
    const auto frame = wal_.read_frame(number, false);
    if (!frame) break;
    in_log[frame->page] = number;
    step.page_count = frame->page_count;
  }

  std::string buffer;
  const auto compare = [&](PageNumber page, std::string_view bytes) {
    if (page > shadow_.page_count() || shadow_.read(page, buffer) != bytes) {
      step.pages[page] = shadow_.stage(bytes);
    }
  };
  bool whole = true;
  for (const auto& [page, number] : in_log) {
    const auto frame = wal_.read_frame(number, true);
    whole = whole && frame && frame->page == page && page != 0;
    if (whole && page <= step.page_count) compare(page, frame->page_bytes());
  }
  if (wal_.index().end.salt != index.end.salt) return std::nullopt;
  if (!whole || step.page_count == 0) throw damaged("its log is shorter than the log's index says");
  for (PageNumber page = 1; page <= step.page_count; ++page) {
    if (!in_log.contains(page)) compare(page, wal_.read_page(page));
    throw_if_stop_requested();
  }
  return step;
}

}  // namespace trailspan::sqlite
