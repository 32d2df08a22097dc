// Reads the binlog over the network, as a replica does, and keeps count of where it is.
//
// The library can only wait for an event, so a thread of our own does that.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "engines/mysql/events.h"
#include "engines/mysql/position.h"

namespace trailspan::mysql {

inline constexpr std::uint64_t kFirstOffset = 4;

// In full, although an event tells only the low 32 bits of it, or nothing.
std::uint64_t offset_after(std::uint64_t offset, const Event& event);

class Binlog {
 public:
  enum class Extent : std::uint8_t { as_it_is, endless };

  Binlog(const DatabaseAddress& address, Place from, Extent extent);
  ~Binlog();
  Binlog(const Binlog&) = delete;
  Binlog& operator=(const Binlog&) = delete;

  // Nothing if none is here yet. It has been checked, and lasts until the next call.
  std::optional<Event> next();
  // Nothing at the end.
  std::optional<Event> await_next();
  [[nodiscard]] int descriptor() const { return wakeup_.descriptor(); }

  // Just behind the last event.
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] FileStamp stamp() const { return stamp_; }
  [[nodiscard]] bool has_stamp() const { return stamp_ != FileStamp{}; }

 private:
  void receive();
  bool refill();
  // False for one that is not in the log, or lies before our start.
  bool follow(const Event& event);
  void verify(std::string_view bytes, Event& event) const;

  Connection connection_;
  Extent extent_;
  Place from_;
  Place place_;
  FileStamp stamp_;
  std::optional<Place> next_file_;
  bool has_checksums_ = false;
  bool is_over_ = false;
  std::string taken_;
  ByteReader unread_{{}, kEventSubject};

  Wakeup wakeup_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::string received_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  std::thread thread_;
};

FileStamp read_stamp(const DatabaseAddress& address, const std::string& file);

}  // namespace trailspan::mysql
