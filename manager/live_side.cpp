#include "manager/live_side.h"

#include <fmt/core.h>

#include "engines/registry.h"
#include "manager/capture.h"

namespace trailspan::manager {
namespace {

// Long enough for one whose link has been cut to back out.
constexpr Duration kLongestWaitForLock = 3s;

class HomeSide final : public LiveSide {
 public:
  HomeSide(const Command& command, Half capturing)
      : command_{command}, half_{std::move(capturing)} {}

  LiveFacts describe() override {
    LiveFacts facts{.database = half_.database.text(),
                    .engine = std::string{engine_.schemes.front()},
                    .can_be_fenced = engine_.open_fence != nullptr,
                    .extract = half_.end(),
                    .is_retired = is_retired(command_, half_.end()),
                    .style = CaptureStyle::of(half_.end_settings()),
                    .reverse = find_reverse(command_, half_, half_.subject)};
    if (facts.reverse) facts.reverse_trail = input_of(command_, reverse());
    return facts;
  }

  Captured list_tables() override {
    refuse_other_readers(command_, half_);
    return manager::list_tables(half_);
  }

  void add_way_back(const WayBack& way) override {
    if (!find_reverse(command_, half_, half_.subject)) add_reverse_replicat(command_, half_, way);
  }

  TablePairs match_back(const std::vector<Table>& tables) override {
    return match_tables(reverse(), tables);
  }

  void get_ready(const TablePairs& tables) override {
    require_live();
    std::vector<TableName> originals;
    for (const auto& [original, copy] : tables) {
      if (half_.end_settings().tables.selects(original)) originals.push_back(original);
    }
    fence_ = Capture{command_, half_.end()}.fence();
    if (fence_) fence_->build(mapping::Rules::of(originals));
    start(command_, half_);
  }

  std::vector<SequenceValue> stop_writes(Duration patience) override {
    fence_ ? fence_->close(now() + patience) : await_quiet(now() + patience);
    has_stopped_ = true;
    if (engine_.read_sequences == nullptr) return {};
    return engine_.read_sequences(half_.database, half_.end_settings().tables);
  }

  void retire_extract() override {
    if (!has_stopped_) throw half_.refusal("its source is still taking writes", "Try again.");
    retire(command_, half_.end());
  }

  // The fence is asked for anew, since what has failed may be its connection.
  void back_out() override {
    require_live();
    has_stopped_ = false;
    if (const auto fence = Capture{command_, half_.end()}.fence()) fence->remove();
  }

  void finish() override {
    if (!is_retired(command_, half_.end()))
      throw half_.refusal("its source is still live", "Try again.");
    for (const GroupName& each : half_.groups) retire(command_, each);
    start(command_, reverse());
    Capture{command_, half_.end()}.unregister();  // or it would keep all that now flows back
  }

 private:
  void require_live() const {
    if (is_retired(command_, half_.end()))
      throw half_.refusal("its extract is retired already", "Repeat the command.");
  }

  [[nodiscard]] Half reverse() const {
    const auto name = find_reverse(command_, half_, half_.subject);
    if (!name) throw half_.refusal("the way back has been deleted", "Delete this flow too.");
    return applying_half(command_, *name, half_.subject);
  }

  // Without a fence, this at least shows an application that nobody has stopped.
  void await_quiet(Instant deadline) const {
    const auto last_csn = [&] { return command_.fresh_group(half_.end()).status.checkpoint.csn; };
    do {
      const std::string before = last_csn();
      command_.pause(1s);
      if (last_csn() == before) return;
    } while (now() < deadline);
    throw half_.refusal("its source cannot be fenced, and is still being written to",
                        "Stop the application first.");
  }

  const Command& command_;
  Half half_;
  const Engine& engine_ = engine_for(half_.database);
  std::unique_ptr<Fence> fence_;
  bool has_stopped_ = false;
};

}  // namespace

std::unique_ptr<LiveSide> make_live_side(const Command& command, Half capturing) {
  return std::make_unique<HomeSide>(command, std::move(capturing));
}

std::unique_lock<std::timed_mutex> lock_switchover() {
  static std::timed_mutex running;
  std::unique_lock lock{running, kLongestWaitForLock};
  if (!lock) throw Error{{.failed = "another SWITCHOVER is under way", .remedy = "Wait for it."}};
  return lock;
}

}  // namespace trailspan::manager
