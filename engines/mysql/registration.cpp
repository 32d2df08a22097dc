#include "engines/mysql/registration.h"

namespace trailspan::mysql {
namespace {

Path path_of(const CaptureName& capture) { return capture.state_prefix() += ".start"; }

}  // namespace

std::optional<Position> read_registration(const CaptureName& capture) {
  const std::optional<std::string> bytes = read_file(path_of(capture), kMegabyte);
  if (!bytes) return std::nullopt;
  return Position::decode({*bytes});
}

void write_registration(const CaptureName& capture, const Position& position) {
  write_whole(path_of(capture), position.encode().bytes);
}

bool remove_registration(const CaptureName& capture) {
  const bool was_there = exists(path_of(capture));
  disk().remove(path_of(capture));
  Catalog::remove_others(capture, {});
  return was_there;
}

}  // namespace trailspan::mysql
