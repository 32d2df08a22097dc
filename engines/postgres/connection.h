// A session with settings that make values read the same everywhere.
//
// A statement may rightly take hours, so there is no fixed timeout. Instead, after a silence we ask
// the server over a new connection whether it is still working for us. Every wait also gives way
// to a request to stop.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/time.h"
#include "engines/postgres/login.h"
#include "engines/postgres/result.h"

namespace trailspan::postgres {

enum class Format : std::uint8_t { text = 0, binary = 1 };

class Connection {
 public:
  Connection(DatabaseAddress address, std::string application, Protocol protocol = Protocol::sql);

  // Each throws DatabaseError if the server refuses. Without parameters `sql` may be a script.
  Result execute(const std::string& sql, const std::vector<std::string>& parameters = {});
  // The same, planned only once.
  Result execute_often(const std::string& sql, const std::vector<std::string>& parameters);
  // Several with the same parameters, in one round trip.
  std::vector<Result> execute_each_often(std::initializer_list<std::string_view> statements,
                                         const std::vector<std::string>& parameters);
  void prepare(const std::string& name, const std::string& sql);

  // A pipeline: queued statements run in order until one fails, for one round trip in all.
  void queue(const std::string& sql);
  void queue_prepared(const std::string& name, std::span<const std::string> parameters,
                      Format format);
  std::vector<Result> run_queue();

  // Runs COPY FROM STDIN with the pieces that `next` gives, up to an empty one. The result may be a
  // failure. If `next` throws, the statement fails.
  Result copy_in(const std::string& sql, const std::function<std::string_view()>& next);

  // Starts COPY TO STDOUT or START_REPLICATION, without waiting for the server.
  void start_copy(const std::string& sql);
  // The next message, valid until the next call; nothing if none is here yet or the copy is over.
  // Never waits.
  std::optional<std::string_view> read_copy();
  [[nodiscard]] bool copying() const { return copy_ != Copy::none; }
  // Best effort, and ignored until the server has entered the copy.
  void write_copy(std::string_view message);
  // Throws if the server has been silent for long and is not working for us.
  void check_silence();

  [[nodiscard]] int descriptor() const;
  [[nodiscard]] int server_version() const;
  [[nodiscard]] const DatabaseAddress& address() const { return address_; }
  // "database shop at 127.0.0.1:5432"
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  enum class Copy : std::uint8_t { none, starting, running };
  struct Free {
    void operator()(char* buffer) const noexcept;
  };

  void check(int sent) const;
  void consume();
  bool is_trickling();
  void flush();
  void wait(bool writing);
  Result next_result();
  Result last_result();
  [[nodiscard]] Result checked(Result result) const;

  DatabaseAddress address_;
  std::string application_;
  RawConnection raw_;
  std::string name_;
  std::string backend_;  // its process id
  Instant last_heard_ = now();
  std::set<std::string> prepared_;  // by execute_often()
  std::size_t queued_ = 0;
  Copy copy_ = Copy::none;
  int taken_ = 0;  // bytes of the copy since the last read from the socket
  std::unique_ptr<char, Free> message_;
};

// The rows of one COPY TO STDOUT (FORMAT binary).
class BinaryCopy {
 public:
  // A row's fields, each a length and a value; otherwise as Connection::read_copy().
  std::optional<std::string_view> next(Connection& connection);

 private:
  bool in_header_ = true;
};

}  // namespace trailspan::postgres
