#include "common/process/monitor.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/log.h"
#include "common/home/home.h"
#include "common/protocol/messages.h"

namespace trailspan::process {
namespace {

using protocol::Kind;

constexpr Duration kAnswerTimeout = 2s;
constexpr Duration kPublishInterval = 1s;
constexpr Duration kIdleCheckpointInterval = 5s;
constexpr std::size_t kMarkersKept = 1024;
constexpr const char* kApplied = "applied";

std::string encode(Marker marker) {
  std::string payload;
  ByteWriter{payload}.fixed(marker);
  return payload;
}

// The payload of the closing `done`, or nothing if the process is gone or does not answer.
std::optional<std::string> ask(const GroupName& group, Kind kind, std::string_view payload,
                               const std::function<void(const std::string&)>& out = {}) {
  try {
    auto socket = net::connect_local(home::control_socket(group.text()));
    if (!socket) return std::nullopt;
    net::Channel channel = net::Channel::local(std::move(*socket), group.text(), kAnswerTimeout);
    protocol::send(channel, kind, protocol::versioned().append(payload));
    net::Message message = channel.receive();
    for (; protocol::kind_of(message) == Kind::statistics_line; message = channel.receive()) {
      out(message.payload);
    }
    protocol::expect(Kind::done, message);
    return message.payload;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Monitor::Monitor(const Group& group)
    : name_{group.name},
      status_{.process_id = getpid(),
              .started = wall_clock(),
              .checkpoint = group.status.checkpoint,
              .startup = group.status.checkpoint},
      listener_{home::control_socket(name_.text())} {
  set_phase(Phase::starting);
  thread_ = std::thread{&Monitor::run, this};
}

Monitor::~Monitor() {
  closing_.raise();
  thread_.join();
}

void Monitor::set_phase(Phase phase, std::string note) {
  {
    const std::scoped_lock lock{mutex_};
    changed_ = changed_ || phase != status_.phase || note != status_.note;
    status_.phase = phase;
    status_.note = std::move(note);
  }
  publish();
}

void Monitor::report(const Progress& progress) {
  const std::scoped_lock lock{mutex_};
  Checkpoint& checkpoint = status_.checkpoint;
  checkpoint.updated = wall_clock();
  checkpoint.read = progress.read;
  checkpoint.reached = progress.reached;
  checkpoint.written = progress.written;
  if (progress.heartbeat) {
    checkpoint.heartbeat = *progress.heartbeat;
    checkpoint.heartbeat.lag = checkpoint.updated - progress.heartbeat->sent;
  }
  if (!progress.csn.empty()) {
    checkpoint.csn = progress.csn;
    checkpoint.commit_time = progress.commit_time;
    checkpoint.lag = checkpoint.updated - progress.commit_time;
  }
  if (!std::exchange(has_reported_, true)) status_.startup = checkpoint;
  changed_ = true;
}

void Monitor::report_idle() {
  const std::scoped_lock lock{mutex_};
  Checkpoint& checkpoint = status_.checkpoint;
  if (wall_clock() - checkpoint.updated < kIdleCheckpointInterval && checkpoint.lag < 1s) return;
  checkpoint.updated = wall_clock();
  checkpoint.lag = {};
  changed_ = true;
}

void Monitor::report_applied(Marker marker, const std::string& but) {
  const std::scoped_lock lock{mutex_};
  left_out_ = but;
  markers_.push_back(marker);
  if (markers_.size() > kMarkersKept) markers_.pop_front();
}

Status Monitor::status() const {
  const std::scoped_lock lock{mutex_};
  return status_;
}

void Monitor::start_reporting(const params::Reporting& rules) {
  const std::scoped_lock lock{reporter_mutex_};
  reporter_.emplace(statistics_, rules);
}

void Monitor::report_statistics() {
  const std::scoped_lock lock{reporter_mutex_};
  if (reporter_) reporter_->write_statistics();
}

Orders Monitor::take_orders() {
  const std::scoped_lock lock{mutex_};
  if (orders_.rolls_over || !orders_.markers.empty()) ordered_.clear();
  return std::exchange(orders_, {});
}

// With no marker, it is to roll over.
void Monitor::order(std::optional<Marker> marker) {
  const std::scoped_lock lock{mutex_};
  if (marker && orders_.markers.size() < kMarkersKept) orders_.markers.push_back(*marker);
  orders_.rolls_over = orders_.rolls_over || !marker;
  ordered_.raise();
}

void Monitor::run() {
  Interval publishing{kPublishInterval};
  while (!wait_readable(closing_.descriptor(), 0s)) {
    wait_readable(std::array{listener_.descriptor(), closing_.descriptor()}, kPublishInterval);
    try {
      if (auto connection = listener_.accept()) answer(std::move(*connection));
    } catch (const std::exception&) {
      continue;  // the manager gave up on its question, and will ask again if it cares
    }
    if (!publishing.due()) continue;
    publish();
    try {
      const std::scoped_lock lock{reporter_mutex_};
      if (reporter_) reporter_->tend();
    } catch (const std::exception& failure) {
      log::warning(log::Event::failure, failure.what());
    }
  }
}

void Monitor::answer(Descriptor connection) {
  net::Channel channel = net::Channel::local(std::move(connection), "the manager", kAnswerTimeout);
  const net::Message message = channel.receive();
  ByteReader in = protocol::payload_of(message);
  protocol::check_version(in);
  std::string result;
  if (protocol::kind_of(message) == Kind::find_marker) {
    const auto marker = in.fixed<Marker>();
    const std::scoped_lock lock{mutex_};
    if (std::ranges::count(markers_, marker) > 0) result = left_out_.empty() ? kApplied : left_out_;
  } else if (protocol::kind_of(message) == Kind::get_statistics) {
    statistics_.tally(in.flag() ? std::optional{Period::latest} : std::nullopt)
        .encode([&](const std::string& piece) {
          protocol::send(channel, Kind::statistics_line, piece);
        });
  } else if (protocol::kind_of(message) == Kind::mark) {
    order(in.fixed<Marker>());
  } else if (protocol::kind_of(message) == Kind::roll_over) {
    order(std::nullopt);
  } else if (protocol::kind_of(message) == Kind::write_report) {
    report_statistics();
  } else {
    protocol::expect(Kind::publish_status, message);
    publish();
  }
  protocol::send(channel, Kind::done, result);
}

void Monitor::publish() {
  const std::scoped_lock catalog_lock{catalog_mutex_};
  std::unique_lock lock{mutex_};
  if (!std::exchange(changed_, false)) return;
  const Status status = status_;
  lock.unlock();
  try {
    catalog_.save_status(name_, status);
  } catch (const Error& error) {
    // Replication does not depend on the copy, so it goes on.
    log::warning(log::Event::failure, error.what());
  }
}

bool ask_to_publish(const GroupName& group) {
  return ask(group, Kind::publish_status, {}).has_value();
}

bool ask_whether_applied(const GroupName& group, Marker marker) {
  const std::string answer = ask(group, Kind::find_marker, encode(marker)).value_or("");
  if (!answer.empty() && answer != kApplied) throw Error{{.failed = answer}};
  return answer == kApplied;
}

std::optional<Tally> ask_for_statistics(const GroupName& group, bool resets) {
  std::string payload;
  ByteWriter{payload}.flag(resets);
  Tally tally;
  if (!ask(group, Kind::get_statistics, payload,
           [&](const std::string& piece) { tally.decode(piece); }))
    return std::nullopt;
  return tally;
}

bool ask_to_mark(const GroupName& group, Marker marker) {
  return ask(group, Kind::mark, encode(marker)).has_value();
}

bool ask_to_roll_over(const GroupName& group) {
  return ask(group, Kind::roll_over, {}).has_value();
}

bool ask_to_report(const GroupName& group) {
  return ask(group, Kind::write_report, {}).has_value();
}

}  // namespace trailspan::process
