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
      status_{
          .process_id = getpid(), .started = wall_clock(), .checkpoint = group.status.checkpoint},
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
  checkpoint.written = progress.written;
  if (!progress.csn.empty()) {
    checkpoint.csn = progress.csn;
    checkpoint.commit_time = progress.commit_time;
    checkpoint.lag = checkpoint.updated - progress.commit_time;
  }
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

void Monitor::run() {
  Interval publishing{kPublishInterval};
  while (!wait_readable(closing_.descriptor(), 0s)) {
    wait_readable(std::array{listener_.descriptor(), closing_.descriptor()}, kPublishInterval);
    try {
      if (auto connection = listener_.accept()) answer(std::move(*connection));
    } catch (const std::exception&) {
      continue;  // the manager gave up on its question, and will ask again if it cares
    }
    if (publishing.due()) publish();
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
    statistics_.print(
        [&](const std::string& line) { protocol::send(channel, Kind::statistics_line, line); });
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
  std::string payload;
  ByteWriter{payload}.fixed(marker);
  const std::string answer = ask(group, Kind::find_marker, payload).value_or("");
  if (!answer.empty() && answer != kApplied) throw Error{{.failed = answer}};
  return answer == kApplied;
}

bool ask_for_statistics(const GroupName& group,
                        const std::function<void(const std::string&)>& out) {
  return ask(group, Kind::get_statistics, {}, out).has_value();
}

}  // namespace trailspan::process
