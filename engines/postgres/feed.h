// The two ways of getting pgoutput's messages out of a slot.
//
// The replication protocol has the least delay, but the server makes a system call for each message
// and each log record. A query returns the same messages for less work, but only once the server
// has decoded them all, and each query decodes from the slot's restart point again. So we stream,
// unless we are far enough behind for queries to pay.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "common/model/table.h"
#include "engines/postgres/position.h"

namespace trailspan::postgres {

class Feed {
 public:
  virtual ~Feed() = default;
  // Valid until the next call; nothing if none is here yet. Never waits.
  virtual std::optional<std::string_view> next() = 0;
  [[nodiscard]] virtual int descriptor() const = 0;
};

class StreamFeed final : public Feed {
 public:
  // Starts at the slot's confirmed position.
  StreamFeed(const DatabaseAddress& address, const std::string& slot, Encoding encoding);
  ~StreamFeed() override;
  StreamFeed(const StreamFeed&) = delete;
  StreamFeed& operator=(const StreamFeed&) = delete;

  std::optional<std::string_view> next() override;
  [[nodiscard]] int descriptor() const override { return descriptor_; }

  // Call it before each run of next(), with how long the last message had waited on the server.
  void pace(Duration age);

  // When the server sent the last message, by its own clock.
  [[nodiscard]] Timestamp sent_at() const { return sent_at_; }
  // Every commit before it has come out of next().
  [[nodiscard]] Lsn reached() const { return reached_; }
  // A server that is shutting down waits until we have confirmed all that it sent.
  bool take_server_is_waiting() { return std::exchange(server_is_waiting_, false); }
  void confirm(Lsn lsn);

 private:
  void report_regularly();
  void report(bool ask_for_reply);

  // The server hangs up on a silent client, so reports come from a thread that no disk can block.
  std::mutex mutex_;  // guards the connection, confirmed_ and closing_
  Connection connection_;
  int descriptor_;
  Lsn confirmed_{};
  Lsn reached_{};
  Timestamp sent_at_;
  bool server_is_waiting_ = false;
  bool drained_ = false;
  Instant last_pause_ = now();
  std::int64_t bytes_since_pause_ = 0;
  bool closing_ = false;
  std::condition_variable closing_changed_;
  std::thread reporter_;
};

// One call for the commits from the slot's confirmed position up to `end`. It only peeks, so the
// slot stays where it is until the trail is synced.
class BulkFeed final : public Feed {
 public:
  // `connection` must have been through limit_bulk_reads().
  BulkFeed(Connection& connection, const std::string& slot, Encoding encoding, Lsn end);

  std::optional<std::string_view> next() override;
  [[nodiscard]] int descriptor() const override { return connection_.descriptor(); }

  [[nodiscard]] bool finished() const { return !connection_.copying(); }
  [[nodiscard]] Lsn end() const { return end_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t mean_size() const { return messages_ > 0 ? bytes_ / messages_ : 0; }

 private:
  Connection& connection_;
  Lsn end_;
  std::uint64_t messages_ = 0;
  std::uint64_t bytes_ = 0;
  BinaryCopy rows_;
};

// The server keeps a call's whole result before it sends any. This caps what that may cost it.
void limit_bulk_reads(Connection& connection);

}  // namespace trailspan::postgres
