#include "replicat/halfway.h"

namespace trailspan::replicat {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "the state of an unfinished transaction";

std::string own(const std::string& owner) { return owner + " halfway"; }

}  // namespace

std::optional<Halfway> Halfway::find(Target& target, const std::string& owner,
                                     const trail::Position& checkpoint) {
  for (const Instantiation& stored : target.instantiations(own(owner))) {
    ByteReader in{stored.state, kSubject};
    require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
    Halfway found{trail::Position::decode(in), in.varint(), in.text()};
    if (found.transaction == checkpoint) return found;
  }
  return std::nullopt;
}

void Halfway::save(Target& target, const std::string& owner) const {
  Instantiation stored;
  ByteWriter out{stored.state};
  transaction.encode(out.fixed(kFormat));
  out.varint(records).blob(steps);
  target.save(own(owner), stored);
}

void Halfway::remove(Target& target, const std::string& owner) {
  target.save(own(owner), Instantiation{});
}

}  // namespace trailspan::replicat
