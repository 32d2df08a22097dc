// The open trail or file, the place in it, and all that moves from there or counts.
#pragma once

#include <optional>
#include <string>

#include "common/trail/browser.h"
#include "common/trail/moment.h"
#include "tools/logdump/display.h"
#include "tools/logdump/filter.h"

namespace trailspan::logdump {

struct Settings {
  Verbosity verbosity{};
  Filter filter{};
  bool shows_file_header = false;
  bool shows_internal = false;
  trail::Direction direction = trail::Direction::forward;
};

class Inspector {
 public:
  explicit Inspector(Console& console);

  Settings& settings() { return settings_; }
  [[nodiscard]] bool is_open() const { return browser_ != nullptr; }

  // All but the first throw if nothing is open.
  void open(const std::string& typed);
  void open_next_file();
  void show_file_header();
  void show_position();
  void show_file_and_position();
  void move_to_start() { browser().seek_to_start(); }
  void move_to_end() { browser().seek_to_end(); }
  void move_to(std::uint64_t rba);

  // These count only the records that the filter passes, in the chosen direction.
  void show_next(std::uint64_t records);
  void skip(std::uint64_t records);

  // Each shows the record that it finds.
  void scan_for_sound_record(trail::Direction direction);
  void scan_for_next_transaction();
  void scan_for(RecordKind kind);
  // In the whole trail, whatever part of it is open.
  void scan_for(const trail::Moment& moment);

  // From here to the end, and then comes back. If there is damage, it throws after the counts.
  void count(bool by_table);
  // Says how many records were passed over since it last did.
  void report_hidden();

 private:
  trail::Browser& browser();
  void replace_browser(std::unique_ptr<trail::Browser> browser);
  void announce_file();
  std::optional<RecordKind> admit(const trail::Entry& entry);
  const trail::Entry* next_admitted(trail::Direction direction);
  void show(const trail::Entry* entry, trail::Direction direction);
  Display& display() { return console_.is_json() ? *json_ : *text_; }

  Console& console_;
  Settings settings_;
  std::unique_ptr<Display> text_;
  std::unique_ptr<Display> json_;
  std::unique_ptr<trail::Browser> browser_;
  std::optional<trail::FileNumber> announced_;  // the file that the output last named

  struct Hidden {
    std::uint64_t filtered = 0;
    std::uint64_t internal = 0;
  } hidden_;
};

}  // namespace trailspan::logdump
