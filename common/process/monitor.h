// Tells the rest of the home how a group's process is doing, from a thread of its own, so that the
// data path never waits for the catalog and a busy process still answers the manager.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "common/home/catalog.h"
#include "common/model/heartbeat.h"
#include "common/net/sockets.h"
#include "common/process/reporter.h"
#include "common/process/statistics.h"

namespace trailspan::process {

// What a group has made durable.
struct Progress {
  std::string csn{};  // of the last transaction; empty if there was none since the last report
  Timestamp commit_time{};
  std::optional<trail::Position> read{};
  std::optional<trail::Position> reached{};
  std::vector<WrittenTrail> written{};
  std::optional<Heartbeat> heartbeat{};

  void note(const Begin& begin) {
    if (begin.csn.empty()) return;
    csn = begin.csn;
    commit_time = begin.commit_time;
  }
  void note(Marker marker) {
    if (const auto period = heartbeat_period(marker)) heartbeat = {commit_time, *period};
  }
};

// What SEND has asked of a trail's writer.
struct Orders {
  std::vector<Marker> markers{};
  bool rolls_over = false;
};

class Monitor {
 public:
  explicit Monitor(const Group& group);
  ~Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  // The catalog has it when this returns.
  void set_phase(Phase phase, std::string note = {});
  // The catalog has it within a second.
  void report(const Progress& progress);
  // Nothing is waiting, so there is no lag.
  void report_idle();
  // `but` names what is not being replicated, if anything.
  void report_applied(Marker marker, const std::string& but);

  [[nodiscard]] Status status() const;
  Statistics& statistics() { return statistics_; }
  void start_reporting(const params::Reporting& rules);
  void report_statistics();

  Orders take_orders();
  // Readable while there are some.
  [[nodiscard]] int descriptor() const { return ordered_.descriptor(); }

 private:
  void run();
  void answer(Descriptor connection);
  void order(std::optional<Marker> marker);
  void publish();

  GroupName name_;
  Statistics statistics_;

  mutable std::mutex mutex_;
  Status status_;
  bool changed_ = false;
  std::deque<Marker> markers_;
  std::string left_out_;
  bool has_reported_ = false;
  Orders orders_;
  Wakeup ordered_;

  std::mutex reporter_mutex_;
  std::optional<Reporter> reporter_;

  std::mutex catalog_mutex_;  // taken before mutex_
  home::Catalog catalog_;
  net::Listener listener_;
  Wakeup closing_;
  std::thread thread_;
};

// The manager's side. Each returns false if the process is not there to ask.
bool ask_to_publish(const GroupName& group);
// Throws if the marker has come, and the replicat is leaving a table out.
bool ask_whether_applied(const GroupName& group, Marker marker);
std::optional<Tally> ask_for_statistics(const GroupName& group, bool resets);
// An extract has its source commit the marker, and counts it as applied once it is in the trail.
bool ask_to_mark(const GroupName& group, Marker marker);
bool ask_to_roll_over(const GroupName& group);
bool ask_to_report(const GroupName& group);

}  // namespace trailspan::process
