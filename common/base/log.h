// The event log and the process's report. One event is one line, in the layout that monitoring
// scripts parse:
//   2030-01-02 03:04:05  ERROR   OGG-01668  Trailspan Delivery, rep.prm:  PROCESS ABENDING.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/files.h"

namespace trailspan::log {

// Codes below 90000 are the ones that existing monitors look for; the rest are our own.
enum class Event : std::uint32_t {
  no_unique_key = 869,
  lag = 947,
  command = 987,
  manager_starts_group = 975,
  extract_stopped = 991,
  extract_starting = 992,
  extract_started = 993,
  replicat_stopped = 994,
  replicat_starting = 995,
  replicat_started = 996,
  abending = 1668,
  commencing = 1872,
  instantiation = 10155,
  failure = 90001,
  retrying = 90002,
  parameter = 90003,
  manager = 90004,
  supervision = 90005,
  purge = 90006,
  receiver = 90007,
  capture = 90008,
  apply = 90009,
  load = 90010,
  verify = 90011,
  retention = 90012,
  discard = 90013,
  undo = 90014,
  position = 90015,
  ddl = 90016,
  conflict = 90017,
};

struct Destinations {
  std::string component{};  // "Capture, ext.prm"
  Path event_log{};
  Path report{};  // none if empty; earlier reports age through the suffixes 0 to 9
  bool standard_error = false;
};

// Call it before any thread starts. Until then events go nowhere.
void open(const Destinations& destinations);

void info(Event event, std::string_view text);
void warning(Event event, std::string_view text);
void error(Event event, std::string_view text);
// A plain line, for the report alone.
void report(std::string_view line);
// Ages the report, and goes on in a new one.
void roll_report_over();

}  // namespace trailspan::log
