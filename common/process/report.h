// How the report of the manager, or of a group, begins.
#pragma once

#include <string_view>

#include "common/params/parameters.h"

namespace trailspan::process {

// Call it while holding the process's lock, since it puts the previous report aside.
void open_report(std::string_view process, std::string_view component, bool standard_error = false,
                 const Path& elsewhere = {});

// Reads the process's parameter file, and shows it in the report without its passwords.
params::Settings load_and_report(std::string_view process, params::Role role);

}  // namespace trailspan::process
