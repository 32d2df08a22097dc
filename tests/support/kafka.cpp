#include "tests/support/kafka.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>
// It needs the one above.
#include <librdkafka/rdkafka_mock.h>

#include <sstream>

#include "common/base/bytes.h"
#include "tests/support/system.h"

namespace trailspan::test {

Kafka::Kafka() : prefix_{fmt::format("t{:x}", random_number())} {
  if (const char* const real = secure_getenv("TRAILSPAN_TEST_KAFKA")) {
    brokers_ = real;
    return;
  }
  rd_kafka_conf_t* const conf = rd_kafka_conf_new();
  rd_kafka_conf_set_log_cb(conf, nullptr);
  client_ = {rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0), rd_kafka_destroy};
  mock_ = {rd_kafka_mock_cluster_new(client_.get(), 3), rd_kafka_mock_cluster_destroy};
  brokers_ = rd_kafka_mock_cluster_bootstraps(mock_.get());
}

std::string Kafka::url(const std::string& settings) const {
  return fmt::format("kafka://{}?topic.prefix={}{}{}", brokers_, prefix_,
                     settings.empty() ? "" : "&", settings);
}

std::vector<KafkaMessage> Kafka::read(const std::string& table) const {
  // JSON has neither of these separators.
  std::istringstream lines{
      output_of({"kcat", "-C", "-b", brokers_, "-t", topic(table), "-o", "beginning", "-eqZ", "-X",
                 "fetch.wait.max.ms=10", "-f", "%p\t%k\t%s\t%h\n"})};
  std::vector<KafkaMessage> messages;
  for (KafkaMessage each; lines >> each.partition; messages.push_back(each)) {
    std::getline(std::getline(std::getline(lines.ignore(), each.key, '\t'), each.value, '\t'),
                 each.headers);
  }
  return messages;
}

std::uint64_t Kafka::count(const std::string& table) const {
  // The last message of each partition has its highest offset.
  std::istringstream offsets{output_of(
      {"kcat", "-C", "-b", brokers_, "-t", topic(table), "-o", "-1", "-eq", "-f", "%o "})};
  std::uint64_t sum = 0;
  for (std::uint64_t last = 0; offsets >> last;) sum += last + 1;
  return sum;
}

void Kafka::set_up(int broker, bool is_up) {
  (is_up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(mock_.get(), broker);
}

void Kafka::move_leader(const std::string& table, int partition, int broker) {
  rd_kafka_mock_partition_set_leader(mock_.get(), topic(table).c_str(), partition, broker);
}

void Kafka::hide(const std::string& table, bool is_hidden) {
  rd_kafka_mock_topic_set_error(
      mock_.get(), topic(table).c_str(),
      is_hidden ? RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART : RD_KAFKA_RESP_ERR_NO_ERROR);
}

void Kafka::refuse_next(int error) {
  const auto code = static_cast<rd_kafka_resp_err_t>(error);
  rd_kafka_mock_push_request_errors_array(mock_.get(), 0, 1, &code);
}

}  // namespace trailspan::test
