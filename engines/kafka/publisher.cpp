#include "engines/kafka/publisher.h"

#include <fmt/format.h>

namespace trailspan::kafka {
namespace {

char operation_of(RowChange row, const Provenance& provenance) {
  if (row.before != nullptr) return row.after != nullptr ? 'u' : 'd';
  return provenance.is_loaded ? 'r' : 'c';
}

// A change of key is two messages, which may share a partition.
std::uint64_t ordinal_of(const Provenance& provenance, bool is_second = false) {
  return 2 * provenance.ordinal + (is_second ? 1 : 0);
}

}  // namespace

const TopicPublisher::Routed& TopicPublisher::find(const Route& route) {
  const auto known = routes_.find(&route);
  if (known != routes_.end()) return known->second;
  return routes_.emplace(&route, Routed{&topic(route.target), {route, style_}}).first->second;
}

std::optional<Rejection> TopicPublisher::publish(const Route& route, RowChange row,
                                                 const Provenance& provenance) {
  try {
    const Routed& routed = find(route);
    const char operation = operation_of(row, provenance);
    if (routed.envelope.has_key()) {
      publish_keyed(routed, operation, row, provenance);
    } else {
      // With no key to go by, only one partition keeps a row's changes in order.
      routed.envelope.write_value(value_, operation, row, provenance, ordinal_of(provenance));
      send(*routed.topic, {.value = value_, .partition = 0});
    }
    return std::nullopt;
  } catch (const Unfit& unfit) {
    return Rejection{.error = "a name is " + unfit.value, .sqlstate = "22000"};
  } catch (const Rejection& rejection) {
    return rejection;
  }
}

void TopicPublisher::publish_keyed(const Routed& routed, char operation, RowChange row,
                                   const Provenance& provenance) {
  const auto& [topic, envelope] = routed;
  envelope.write_key(key_, row.before != nullptr ? row.before : row.after);
  std::string new_key;
  if (operation == 'u' && row.before != row.after) envelope.write_key(new_key, row.after);
  const bool moves = !new_key.empty() && new_key != key_;

  // Both are made first, so that a value that does not fit leaves nothing half done.
  std::string created;
  std::string header;
  if (moves) {
    envelope.write_value(created, 'c', row, provenance, ordinal_of(provenance, true));
    envelope.write_key(header, row.after, false);
    operation = 'd';
  }
  envelope.write_value(value_, operation, row, provenance, ordinal_of(provenance));
  send(*topic, {.key = key_,
                .value = value_,
                .header = moves ? "__debezium.newkey" : nullptr,
                .header_value = header});
  if (operation == 'd' && style_.has_tombstones) send(*topic, {.key = key_});
  if (!moves) return;
  envelope.write_key(header, row.before, false);
  send(*topic,
       {.key = new_key, .value = created, .header = "__debezium.oldkey", .header_value = header});
}

// To every partition, or a reader could not tell which of its rows came before.
void TopicPublisher::publish_truncate(const TableName& table, const Provenance& provenance) {
  const Producer::Topic& its_topic = topic(table);
  Envelope{{.target = table}, style_}.write_value(value_, 't', {}, provenance,
                                                  ordinal_of(provenance));
  for (std::int32_t partition = producer_.count_partitions(its_topic); partition-- > 0;) {
    if (producer_.send(its_topic, {.value = value_, .partition = partition})) continue;
    throw Error{{.failed = fmt::format("cannot send a truncate to topic {}", its_topic.name),
                 .remedy = "Raise message.max.bytes in the URL."}};
  }
}

void TopicPublisher::send(const Producer::Topic& topic, const Message& message) {
  if (producer_.send(topic, message)) return;
  throw Rejection{
      .error = fmt::format("its message takes {} bytes; raise message.max.bytes in the "
                           "URL, and max.message.bytes of topic {}",
                           message.key.value_or("").size() + message.value.value_or("").size(),
                           topic.name),
      .sqlstate = "54000"};
}

}  // namespace trailspan::kafka
