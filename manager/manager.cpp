#include "manager/manager.h"

#include <fmt/core.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "common/base/log.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/process/process_lock.h"
#include "common/process/report.h"
#include "manager/commands.h"
#include "manager/group_alerts.h"
#include "manager/live_side_link.h"
#include "manager/purge.h"
#include "manager/source_alerts.h"
#include "manager/status_page.h"

namespace trailspan::manager {
namespace {

using log::Event;

constexpr Duration kLongestPause = 1s;
constexpr Duration kGroupStopTimeout = 60s;

// Call it before any thread starts, so that all of them inherit the mask.
Descriptor catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  ENSURE(pthread_sigmask(SIG_BLOCK, &signals, nullptr) == 0);
  return {signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "cannot catch signals"};
}

// A quarter of what systemd allows between two signs of life.
Duration watchdog_pause() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return kLongestPause;
  return std::min(kLongestPause, Duration{microseconds / 4});
}

// One failed chore must not end the manager, which has its other work.
void attempt(const std::function<void()>& chore) {
  try {
    chore();
  } catch (const std::exception& failure) {
    log::warning(Event::failure, failure.what());
  }
}

class Manager {
 public:
  Manager() {
    const params::Settings settings = configure();
    supervisor_.take_charge(settings.autostart);
    std::thread{[this] { source_alerts_.run(); }}.detach();
    log::info(Event::manager, fmt::format("Manager started (port {}).", port_.load()));
  }

  [[noreturn]] void run() {
    const Duration longest_pause = watchdog_pause();
    while (!leaving_) {
      sd_notify(0, "WATCHDOG=1");
      Supervisor::Wait wait{{}, longest_pause};
      attempt([&] { wait = supervisor_.tend(); });
      attempt([&] { purger_.run([&] { return catalog_.groups(); }); });
      attempt([&] { group_alerts_.run(supervisor_); });
      wait.descriptors.insert(wait.descriptors.end(),
                              {signals_.get(), leave_.descriptor(), commands_.descriptor(),
                               trails_.value().descriptor()});
      wait_readable(wait.descriptors, std::min(wait.pause, longest_pause));
      attempt([&] { accept_connections(); });
      attempt([&] { handle_signal(); });
    }
    sd_notify(0, "STOPPING=1");
    log::info(Event::manager, "Manager stopped.");
    // Other threads may be deep in a database call. Nothing of theirs needs finishing.
    std::_Exit(EXIT_SUCCESS);
  }

 private:
  // Changes nothing unless the whole file is good.
  params::Settings configure() {
    params::Settings settings = process::load_and_report(home::kManager, params::Role::manager);
    if (const std::uint16_t port = settings.port.value(); port != port_) {
      trails_ = net::Listener{port};
      port_ = port;
    }
    if (settings.http_port != (http_ ? std::optional{http_->port()} : std::nullopt))
      http_ = settings.http_port ? serve_http(*settings.http_port) : nullptr;
    supervisor_.set_restart_rules(settings.autorestart);
    purger_ = Purger{settings.purge, settings.purge_interval};
    group_alerts_ = GroupAlerts{settings.group_alerts};
    receiver_.set_access_rules(settings.access);
    return settings;
  }

  std::unique_ptr<net::HttpServer> serve_http(std::uint16_t port) {
    return std::make_unique<net::HttpServer>(port, [this](std::string_view path) {
      return serve_status(path, supervisor_, source_alerts_);
    });
  }

  void accept_connections() {
    if (auto socket = trails_.value().accept()) receiver_.take(std::move(*socket));
    if (auto socket = commands_.accept()) {
      std::thread{[this, connection = std::move(*socket)]() mutable {
        try {
          serve_command(net::Channel::local(std::move(connection), "ggsci", process::kNoTimeout),
                        supervisor_, &daemon_);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): ggsci has gone.
        }
      }}.detach();
    }
  }

  // From another thread.
  void serve_switchover(net::Channel& link, ByteReader greeting, const home::Peer& peer) {
    params::Cursor nothing{""};
    protocol::SessionLogin nobody;
    home::Catalog catalog;
    serve_live_side({nothing, nobody, catalog, supervisor_, &daemon_, link}, greeting, peer);
  }

  void handle_signal() {
    signalfd_siginfo caught{};
    if (read(signals_.get(), &caught, sizeof caught) <= 0) return;
    if (caught.ssi_signo != SIGHUP) {
      leaving_ = true;
      stop_groups();
      return;
    }
    sd_notify(0, "RELOADING=1");
    attempt([&] {
      configure();
      log::info(Event::manager, "Parameters reloaded.");
    });
    sd_notify(0, "READY=1");
    ++reloads_;
    reloads_.notify_all();
  }

  // From another thread.
  void reload() {
    const int before = reloads_;
    kill(getpid(), SIGHUP);
    reloads_.wait(before);
  }

  // Stopping the service stops replication, unlike STOP MANAGER.
  void stop_groups() {
    sd_notify(0, "STOPPING=1");
    std::vector<process::Process> stopping;
    for (const Group& group : catalog_.groups()) {
      if (!supervisor_.view(group.name).process_id) continue;
      if (auto process = supervisor_.stop(group.name)) stopping.push_back(std::move(*process));
    }
    const Instant deadline = now() + kGroupStopTimeout;
    for (const process::Process& process : stopping) {
      if (!process.wait_for_end(time_until(deadline))) process.signal(SIGKILL);
    }
  }

  Descriptor signals_ = catch_signals();
  home::Catalog catalog_;
  Supervisor supervisor_;
  Receiver receiver_{catalog_, supervisor_, std::bind_front(&Manager::serve_switchover, this)};
  Purger purger_{{}, {}};
  GroupAlerts group_alerts_;
  SourceAlerts source_alerts_;
  std::optional<net::Listener> trails_;
  std::unique_ptr<net::HttpServer> http_;
  net::Listener commands_{home::control_socket(home::kManager)};
  std::atomic<std::uint16_t> port_ = 0;
  std::atomic<bool> leaving_ = false;
  std::atomic<int> reloads_ = 0;
  Wakeup leave_;
  Daemon daemon_{[this] { return port_.load(); }, receiver_,
                 [this] {
                   leaving_ = true;
                   leave_.raise();
                 },
                 [this] { reload(); }};
};

}  // namespace

void run_manager(bool log_to_standard_error, const std::function<void()>& ready) {
  const process::ProcessLock lock{home::kManager};
  process::open_report(home::kManager, "Manager", log_to_standard_error);
  std::optional<Manager> manager;
  try {
    manager.emplace();
  } catch (const std::exception& failure) {
    log::error(Event::failure, failure.what());
    log::error(Event::abending, "PROCESS ABENDING.");
    if (log_to_standard_error) std::_Exit(EXIT_FAILURE);  // it has been said
    throw;
  }
  sd_notify(0, "READY=1");
  attempt(ready);
  manager->run();
}

}  // namespace trailspan::manager
