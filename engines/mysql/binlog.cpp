#include "engines/mysql/binlog.h"

#include <fmt/format.h>
#include <zlib.h>

#include "common/base/stop.h"

namespace trailspan::mysql {
namespace {

constexpr std::size_t kMostBytesAhead = 2 * kMegabyte;
constexpr std::size_t kChecksumSize = 4;
constexpr std::uint16_t kMadeUp = 0x20;  // by the server, for us

// The two servers have different names for each.
constexpr const char* kReplicaSettings = R"(
  SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
      @master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000,
      @mariadb_slave_capability = 4)";

}  // namespace

std::uint64_t offset_after(std::uint64_t offset, const Event& event) {
  if (event.end != 0) return offset + (event.end - static_cast<std::uint32_t>(offset));
  const bool is_in_file = event.type != EventType::format &&
                          event.type != EventType::start_encryption && (event.flags & kMadeUp) == 0;
  return is_in_file ? offset + event.size : offset;
}

Binlog::Binlog(const DatabaseAddress& address, Place from, Extent extent)
    : connection_{address, Connection::Use::binlog},
      extent_{extent},
      from_{std::move(from)},
      place_{from_} {
  // A request has room for only 32 bits.
  if (place_.offset > UINT32_MAX) place_.offset = kFirstOffset;
  connection_.execute(kReplicaSettings);
  // Two readers with one number would keep evicting each other.
  connection_.request_binlog(place_.file, static_cast<std::uint32_t>(place_.offset),
                             static_cast<std::uint32_t>(random_number()) | 1U << 31U,
                             extent == Extent::endless);
  thread_ = std::thread{[this] { receive(); }};
}

Binlog::~Binlog() {
  {
    const std::scoped_lock lock{mutex_};
    has_ended_ = true;
  }
  has_room_.notify_all();
  connection_.hang_up();
  thread_.join();
}

void Binlog::receive() {
  std::exception_ptr failure;
  try {
    for (std::string_view event; !(event = connection_.read_event()).empty();) {
      std::unique_lock lock{mutex_};
      has_room_.wait(lock, [&] { return has_ended_ || received_.size() < kMostBytesAhead; });
      if (has_ended_) return;
      if (received_.empty()) wakeup_.raise();
      ByteWriter{received_}.blob(event);
    }
  } catch (const DatabaseError& error) {
    failure = error.number() == code::kBinlogUnreadable
                  ? std::make_exception_ptr(broken_history(connection_, error.explanation().cause))
                  : std::current_exception();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock{mutex_};
  failure_ = failure;
  has_ended_ = true;
  wakeup_.raise();
}

bool Binlog::refill() {
  recycle(taken_);
  const std::scoped_lock lock{mutex_};
  taken_.swap(received_);
  unread_ = {taken_, kEventSubject};
  if (!has_ended_) wakeup_.clear();
  has_room_.notify_all();
  if (!taken_.empty()) return true;
  if (failure_) std::rethrow_exception(failure_);
  // A server that shuts down ends even an endless stream.
  if (has_ended_ && extent_ == Extent::endless) {
    throw DatabaseError{fmt::format("cannot read the binlog of {}", connection_.name()),
                        code::kConnectionLost, "", "the server has ended the stream"};
  }
  is_over_ = has_ended_;
  return false;
}

std::optional<Event> Binlog::next() {
  while (!unread_.empty() || refill()) {
    const std::string_view bytes = unread_.blob();
    Event event = Event::parse(bytes);
    // It says whether it, and the rest of its file, has checksums.
    if (event.type == EventType::format)
      has_checksums_ = bytes[bytes.size() - kChecksumSize - 1] != 0;
    if (has_checksums_) verify(bytes, event);
    if (follow(event)) return event;
  }
  return std::nullopt;
}

void Binlog::verify(std::string_view bytes, Event& event) const {
  ByteReader in = event.reader();
  event.body = in.raw(event.body.size() - kChecksumSize);
  // The server changes these on their way to us.
  if (event.type == EventType::format || (event.flags & kMadeUp) != 0) return;
  if (little(in, kChecksumSize) ==
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size() - kChecksumSize))
    return;
  throw Error{{.failed = fmt::format("the binlog of {} is damaged", connection_.name()),
               .cause = fmt::format("the event at offset {} of {} fails its checksum",
                                    place_.offset, place_.file),
               .remedy = fmt::format("If that comes again, {}", kStartAgain)}};
}

bool Binlog::follow(const Event& event) {
  if (event.type == EventType::heartbeat || event.type == EventType::heartbeat_v2) return false;
  if (event.type == EventType::rotate) {
    ByteReader in = event.reader();
    const std::uint64_t offset = little(in, 8);
    // The first one only repeats our request.
    if (has_stamp()) next_file_ = {std::string{in.rest()}, offset};
    return false;
  }
  // We move to a file only once we have its stamp.
  if (event.type == EventType::format) {
    stamp_ = {event.server, event.time};
    if (next_file_) from_ = place_ = *std::exchange(next_file_, std::nullopt);
  }
  place_.offset = offset_after(place_.offset, event);
  return event.type == EventType::format || place_.offset > from_.offset;
}

std::optional<Event> Binlog::await_next() {
  while (true) {
    if (auto event = next(); event || is_over_) return event;
    throw_if_stop_requested();
    wait_readable(descriptor(), 1s);
  }
}

FileStamp read_stamp(const DatabaseAddress& address, const std::string& file) {
  Binlog binlog{address, {file, kFirstOffset}, Binlog::Extent::as_it_is};
  binlog.await_next();
  return binlog.stamp();
}

}  // namespace trailspan::mysql
