// For the tools that need only a trail, and so work outside a home too.
#pragma once

#include <unistd.h>

#include <cerrno>

#include "common/home/home.h"

namespace trailspan::home {

// Lets relative paths start at the home. Unlike enter(), it takes any folder and creates nothing.
inline void visit(const Arguments& arguments) {
  const Path folder = locate(arguments);
  if (chdir(folder.c_str()) != 0) throw file_error("enter", folder, errno);
}

}  // namespace trailspan::home
