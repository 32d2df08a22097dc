// Sends messages through librdkafka.
//
// Invariant: what a partition has of one producer's messages is always a prefix of them, in order
// and once each. So a message that fails ends the producer, and none after it arrives.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "common/base/error.h"
#include "engines/kafka/url.h"

struct rd_kafka_s;
struct rd_kafka_topic_s;

namespace trailspan::kafka {

struct Message {
  std::optional<std::string_view> key{};
  std::optional<std::string_view> value{};
  std::optional<std::int32_t> partition{};  // else by its key
  const char* header = nullptr;
  std::string_view header_value{};
};

class Producer {
 public:
  struct Topic {
    std::string name;
    std::shared_ptr<rd_kafka_topic_s> handle;
  };

  explicit Producer(const Url& url);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer() = default;

  // Throws unless it is there, or the broker makes it. It lasts as long as the producer.
  const Topic& topic(const std::string& name);
  std::int32_t count_partitions(const Topic& topic);
  bool has_messages(const Topic& topic);

  // False if it is larger than message.max.bytes.
  [[nodiscard]] bool send(const Topic& topic, const Message& message);
  // Returns once the brokers have acknowledged them all.
  void flush();

 private:
  struct Destroy {
    void operator()(rd_kafka_s* raw) const noexcept;
  };
  struct Callbacks;

  // Repeats `attempt`, which waits for a moment at most, for as long as the brokers make progress.
  void await(const std::function<bool()>& attempt);

  std::string name_;
  std::optional<Error> failure_;
  std::string last_trouble_;
  std::unique_ptr<rd_kafka_s, Destroy> raw_;
  std::map<std::string, Topic> topics_;
};

}  // namespace trailspan::kafka
