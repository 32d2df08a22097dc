#include "common/home/group.h"

#include <algorithm>

namespace trailspan {
namespace {

// For the trail to be synced and the catalog to hear of it.
constexpr Duration kHeartbeatGrace = 2s;

void put(ByteWriter out, Duration duration) { out.fixed(duration.count()); }
void put(ByteWriter out, Timestamp time) { put(out, time.time_since_epoch()); }
void put(ByteWriter out, const std::optional<trail::Position>& position) {
  out.flag(position.has_value());
  if (position) position->encode(out);
}

Duration take_duration(ByteReader& in) { return Duration{in.fixed<std::int64_t>()}; }
Timestamp take_time(ByteReader& in) { return Timestamp{take_duration(in)}; }
std::optional<trail::Position> take_position(ByteReader& in) {
  return in.flag() ? std::optional{trail::Position::decode(in)} : std::nullopt;
}

void put(ByteWriter out, const Checkpoint& checkpoint) {
  put(out, checkpoint.updated);
  put(out, checkpoint.lag);
  put(out.blob(checkpoint.csn), checkpoint.commit_time);
  put(out, checkpoint.read);
  put(out, checkpoint.reached);
  put(out, checkpoint.heartbeat.sent);
  put(out, checkpoint.heartbeat.period);
  put(out, checkpoint.heartbeat.lag);
  out.varint(checkpoint.written.size());
  for (const auto& [trail, end] : checkpoint.written)
    end.encode(out.blob(trail.name.text()).flag(trail.remote).varint(trail.megabytes.value()));
}

Checkpoint take_checkpoint(ByteReader& in) {
  Checkpoint checkpoint{.updated = take_time(in),
                        .lag = take_duration(in),
                        .csn = in.text(),
                        .commit_time = take_time(in),
                        .read = take_position(in),
                        .reached = take_position(in),
                        .heartbeat = {take_time(in), take_duration(in), take_duration(in)}};
  for (auto left = in.varint(); left > 0; --left)
    checkpoint.written.push_back(
        {{trail::Name{in.text()}, in.flag(), in.varint()}, trail::Position::decode(in)});
  return checkpoint;
}

}  // namespace

Duration Checkpoint::lag_at(Timestamp time) const {
  const Duration overdue = time - commit_time - heartbeat.period;
  const bool is_late = heartbeat.period > 0s && overdue > kHeartbeatGrace;
  return std::max({lag, is_late ? overdue : Duration{}, Duration{}});
}

std::string Status::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  put(out.fixed(phase).fixed(process_id), started);
  put(out.blob(note), checkpoint);
  put(out, startup);
  return bytes;
}

Status Status::decode(std::string_view bytes) {
  ByteReader in{bytes, "a group's status"};
  return {in.fixed<Phase>(), in.fixed<std::int64_t>(), take_time(in),
          in.text(),         take_checkpoint(in),      take_checkpoint(in)};
}

}  // namespace trailspan
