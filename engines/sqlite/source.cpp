#include "engines/sqlite/source.h"

#include <fmt/core.h>
#include <sys/timerfd.h>

#include "common/base/log.h"
#include "engines/sqlite/coverage.h"
#include "engines/sqlite/database_diff.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/follower.h"
#include "engines/sqlite/own_changes.h"
#include "engines/sqlite/position.h"
#include "engines/sqlite/snapshot.h"

namespace trailspan::sqlite {
namespace {

// SQLite tells nobody of a commit, so we have to look.
constexpr Duration kBusyPause = 2ms;
constexpr Duration kIdlePause = 20ms;
constexpr Duration kTimeToIdle = 1s;

Path checked_path(const SourceOptions& options) {
  Path path = locate(options.address);
  SqliteFile database = open_database(path, SqliteFile::Access::read);
  for (const mapping::Rule& rule : options.tables.included) {
    try {
      for (const std::string& warning : find_coverage(database, rule.source).warnings) {
        log::warning(log::Event::capture, warning);
      }
    } catch (Error& error) {
      error.add_context(rule.place);
      throw;
    }
  }
  return path;
}

DatabaseDiff read_shadow(const SourceOptions& options, const Shadow& shadow) {
  try {
    return {options.tables, shadow};
  } catch (Error& error) {
    error.add_context(fmt::format("reading the shadow of {} (for a new one, add the extract anew)",
                                  options.address.text()));
    throw;
  }
}

class Nowhere final : public RecordSink {
 public:
  void write(const Record& /*record*/) override {}
};

class SqliteSource final : public Source {
 public:
  SqliteSource(const SourceOptions& options, FileSystem& files)
      : options_{options},
        path_{checked_path(options)},
        position_{Position::decode(options.start)},
        shadow_{files, options.capture.state_prefix(), position_.batch},
        diff_{read_shadow(options, shadow_)},
        follower_{path_, shadow_, position_.log} {
    if (options.tables.replicated.takes_all()) {
      // Or an earlier setting would keep the log.
      unregister_log_reader(path_, options.capture.text);
      return;
    }
    register_log_reader(path_, options.capture.text);
    log_read_ = log_.emplace().last(shadow_).number;
  }

  // The shadow can be recovered only to the end of a batch, so only its last commit has a position.
  Flow read(RecordSink& sink) override {
    const auto [steps, is_net] = follower_.poll();
    for (const Shadow::Step& step : steps) {
      take(step, is_net, sink);
      sink.write(Commit{});
    }
    // Requests came before the poll, so whatever had been committed by then is ahead of these.
    if (!markers_.empty()) begin(false, {}, sink);
    for (const Marker marker : markers_) sink.write(marker);
    if (!steps.empty()) {
      position_.batch = shadow_.prepare();
      last_change_ = now();
    }
    if (!steps.empty() || !markers_.empty()) {
      position_.log = follower_.position();
      sink.write(Commit{position_.encode()});
      markers_.clear();
      return Flow::more;
    }
    const bool is_quiet = now() - last_change_ > kTimeToIdle;
    if (is_quiet) shadow_.shrink();
    follower_.make_way();
    wake_after(is_quiet ? kIdlePause : kBusyPause);
    return Flow::idle;
  }

  [[nodiscard]] int descriptor() const override { return timer_.get(); }

  void acknowledge(const trail::DurablePosition& /*position*/) override {
    shadow_.install();
    if (log_read_ != log_reported_ && reporting_.due())
      report_log_read(path_, options_.capture.text, log_reported_ = log_read_);
    follower_.make_way();
  }

  void mark(Marker marker) override { markers_.push_back(marker); }

  std::unique_ptr<Snapshot> snapshot(Duration /*patience*/) override {
    return copy_shadow(shadow_, options_.capture.state_prefix().string() + ".snapshot",
                       options_.tables, last_csn());
  }

 private:
  [[nodiscard]] std::string last_csn() const {
    return fmt::format("{:016}", position_.transactions);
  }

  void begin(bool is_net, std::string_view origin, RecordSink& sink) {
    ++position_.transactions;
    const std::string csn = last_csn();
    sink.write(Begin{.csn = csn,
                     .commit_time = wall_clock(),
                     .origin = origin,
                     .is_net = is_net,
                     .site = site_});
    if (!is_net) return;
    log::warning(
        log::Event::capture,
        fmt::format("The log of {} could not be followed. The transaction with CSN {} is the "
                    "net change of all that was committed meanwhile.",
                    path_.string(), csn));
  }

  void take(const Shadow::Step& step, bool is_net, RecordSink& sink) {
    written_.clear();
    for (const auto& [page, slot] : step.pages) written_.push_back(page);
    try {
      diff(Shadow::Preview{shadow_, step}, is_net, sink);
    } catch (Error& error) {
      error.add_context(fmt::format("capturing from {}", path_.string()));
      throw;
    }
    shadow_.accept(step);
  }

  void diff(const Pages& after, bool is_net, RecordSink& sink) {
    const auto [last, tag] = log_ ? log_->last(after) : LogReader::Last{};
    const EntryNumber read = std::exchange(log_read_, last);
    const bool has_replicated = last > read;
    const mapping::Replicated& replicated = options_.tables.replicated;
    begin(is_net, has_replicated && !is_net ? std::string_view{tag} : "", sink);
    if (has_replicated) replicated.note_left_out();
    if (!has_replicated || (!is_net && replicated.takes(tag))) {
      diff_.diff(shadow_, after, written_, is_net, sink);
    } else if (!is_net) {
      Nowhere nowhere;  // the commit is a replicat's, but the page map must follow it
      diff_.diff(shadow_, after, written_, false, nowhere);
    } else {
      OwnChanges own{shadow_, after, *log_, read, options_.tables, sink};
      diff_.diff(shadow_, after, written_, true, own);
      own.finish([&](const std::string& name) -> const Table& { return diff_.definition(name); });
    }
  }

  void wake_after(Duration pause) {
    const itimerspec once{.it_interval = {}, .it_value = {0, pause / 1ns}};
    ENSURE(timerfd_settime(timer_.get(), 0, &once, nullptr) == 0);
  }

  SourceOptions options_;
  Path path_;
  Position position_;
  Shadow shadow_;
  std::string site_ = site_of(path_);
  DatabaseDiff diff_;
  Follower follower_;
  std::optional<LogReader> log_;  // if replicats' writes are left out
  EntryNumber log_read_ = 0;
  EntryNumber log_reported_ = 0;
  Interval reporting_{5s};
  std::vector<Marker> markers_;
  std::vector<PageNumber> written_;
  Instant last_change_ = now();
  Descriptor timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "cannot create a timer"};
};

}  // namespace

std::unique_ptr<Source> make_source(const SourceOptions& options, FileSystem& files) {
  return std::make_unique<SqliteSource>(options, files);
}

}  // namespace trailspan::sqlite
