#include "manager/live_side_link.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/protocol/pairing.h"
#include "common/trail/records.h"

namespace trailspan::manager {
namespace {

using protocol::Kind;

// Between two steps a replicat may be catching up, but the source does not stay fenced for long.
constexpr Duration kLongestStep = 1h;
constexpr Duration kSpareWhileFenced = 30s;
constexpr std::size_t kLargestPayload = 256 * kMegabyte;

enum class Step : std::uint8_t {
  describe = 1,
  list_tables,
  add_way_back,
  match_back,
  get_ready,
  stop_writes,
  retire_extract,
  back_out,
  finish
};

void put(ByteWriter out, const TableName& name) { out.blob(name.schema).blob(name.name); }
TableName take_name(ByteReader& in) { return {in.text(), in.text()}; }

std::string encode(const LiveFacts& facts) {
  std::string bytes;
  ByteWriter out{bytes};
  out.blob(facts.database)
      .blob(facts.engine)
      .flag(facts.can_be_fenced)
      .blob(facts.extract.text())
      .flag(facts.is_retired);
  out.flag(facts.style.logs_rows).flag(facts.style.encrypts).flag(facts.style.has_ddl);
  if (facts.reverse) out.blob(facts.reverse->text());
  if (facts.reverse_trail) out.fixed(*facts.reverse_trail);
  return bytes;
}

LiveFacts decode_facts(ByteReader in) {
  LiveFacts facts{in.text(), in.text(),
                  in.flag(), GroupName{in.blob()},
                  in.flag(), {in.flag(), in.flag(), in.flag()}};
  if (!in.empty()) facts.reverse = GroupName{in.blob()};
  if (!in.empty()) facts.reverse_trail = in.fixed<trail::TrailId>();
  return facts;
}

std::string encode(const Captured& captured) {
  std::string bytes;
  ByteWriter{bytes}.texts({captured.whole_schemas.begin(), captured.whole_schemas.end()});
  for (const Table& table : captured.tables) trail::encode_table(ByteWriter{bytes}, table);
  return bytes;
}

Captured decode_captured(ByteReader in) {
  const std::vector<std::string> schemas = in.texts();
  Captured captured{.whole_schemas = {schemas.begin(), schemas.end()}};
  while (!in.empty()) captured.tables.push_back(trail::decode_table(in));
  return captured;
}

std::string encode(const WayBack& way) {
  std::string bytes;
  ByteWriter out{bytes};
  out.blob(way.trail.text()).flag(way.has_ddl);
  for (const auto& [copy, original, is_whole_schema] : way.names) {
    put(out, copy);
    put(out, original);
    out.flag(is_whole_schema);
  }
  return bytes;
}

WayBack decode_way_back(ByteReader in) {
  WayBack way{.trail = trail::Name{in.text()}, .has_ddl = in.flag()};
  while (!in.empty()) way.names.insert(NameBack{take_name(in), take_name(in), in.flag()});
  return way;
}

std::string encode(const TablePairs& pairs) {
  std::string bytes;
  for (const auto& [from, to] : pairs) {
    put(ByteWriter{bytes}, from);
    put(ByteWriter{bytes}, to);
  }
  return bytes;
}

TablePairs decode_pairs(ByteReader in) {
  TablePairs pairs;
  while (!in.empty()) pairs.insert(TablePairs::value_type{take_name(in), take_name(in)});
  return pairs;
}

std::string encode(const std::vector<SequenceValue>& values) {
  std::string bytes;
  for (const auto& [sequence, value] : values) put(ByteWriter{bytes}.fixed(value), sequence);
  return bytes;
}

std::vector<SequenceValue> decode_sequences(ByteReader in) {
  std::vector<SequenceValue> values;
  while (!in.empty()) {
    const auto value = in.fixed<std::int64_t>();
    values.push_back({take_name(in), value});
  }
  return values;
}

// A list of tables may be too long for one message.
void send_whole(net::Channel& link, std::string_view payload) {
  for (; payload.size() > net::kLargestMessage; payload.remove_prefix(net::kLargestMessage))
    protocol::send(link, Kind::data, payload.substr(0, net::kLargestMessage));
  protocol::send(link, Kind::done, payload);
}

struct Whole {
  std::string payload{};
  std::optional<net::Message> failure{};  // it comes before the end, as it does for a command
};

Whole receive_whole(net::Channel& link, const Print& print) {
  Whole whole;
  for (Kind kind = Kind::data; kind != Kind::done;) {
    const net::Message message = link.receive();
    kind = protocol::kind_of(message);
    if (kind == Kind::output_line) {
      print(printable(message.payload));
    } else if (kind == Kind::data || kind == Kind::done) {
      whole.payload += message.payload;
    } else if (!whole.failure) {
      whole.failure = message;
    }
    if (whole.payload.size() > kLargestPayload)
      protocol::payload_of(message).malformed("it is too long");
  }
  return whole;
}

class LinkedSide final : public LiveSide {
 public:
  LinkedSide(net::Channel link, Print print) : link_{std::move(link)}, print_{std::move(print)} {
    link_.set_timeout(kLongestStep);
  }

  LiveFacts describe() override { return decode_facts(ask(Step::describe)); }
  Captured list_tables() override { return decode_captured(ask(Step::list_tables)); }
  void add_way_back(const WayBack& way) override { ask(Step::add_way_back, encode(way)); }
  TablePairs match_back(const std::vector<Table>& tables) override {
    return decode_pairs(ask(Step::match_back, encode(Captured{tables})));
  }
  void get_ready(const TablePairs& tables) override { ask(Step::get_ready, encode(tables)); }
  std::vector<SequenceValue> stop_writes(Duration patience) override {
    std::string payload;
    ByteWriter{payload}.fixed(static_cast<std::uint32_t>(patience / 1s));
    link_.set_timeout(patience + kSpareWhileFenced);
    return decode_sequences(ask(Step::stop_writes, payload));
  }
  void retire_extract() override { ask(Step::retire_extract); }
  void back_out() override { ask(Step::back_out); }
  void finish() override {
    link_.set_timeout(kLongestStep);
    ask(Step::finish);
  }

 private:
  // The reader lasts until the next call. After an answer that was not read to its end, the next
  // would be taken for another's.
  ByteReader ask(Step step, const std::string& payload = {}) {
    if (std::exchange(is_asking_, true))
      throw Error{{.failed = fmt::format("the link to {} is lost", link_.peer())}};
    send_whole(link_, static_cast<char>(step) + payload);
    answer_ = receive_whole(link_, print_);
    is_asking_ = false;
    if (answer_.failure) protocol::expect(Kind::done, *answer_.failure);
    return {answer_.payload, "a message"};
  }

  net::Channel link_;
  Print print_;
  Whole answer_;
  bool is_asking_ = false;
};

std::string perform(LiveSide& side, ByteReader in, net::Channel& link, const home::Peer& peer) {
  switch (in.fixed<Step>()) {
    case Step::describe:
      return encode(side.describe());
    case Step::list_tables:
      return encode(side.list_tables());
    case Step::add_way_back: {
      const WayBack way = decode_way_back(in);
      if (!covers(peer.trails, way.trail)) {
        throw Error{
            {.failed = fmt::format("the way back needs the trail {} in the source's home",
                                   way.trail.text()),
             .cause = "this peer may write only " + peer.trails,
             .remedy = "Run ADD PEER there with an RMTTRAIL that covers it, and pair again."}};
      }
      side.add_way_back(way);
      return {};
    }
    case Step::match_back:
      return encode(side.match_back(decode_captured(in).tables));
    case Step::get_ready:
      side.get_ready(decode_pairs(in));
      return {};
    case Step::stop_writes: {
      const Duration patience = in.fixed<std::uint32_t>() * 1s;
      link.set_timeout(patience + kSpareWhileFenced);
      return encode(side.stop_writes(patience));
    }
    case Step::retire_extract:
      side.retire_extract();
      link.set_timeout(kLongestStep);
      return {};
    case Step::back_out:
      side.back_out();
      return {};
    case Step::finish:
      side.finish();
      return {};
  }
  in.malformed("it asks for an unknown step");
}

// A peer may switch over only what is sent to it.
bool is_sent_to(const Command& command, const Half& half, const home::Peer& peer) {
  return std::ranges::any_of(half.settings.front().outputs, [&](const params::Output& each) {
    return each.host &&
           command.catalog.receiver(protocol::address_of(*each.host)) == peer.fingerprint;
  });
}

}  // namespace

RemoteSide find_remote_side(const Command& command, trail::TrailId trail,
                            const GroupName& subject) {
  std::string greeting = protocol::versioned();
  ByteWriter{greeting}.fixed(trail).blob(subject.text());
  std::string cause =
      "no extract of this home feeds it, nor one of a home that may switch over with this one";
  for (const home::Peer& peer : command.catalog.peers()) {
    const std::optional<std::string> address = command.catalog.address_of(peer.fingerprint);
    if (!peer.may_switch_over || !address) continue;
    try {
      const params::RemoteHost host = protocol::host_at(*address);
      net::Channel link = protocol::connect_to_paired(host, command.catalog);
      protocol::send(link, Kind::switch_over, greeting);
      if (!protocol::await_done(link).empty())
        return {std::make_unique<LinkedSide>(std::move(link), command.printer()), host};
    } catch (const Error& error) {
      cause = fmt::format("peer {}: {}", peer.name, error.what());
    }
  }
  throw cannot_switch(
      subject, cause,
      "Between two homes, run ADD PEER name, SWITCHOVER in each, and its PAIR in the other.");
}

void serve_live_side(const Command& command, ByteReader greeting, const home::Peer& peer) {
  net::Channel& link = command.client;
  protocol::check_version(greeting);
  const auto trail = greeting.fixed<trail::TrailId>();
  const std::optional<Half> half = capturing_half(command, trail, GroupName{greeting.blob()});
  if (!half || !is_sent_to(command, *half, peer)) return protocol::send(link, Kind::done);

  [[maybe_unused]] const auto lock = lock_switchover();
  log::info(log::Event::command,
            fmt::format("Peer {} is switching {} over.", peer.name, half->end().text()));
  const auto side = make_live_side(command, *half);
  try {
    protocol::send(link, Kind::done, "found");
    link.set_timeout(kLongestStep);
    while (true) {
      const std::string request = receive_whole(link, [](const std::string& /*line*/) {}).payload;
      std::string answer;
      try {
        answer = perform(*side, {request, "a message"}, link, peer);
      } catch (const Error& error) {
        protocol::send_failure(link, error);
      }
      send_whole(link, answer);
    }
  } catch (const std::exception&) {
    if (!is_retired(command, half->end())) side->back_out();
  }
}

}  // namespace trailspan::manager
