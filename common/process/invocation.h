// Which group a process is to run: one that the manager names, or a task that an operator starts
// from the shell with `paramfile FILE [reportfile FILE]`.
#pragma once

#include "common/base/command_line.h"
#include "common/home/catalog.h"

namespace trailspan::process {

struct Invocation {
  // In the home.
  static Invocation read(const Arguments& arguments);

  // A task from the shell need not have been added.
  [[nodiscard]] Group find_group(home::Catalog& catalog, GroupKind kind) const;

  GroupName name{};
  bool is_from_shell = false;
  Path report{};
};

}  // namespace trailspan::process
