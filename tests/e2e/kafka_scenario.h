// An empty PostgreSQL database and a Kafka cluster.
#pragma once

#include <boost/json.hpp>

#include "tests/support/kafka.h"
#include "tests/support/scenario.h"

namespace trailspan::test {

struct KafkaScenario : Scenario {
  void replicate(const Database& from, const std::string& settings = "") {
    const Outcome outcome = home.trailspan({"replicate", from.url(), kafka.url(settings)});
    REQUIRE_THAT(outcome.output, Contains("The target is live"));
  }

  // Those of the table, once all has been sent, by their keys and then in order.
  std::vector<KafkaMessage> messages(const std::string& table) {
    pipeline.wait_until_caught_up();
    std::vector<KafkaMessage> all = kafka.read(table);
    std::ranges::stable_sort(all, {}, &KafkaMessage::key);
    return all;
  }

  Kafka kafka;
};

}  // namespace trailspan::test
