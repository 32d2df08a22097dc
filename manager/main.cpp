
#include "common/base/log.h"
#include "common/home/home.h"
#include "common/process/child.h"
#include "manager/commands.h"
#include "manager/manager.h"

namespace trailspan::manager {
namespace {

int run_detached() {
  net::Channel ggsci = process::channel_to_parent("ggsci");
  try {
    run_manager(false, [&] { protocol::send(ggsci, protocol::Kind::done); });
  } catch (const std::exception& failure) {
    protocol::send_failure(ggsci, Error{{.failed = failure.what()}});
    return 1;
  }
}

int run(const Arguments& arguments) {
  home::enter(home::locate(arguments));
  if (arguments.contains("detached")) return run_detached();
  if (!arguments.contains("one-command")) run_manager(true, [] {});
  log::open({.component = "Command Interpreter", .event_log = home::event_log()});
  Supervisor supervisor;
  serve_command(process::channel_to_parent("ggsci"), supervisor, nullptr);
  return 0;
}

}  // namespace
}  // namespace trailspan::manager

int main(int argc, char** argv) {
  return trailspan::run_program(
      {"manager",
       "Supervises a home's groups and receives trails from other homes. It runs in the "
       "foreground;\n"
       "SIGHUP reloads dirprm/mgr.prm, and SIGTERM stops it and the groups.",
       {{"detached", nullptr, "used by ggsci for START MANAGER"},
        {"one-command", nullptr, "used by ggsci while no manager is running"}}},
      {argv, argv + argc}, trailspan::manager::run);
}
