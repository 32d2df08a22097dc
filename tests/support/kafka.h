// librdkafka's mock cluster of three brokers on loopback, read with kcat. TRAILSPAN_TEST_KAFKA
// names a real broker in its place, which must create topics by itself.
#pragma once

#include <memory>
#include <string>
#include <vector>

struct rd_kafka_s;
struct rd_kafka_mock_cluster_s;

namespace trailspan::test {

struct KafkaMessage {
  int partition = 0;
  std::string key{};  // each is NULL for none
  std::string value{};
  std::string headers{};
};

class Kafka {
 public:
  Kafka();

  [[nodiscard]] const std::string& brokers() const { return brokers_; }
  // With a prefix that no other test has.
  [[nodiscard]] std::string url(const std::string& settings = "") const;
  [[nodiscard]] std::string topic(const std::string& table) const { return prefix_ + "." + table; }
  // Each partition's in order.
  [[nodiscard]] std::vector<KafkaMessage> read(const std::string& table) const;
  // All that it has ever been sent.
  [[nodiscard]] std::uint64_t count(const std::string& table) const;

  // The rest works only on the mock.
  [[nodiscard]] bool is_mock() const { return mock_ != nullptr; }
  void set_up(int broker, bool is_up);
  void move_leader(const std::string& table, int partition, int broker);
  void hide(const std::string& table, bool is_hidden);
  // The next request to produce gets this error of Kafka's protocol.
  void refuse_next(int error);

 private:
  std::shared_ptr<rd_kafka_s> client_;
  std::shared_ptr<rd_kafka_mock_cluster_s> mock_;
  std::string brokers_;
  std::string prefix_;
};

}  // namespace trailspan::test
