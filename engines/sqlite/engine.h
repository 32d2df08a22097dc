#pragma once

#include "engines/api/engine.h"

namespace trailspan::sqlite {

const Engine& engine();

}  // namespace trailspan::sqlite
