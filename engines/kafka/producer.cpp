#include "engines/kafka/producer.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <array>

#include "common/base/bytes.h"
#include "common/base/descriptor.h"
#include "common/base/stop.h"

namespace trailspan::kafka {
namespace {

constexpr int kMoment = 200;  // milliseconds
constexpr int kRequestTime = 2000;
constexpr Duration kLongestSilence = 15s;
constexpr Duration kCreationTime = 3s;
constexpr std::uint64_t kQueueSize = 8 * kMegabyte;

using Settings = std::map<std::string, std::string>;

// The partitioner is that of Kafka's own clients.
const Settings kUsual{{"client.id", "trailspan"},
                      {"partitioner", "murmur2_random"},
                      {"linger.ms", "1"},
                      {"reconnect.backoff.max.ms", "1000"},
                      {"socket.nagle.disable", "true"}};
const Settings kFixed{{"enable.idempotence", "true"},
                      {"enable.gapless.guarantee", "true"},
                      {"message.timeout.ms", "0"},
                      {"delivery.timeout.ms", "0"},
                      {"delivery.report.only.error", "true"},
                      {"transactional.id", ""}};

const char* remedy_for(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "Raise the topic's max.message.bytes. Or set message.max.bytes in the URL below that, "
             "so that the row is named and REPERROR applies.";
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
      return "Create the topic, or have the brokers do so with auto.create.topics.enable.";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return "Allow this user to describe and write to the topic.";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "A compacted topic takes no message without a key, such as a truncate. Give it "
             "cleanup.policy = delete, or see docs/kafka.md.";
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
      return "Give it another name, in the MAP or in the URL.";
    default:
      return nullptr;
  }
}

Error topic_error(const std::string& server, std::string_view topic, rd_kafka_resp_err_t error) {
  const char* const remedy = remedy_for(error);
  return Error{remedy != nullptr ? Recovery::needs_operator : Recovery::retry,
               {.failed = fmt::format("cannot write to topic {} of {}", topic, server),
                .cause = rd_kafka_err2str(error),
                .remedy = remedy != nullptr ? remedy : ""}};
}

}  // namespace

// They run within our own calls to the library.
struct Producer::Callbacks {
  static void delivered(rd_kafka_t* /*raw*/, const rd_kafka_message_t* message, void* opaque) {
    Producer& self = *static_cast<Producer*>(opaque);
    // The one that is at fault takes those behind it along.
    if (!self.failure_ || remedy_for(message->err) != nullptr)
      self.failure_ = topic_error(self.name_, rd_kafka_topic_name(message->rkt), message->err);
  }

  static void troubled(rd_kafka_t* /*raw*/, int error, const char* reason, void* opaque) {
    Producer& self = *static_cast<Producer*>(opaque);
    if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) self.last_trouble_ = reason;
    if (error != RD_KAFKA_RESP_ERR__AUTHENTICATION) return;
    self.failure_ = Error{{.failed = fmt::format("cannot log in to {}", self.name_),
                           .cause = reason,
                           .remedy = "Check the user, the password and sasl.mechanism."}};
  }
};

void Producer::Destroy::operator()(rd_kafka_s* raw) const noexcept { rd_kafka_destroy(raw); }

Producer::Producer(const Url& url) : name_{url.name} {
  const auto refusal = [&](std::string cause) {
    return Error{{.failed = fmt::format("cannot use {}", name_),
                  .cause = std::move(cause),
                  .remedy = "Correct the URL's settings."}};
  };
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf{rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy};
  for (const auto& each : kFixed) {
    if (url.settings.contains(each.first))
      throw refusal(
          fmt::format("{} cannot be set, since no change may be lost or overtaken", each.first));
  }
  // A message that is larger than the queue would wait for good.
  const auto largest = url.settings.find("message.max.bytes");
  const std::uint64_t room =
      largest != url.settings.end() ? parse_number(largest->second).value_or(0) : 0;
  const Settings queue{
      {"queue.buffering.max.kbytes", std::to_string((kQueueSize + room) / kKilobyte)}};
  std::array<char, 512> why{};
  for (const Settings* settings : {&kUsual, &queue, &url.settings, &kFixed}) {
    for (const auto& [name, value] : *settings) {
      if (!value.empty() && rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(),
                                              why.size()) != RD_KAFKA_CONF_OK)
        throw refusal(why.data());
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_dr_msg_cb(conf.get(), Callbacks::delivered);
  rd_kafka_conf_set_error_cb(conf.get(), Callbacks::troubled);
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  raw_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, conf.get(), why.data(), why.size()));
  if (!raw_) throw refusal(why.data());
  std::ignore = conf.release();  // the producer has taken it over
}

const Producer::Topic& Producer::topic(const std::string& name) {
  if (const auto known = topics_.find(name); known != topics_.end()) return known->second;
  rd_kafka_topic_t* const handle = rd_kafka_topic_new(raw_.get(), name.c_str(), nullptr);
  if (handle == nullptr) throw topic_error(name_, name, RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION);
  Topic topic{name, {handle, rd_kafka_topic_destroy}};
  count_partitions(topic);
  return topics_[name] = std::move(topic);
}

std::int32_t Producer::count_partitions(const Topic& topic) {
  std::int32_t count = 0;
  std::optional<Instant> missing_since;
  await([&] {
    const rd_kafka_metadata_t* answer = nullptr;
    if (rd_kafka_metadata(raw_.get(), 0, topic.handle.get(), &answer, kRequestTime) != 0)
      return false;
    const std::unique_ptr<const rd_kafka_metadata_t, decltype(&rd_kafka_metadata_destroy)> metadata{
        answer, rd_kafka_metadata_destroy};
    if (answer->topic_cnt != 1) return false;
    count = answer->topics->partition_cnt;
    const rd_kafka_resp_err_t error = answer->topics->err;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR && count > 0) return true;
    // A broker may call a topic unknown while it is making it.
    if (!missing_since) missing_since = now();
    if (now() - *missing_since > kCreationTime) throw topic_error(name_, topic.name, error);
    wait_readable(stop_descriptor(), 50ms);
    return false;
  });
  return count;
}

bool Producer::has_messages(const Topic& topic) {
  flush();
  for (std::int32_t partition = count_partitions(topic); partition-- > 0;) {
    std::int64_t first = 0;
    std::int64_t next = 0;
    await([&] {
      return rd_kafka_query_watermark_offsets(raw_.get(), topic.name.c_str(), partition, &first,
                                              &next, kRequestTime) == 0 ||
             wait_readable(-1, 50ms);
    });
    // Even if they have expired, a reader may have had them.
    if (next > 0) return true;
  }
  return false;
}

bool Producer::send(const Topic& topic, const Message& message) {
  std::array<rd_kafka_vu_t, 6> parts{};
  parts[0] = {RD_KAFKA_VTYPE_RKT, {.rkt = topic.handle.get()}};
  parts[1] = {RD_KAFKA_VTYPE_PARTITION, {.i32 = message.partition.value_or(RD_KAFKA_PARTITION_UA)}};
  parts[2] = {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}};
  const auto bytes = [](rd_kafka_vtype_t type, std::optional<std::string_view> given) {
    const std::string_view text = given.value_or(std::string_view{});
    return rd_kafka_vu_t{type, {.mem = {const_cast<char*>(text.data()), text.size()}}};
  };
  parts[3] = bytes(RD_KAFKA_VTYPE_KEY, message.key);
  parts[4] = bytes(RD_KAFKA_VTYPE_VALUE, message.value);
  const auto header = std::as_bytes(std::span{message.header_value});
  parts[5] = {RD_KAFKA_VTYPE_HEADER,
              {.header = {message.header, header.data(), std::ssize(header)}}};
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  const auto attempt = [&] {
    rd_kafka_error_t* const error = rd_kafka_produceva(
        raw_.get(), parts.data(), parts.size() - (message.header == nullptr ? 1 : 0));
    code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    return code != RD_KAFKA_RESP_ERR__QUEUE_FULL;
  };
  if (!attempt()) await([&] { return attempt() || wait_readable(-1, 1ms); });
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
    return code == RD_KAFKA_RESP_ERR_NO_ERROR;
  flush();  // which says more, if an earlier message is why
  throw topic_error(name_, topic.name, code);
}

void Producer::flush() {
  await([&] { return rd_kafka_flush(raw_.get(), kMoment) == 0; });
}

void Producer::await(const std::function<bool()>& attempt) {
  int waiting = rd_kafka_outq_len(raw_.get());
  for (Instant heard = now();; throw_if_stop_requested()) {
    const bool is_done = attempt();
    rd_kafka_poll(raw_.get(), 0);
    if (failure_) throw Error{*failure_};
    const bool is_spent = rd_kafka_fatal_error(raw_.get(), nullptr, 0) != 0;
    if (is_done && !is_spent) return;
    if (const int left = rd_kafka_outq_len(raw_.get()); left < std::exchange(waiting, left))
      heard = now();
    if (!(is_done && is_spent) && now() - heard < kLongestSilence) continue;
    throw Error{Recovery::retry,
                {.failed = fmt::format("cannot reach {}", name_),
                 .cause = last_trouble_.empty() ? "it does not answer" : last_trouble_,
                 .remedy = "Check that its brokers are running and can be reached."}};
  }
}

}  // namespace trailspan::kafka
