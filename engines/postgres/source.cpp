#include "engines/postgres/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/descriptor.h"
#include "common/base/log.h"
#include "engines/postgres/coverage.h"
#include "engines/postgres/decoder.h"
#include "engines/postgres/feed.h"
#include "engines/postgres/sequences.h"
#include "engines/postgres/slot.h"
#include "engines/postgres/snapshot.h"

namespace trailspan::postgres {
namespace {

// How long one read() may go on before the trail gets its turn to sync.
constexpr Duration kSlice = 50ms;
constexpr int kMessagesPerClockCheck = 64;
// In bytes of log.
constexpr std::uint64_t kFarBehind = 8 * kMegabyte;
constexpr std::uint64_t kLargestCall = 256 * kMegabyte;
// The first call is small, so that the target has work while the next is decoded. That takes about
// a third as long as applying it.
constexpr std::uint64_t kFirstCall = 4 * kMegabyte;
constexpr std::uint64_t kGrowth = 3;
// In bytes. For such messages a system call each costs less than holding them all.
constexpr std::uint64_t kWideMessage = 8000;

// Each query first reads its way from the restart point again, for a third of what decoding costs.
// The server makes one only every 15 seconds, and none past an open transaction.
bool bulk_pays(const Slot::State& slot, Lsn position) {
  return bytes_between(position, slot.log_end) > kFarBehind &&
         bytes_between(slot.restart, position) < 3 * kLargestCall;
}

Position checked_start(Connection& control, const SourceOptions& options) {
  require_logical_decoding(control);
  Position start = Position::decode(options.start);
  check_history(control, start, current_position(control));
  Slot{control, options.capture}.inspect(start.lsn);
  check_coverage(control, options.tables);
  check_rules(control, options.tables);
  // What comes from here on is of the server's present timeline.
  start.timeline = current_position(control).timeline;
  return start;
}

class PostgresSource final : public Source {
 public:
  explicit PostgresSource(const SourceOptions& options)
      : rules_{options.tables},
        control_{options.address, options.capture.text},
        start_{checked_start(control_, options)},
        slot_{control_, options.capture},
        tables_{rules_, types_, load_definitions(control_, start_.lsn)},
        decoder_{control_, tables_, ddl_, start_, site_of(control_)} {
    coverage_check_.due();
    open_feed();
  }

  Flow read(RecordSink& sink) override {
    if (coverage_check_.due()) check_coverage(control_, rules_);
    if (pruning_.due()) control_.execute("SELECT trailspan.prune_definitions()");
    if (!decoder_.holds_sequences() && sequence_check_.due()) {
      const Marker marker{random_number()};
      decoder_.hold(sequences_.take_news(), marker);
      if (decoder_.holds_sequences()) mark(marker);
    }
    if (stream_ && has_fallen_behind()) stream_.reset();
    if (!stream_ && !bulk_) open_feed();
    return stream_ ? read_stream(*stream_, sink) : read_bulk(sink);
  }

  [[nodiscard]] int descriptor() const override {
    if (stream_) return stream_->descriptor();
    return bulk_ ? bulk_->descriptor() : -1;
  }

  void acknowledge(const trail::DurablePosition& position) override {
    if (!decoder_.has_proved_history()) return;  // only answers were written
    acknowledged_ = Position::decode(position.source()).lsn;
    if (stream_) stream_->confirm(acknowledged_);
  }

  void mark(Marker marker) override { emit_marker(control_, marker); }

  std::unique_ptr<Snapshot> snapshot(Duration patience) override {
    check_coverage(control_, rules_);
    return make_anchored_snapshot(control_.address(), rules_, patience);
  }

 private:
  enum class Outcome : std::uint8_t { drained, out_of_time, wrong_encoding };

  Outcome decode_from(Feed& feed, Instant deadline, RecordSink& sink) {
    for (int count = 1;; ++count) {
      const auto message = feed.next();
      if (!message) return Outcome::drained;
      if (!decoder_.decode(*message, sink)) return Outcome::wrong_encoding;
      if (count % kMessagesPerClockCheck == 0 && now() > deadline) return Outcome::out_of_time;
    }
  }

  Flow read_stream(StreamFeed& stream, RecordSink& sink) {
    stream.pace(age_of_stream());
    const Outcome outcome = decode_from(stream, now() + kSlice, sink);
    if (outcome == Outcome::wrong_encoding) stream_.reset();
    if (outcome != Outcome::drained) return Flow::more;
    // Even if nothing new ever comes, a server that shuts down waits to hear that we have it all.
    if (acknowledged_ == Lsn{} && stream.reached() >= start_.lsn && decoder_.has_proved_history()) {
      stream.confirm(acknowledged_ = start_.lsn);
    }
    // Lets the slot advance over log that held nothing for us. Each step costs a sync of the trail.
    if (decoder_.can_reach(stream.reached()) &&
        (stream.take_server_is_waiting() || idle_progress_.due())) {
      decoder_.reach(stream.reached(), sink);
    }
    return Flow::idle;
  }

  Flow read_bulk(RecordSink& sink) {
    const Instant deadline = now() + kSlice;
    Outcome outcome = Outcome::drained;
    try {
      do {
        outcome = decode_from(*bulk_, deadline, sink);
      } while (outcome == Outcome::drained && !bulk_->finished() &&
               wait_readable(bulk_->descriptor(), time_until(deadline)));
    } catch (const DatabaseError& error) {
      if (error.state().empty()) throw;
      // Streaming spends nothing on the server, and fails by itself if the fault is real.
      stream_until_ = slot_.inspect(decoder_.position().lsn).log_end;
      log::info(log::Event::capture,
                fmt::format("Streaming up to {}, because a bulk read failed: {}",
                            to_text(stream_until_), error.explanation().cause));
      close_bulk();
      return Flow::more;
    }
    if (outcome == Outcome::wrong_encoding) {
      close_bulk();
    } else if (bulk_->finished()) {
      finish_call(sink);
    }
    return Flow::more;
  }

  void finish_call(RecordSink& sink) {
    decoder_.reach(bulk_->end(), sink);
    if (bulk_->mean_size() > kWideMessage) stream_until_ = log_end_;
    // Next to nothing has come if a large transaction lies ahead. Small calls would only reread it.
    const bool is_barren = bulk_->bytes() < call_size_ / 1000;
    call_size_ = is_barren ? kLargestCall : std::min(call_size_ * kGrowth, kLargestCall);
    has_caught_up_ = bulk_->end() == log_end_;
    bulk_.reset();
  }

  void close_bulk() {
    bulk_.reset();
    bulk_connection_.reset();
  }

  // How long the last message had been waiting on the server.
  [[nodiscard]] Duration age_of_stream() const {
    return stream_->sent_at() - decoder_.commit_time();
  }

  bool has_fallen_behind() {
    const Lsn position = decoder_.position().lsn;
    // The first test spares a busy, caught-up extract the query.
    if (decoder_.in_transaction() || position < stream_until_ || position != acknowledged_ ||
        age_of_stream() <= 1s || !lag_check_.due())
      return false;
    // Going there and back costs that rereading twice.
    const Slot::State slot = slot_.inspect(position);
    const Lsn reached = std::max(position, stream_->reached());
    return bulk_pays(slot, position) &&
           bytes_between(reached, slot.log_end) > kFarBehind + bytes_between(slot.restart, reached);
  }

  void open_feed() {
    slot_.await_release();
    const Lsn position = decoder_.position().lsn;
    Slot::State slot = slot_.inspect(position);
    if (acknowledged_ > slot.confirmed) {
      slot_.advance(acknowledged_);
      slot = slot_.inspect(position);
    }
    log_end_ = slot.log_end;
    if (std::exchange(has_caught_up_, false) || position < stream_until_ ||
        !bulk_pays(slot, position)) {
      call_size_ = kFirstCall;
      // A second advance finds the last restart point, at a fifth of what the stream would spend.
      if (bulk_connection_ && bytes_between(slot.restart, position) > kFarBehind)
        slot_.advance(slot.confirmed);
      close_bulk();
      stream_.emplace(control_.address(), slot_.name(), tables_.encoding());
      stream_->confirm(acknowledged_);
    } else {
      // A small rest would not be worth reading all this again.
      const bool takes_rest =
          bytes_between(position, slot.log_end) < std::min(2 * call_size_, kLargestCall);
      if (!bulk_connection_)
        limit_bulk_reads(bulk_connection_.emplace(control_.address(), slot_.name()));
      bulk_.emplace(*bulk_connection_, slot_.name(), tables_.encoding(),
                    takes_rest ? slot.log_end : position + call_size_);
    }
    decoder_.restart(slot.confirmed);
  }

  mapping::Rules rules_;
  Connection control_;
  Position start_;
  Slot slot_;
  Types types_{control_};
  CapturedTables tables_;
  DdlLog ddl_{control_, types_, rules_};
  SequenceWatch sequences_{control_, rules_};
  Decoder decoder_;

  // At most one of the two feeds is open.
  std::optional<StreamFeed> stream_;
  std::optional<Connection> bulk_connection_;
  std::optional<BulkFeed> bulk_;
  std::uint64_t call_size_ = kFirstCall;
  Lsn log_end_{};  // when the feed was opened
  bool has_caught_up_ = false;
  Lsn stream_until_{};
  Lsn acknowledged_{};  // zero until the log's history is proved

  Interval coverage_check_{10s};
  Interval sequence_check_{5s};
  Interval pruning_{1h};
  Interval lag_check_{500ms};
  Interval idle_progress_{2s};
};

}  // namespace

std::unique_ptr<Source> make_source(const SourceOptions& options) {
  return std::make_unique<PostgresSource>(options);
}

}  // namespace trailspan::postgres
