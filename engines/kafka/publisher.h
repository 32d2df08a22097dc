// Turns each change into the messages that Debezium would send for it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engines/kafka/envelope.h"
#include "engines/kafka/producer.h"

namespace trailspan::kafka {

class TopicPublisher final : public Publisher {
 public:
  TopicPublisher(Producer& producer, Style style) : producer_{producer}, style_{std::move(style)} {}

  std::optional<Rejection> publish(const Route& route, RowChange row,
                                   const Provenance& provenance) override;
  void publish_truncate(const TableName& table, const Provenance& provenance) override;

  const Producer::Topic& topic(const TableName& table) {
    return producer_.topic(style_.topic_for(table));
  }
  void forget_routes() { routes_.clear(); }

 private:
  struct Routed {
    const Producer::Topic* topic;
    Envelope envelope;
  };

  const Routed& find(const Route& route);
  void publish_keyed(const Routed& routed, char operation, RowChange row,
                     const Provenance& provenance);
  void send(const Producer::Topic& topic, const Message& message);

  Producer& producer_;
  Style style_;
  boost::unordered_flat_map<const Route*, Routed> routes_;
  std::string key_;
  std::string value_;
};

}  // namespace trailspan::kafka
