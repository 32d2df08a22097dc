// Where the binlog ended when an extract was registered. The server keeps nothing for us, so it is
// a file in the home.
#pragma once

#include <optional>

#include "engines/mysql/position.h"

namespace trailspan::mysql {

std::optional<Position> read_registration(const CaptureName& capture);
void write_registration(const CaptureName& capture, const Position& position);
// With all catalogs. False if there was none.
bool remove_registration(const CaptureName& capture);

}  // namespace trailspan::mysql
