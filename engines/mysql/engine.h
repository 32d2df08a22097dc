#pragma once

#include "engines/api/engine.h"

namespace trailspan::mysql {

// MySQL and MariaDB.
const Engine& engine();

}  // namespace trailspan::mysql
