// SWITCHOVER. Its only state is whether the flow's extract is retired: until then a failure backs
// out, and from then on a repeat goes forward.
#include <fmt/core.h>

#include <algorithm>

#include "common/params/clauses.h"
#include "engines/api/matching.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/handlers.h"
#include "manager/live_side_link.h"
#include "manager/switchover_checks.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

// How long the application may go without writing before we back out.
constexpr Duration kLongestPause = 30s;

// Which pump feeds a replicat is known only once something has come through.
Half trace_replicat(const Command& command, const GroupView& replicat, Duration patience) {
  const GroupName& name = replicat.group.name;
  const Half half = applying_half(command, name, name);
  const std::optional<trail::TrailId> trail = input_of(command, half);
  const bool is_traced =
      trail && (capturing_half(command, *trail, name) ||
                std::ranges::any_of(command.catalog.peers(), &home::Peer::may_switch_over));
  if (replicat.process_id && !is_traced)
    run_command(command, fmt::format("WAIT REPLICAT {}, TIMEOUT {}", name.text(), patience / 1s));
  std::ignore = command.fresh_views({});
  return applying_half(command, name, name);
}

class Switchover {
 public:
  Switchover(const Command& command, Half applying, Duration patience)
      : command_{command}, applying_{std::move(applying)}, patience_{patience} {
    const std::optional<trail::TrailId> trail = input_of(command, applying_);
    if (!trail)
      throw applying_.refusal("nothing has written its trail yet",
                              "Start the groups that feed it.");
    if (auto capturing = capturing_half(command, *trail, applying_.subject)) {
      live_ = make_live_side(command, std::move(*capturing));
    } else {
      RemoteSide remote = find_remote_side(command, *trail, applying_.subject);
      live_ = std::move(remote.side);
      host_ = remote.host;
    }
    source_ = live_->describe();
  }

  void run() {
    if (!source_.is_retired) drain_or_back_out();
    finish();
  }

 private:
  // The extract of the way back, with its pumps if it has been a way there.
  [[nodiscard]] std::optional<Half> find_way_back() const {
    if (source_.reverse_trail) {
      auto half = capturing_half(command_, *source_.reverse_trail, applying_.subject);
      if (half && half->database.url == applying_.database.url) return half;
    }
    const auto extract = find_reverse(command_, applying_, source_.extract);
    if (!extract) return std::nullopt;
    return Half{command_, {*extract}, applying_.subject};
  }

  Half make_way_back(const Captured& captured, const TablePairs& tables) {
    if (!source_.reverse || !find_way_back()) {
      const WayBack way = plan_way_back(command_, applying_, captured, tables);
      live_->add_way_back(way);
      source_ = live_->describe();
      if (!find_way_back())
        add_reverse_extract(command_, applying_, way, source_.extract, source_.style, host_);
    }
    return find_way_back().value();
  }

  // Ends with the flow's extract retired, which is the point of no return.
  void drain() {
    const Captured captured = live_->list_tables();
    const TablePairs tables = match_tables(applying_, captured.tables);
    if (tables.empty()) throw applying_.refusal("it copies no table", "Check its MAP statements.");
    refuse_other_readers(command_, applying_);
    require_complete_target(command_, applying_, source_, tables);
    const Half reverse = make_way_back(captured, tables);
    check_way_back(command_, *live_, tables, applying_, reverse);
    Capture way_back{command_, reverse.end()};
    way_back.register_on_source();
    live_->get_ready(tables);
    start(command_, applying_);
    const std::string wait = "WAIT REPLICAT " + applying_.end().text();
    run_command(command_, wait);

    command_.print(fmt::format("Stopping the writes to {}.", source_.database));
    const Instant stopped = now();
    const std::vector<SequenceValue> sequences = live_->stop_writes(patience_);
    run_command(command_,
                fmt::format("{}, TIMEOUT {}", wait,
                            std::max<Duration>(time_until(stopped + patience_), 1s) / 1s));
    require_complete_target(command_, applying_, source_, tables);
    if (const Engine& engine = engine_for(applying_.database);
        !sequences.empty() && engine.schemes.front() == source_.engine)
      advance_sequences(*engine.open_target(applying_.database), applying_.end_settings().tables,
                        sequences);
    retire(command_, applying_.end());  // or a later write of its own would be sent back
    Group extract = command_.catalog.find(reverse.end()).value();
    way_back.begin_now(extract);
    command_.catalog.save(extract);
    live_->retire_extract();
    if (source_.can_be_fenced) paused_since_ = stopped;
  }

  void back_out() {
    live_->back_out();
    if (is_retired(command_, applying_.end())) start(command_, applying_);
    if (const auto reverse = find_way_back(); reverse && is_retired(command_, reverse->end()))
      Capture{command_, reverse->end()}.unregister();
    command_.print(fmt::format("{} is still the live side.", source_.database));
  }

  void drain_or_back_out() {
    try {
      drain();
    } catch (const std::exception& failure) {
      try {
        back_out();
      } catch (const Error& second) {
        throw Error{{.failed = failure.what(),
                     .cause = fmt::format("backing out has failed too: {}", second.what()),
                     .remedy = "The source may still be fenced, so repeat the command."}};
      }
      throw;
    }
  }

  // Each step can be repeated.
  void finish() {
    const std::optional<Half> reverse = find_way_back();
    if (!reverse || !source_.reverse)
      throw applying_.refusal("it is retired, and the way back has been deleted", "Delete it too.");
    recall(command_, reverse->end());
    const auto fence = Capture{command_, reverse->end()}.fence();
    if (fence) fence->open();
    command_.print(fmt::format("{} is the live side: the application can write there now.",
                               applying_.database.text()));
    if (paused_since_)
      command_.print(fmt::format("Writes were paused for {} ms.", (now() - *paused_since_) / 1ms));
    if (!source_.can_be_fenced)
      command_.print(
          fmt::format("WARNING: {} cannot be fenced. What is written to it now goes nowhere.",
                      source_.database));

    for (const GroupName& each : applying_.groups) retire(command_, each);
    start(command_, *reverse);
    live_->finish();
    if (fence) fence->remove();
    command_.print(
        fmt::format("SWITCHOVER REPLICAT {} fails back{}.", source_.reverse->text(),
                    host_ ? fmt::format(", in the home at {}:{}", host_->host, host_->port) : ""));
  }

  const Command& command_;
  Half applying_;
  Duration patience_;
  std::unique_ptr<LiveSide> live_;
  std::optional<params::RemoteHost> host_;  // if it is in another home
  LiveFacts source_;
  std::optional<Instant> paused_since_;
};

}  // namespace

void switch_over(Command& command) {
  params::Cursor& in = command.in;
  in.accept("REPLICAT");
  const GroupName name = params::read_group_name(in);
  Duration patience = kLongestPause;
  in.options({{"TIMEOUT", [&] { patience = in.duration(1s); }}});
  in.expect_end();
  std::ignore = command.running_manager();
  const GroupView replicat = command.find_groups({.extracts = false, .name = name.text()}).front();

  const auto lock = lock_switchover();
  // DBLOGIN's database must never stand in for one that cannot be reached.
  protocol::SessionLogin nobody;
  const Command own{in,
                    nobody,
                    command.catalog,
                    command.supervisor,
                    command.daemon,
                    command.client,
                    command.wants_json};
  Switchover{own, trace_replicat(own, replicat, patience), patience}.run();
}

}  // namespace trailspan::manager
