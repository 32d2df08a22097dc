// The folder that holds one installation's parameters, trails, catalog and reports.
// Every program makes it the current folder, so the paths here are relative. That also keeps
// socket paths under their 107-byte limit however deep the home lies.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/base/command_line.h"
#include "common/base/files.h"
#include "common/model/database_address.h"
#include "common/params/parameters.h"

namespace trailspan::home {

// Stands where a group's name would, for the manager's own files.
inline constexpr std::string_view kManager = "MGR";

struct Subfolder {
  std::string_view name;
  std::string_view purpose;
};

inline constexpr std::array<Subfolder, 5> kSubfolders{{{"dirprm", "Parameter files"},
                                                       {"dirrpt", "Report files"},
                                                       {"dirchk", "Checkpoint files"},
                                                       {"dirpcs", "Process status files"},
                                                       {"dirdat", "Trail files"}}};

// Absolute. It need not exist.
Path locate(const Arguments& arguments);
// False if it was there already.
bool create(const Path& home, const Subfolder& folder);
// Throws unless the folder is a home, and this user's. Creates the subfolders that it lacks.
void enter(const Path& home);
// For a tool that needs only a trail: takes any folder, and creates nothing.
void visit(const Arguments& arguments);

Path event_log();
Path catalog_file();
// For what a source keeps beside the trail.
Path state_folder();
Path report_file(std::string_view process);
Path discard_file(std::string_view group);
trail::Name journal(std::string_view extract);
Path lock_file(std::string_view process);
Path control_socket(std::string_view process);
Path request_socket(const trail::Name& trail);
// The file's name may be in any letter case.
Path parameter_file(std::string_view process);
// Reads a group's name, MGR or GLOBALS, up to the end of a command. The file need not exist.
Path read_parameter_file_name(params::Cursor& in);
// Throws if it is missing.
std::string read_parameter_file(const Path& path);

params::Settings load_parameters(std::string_view process, params::Role role);
// Looks an alias up in the credential store, and a short name in GLOBALS.
DatabaseAddress locate_database(params::Login login);

}  // namespace trailspan::home
