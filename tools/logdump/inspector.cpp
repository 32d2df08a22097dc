#include "tools/logdump/inspector.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.h"
#include "common/trail/search.h"

namespace trailspan::logdump {

using trail::Browser;
using trail::Direction;
using trail::Entry;

Inspector::Inspector(Console& console)
    : console_{console},
      text_{make_text_display(console, settings_.verbosity)},
      json_{make_json_display(console)} {}

void Inspector::open(const std::string& typed) {
  browser_.reset();  // after a failure, a script must not go on in the wrong file
  replace_browser(std::make_unique<Browser>(trail::FileSet{disk(), {&typed, 1}}));
  settings_.direction = Direction::forward;
}

void Inspector::open_next_file() {
  const trail::FileSet& files = browser().files();
  const trail::FileNumber next = browser().location().file + 1;
  if (!files.exists(next)) {
    throw Error{{.failed = fmt::format("there is no file {}", files.path(next).string())}};
  }
  auto moved = std::make_unique<Browser>(files.covers(next) ? files : files.between(next, next));
  moved->seek({next, 0});
  replace_browser(std::move(moved));
  settings_.direction = Direction::forward;
}

void Inspector::show_file_header() {
  const trail::FileSet& files = browser().files();
  const trail::FileNumber number = browser().location().file;
  trail::FrameScanner scanner = files.scan(number);
  const std::optional<trail::FileHeader> header = scanner.read_header();
  if (!header) throw scanner.damage();
  display().show(ShownFile{files.path(number), number, files.size(number), *header});
}

void Inspector::show_position() {
  announce_file();
  console_.remark(fmt::format("Reading {} from RBA {}",
                              settings_.direction == Direction::forward ? "forward" : "in reverse",
                              browser().location().offset));
}

void Inspector::show_file_and_position() {
  announced_.reset();
  show_position();
}

void Inspector::move_to(std::uint64_t rba) {
  const trail::FileNumber number = browser().location().file;
  if (const std::uint64_t size = browser().files().size(number); rba > size) {
    throw Error{{.failed = fmt::format("there is no RBA {}", rba),
                 .cause = fmt::format("{} has {}", browser().files().path(number).string(),
                                      counted(size, "byte")),
                 .remedy = "Open the file that the RBA belongs to."}};
  }
  browser().seek({number, rba});
}

void Inspector::show_next(std::uint64_t records) {
  for (; records > 0; --records) {
    const Entry* const entry = next_admitted(settings_.direction);
    show(entry, settings_.direction);
    if (entry == nullptr) break;
  }
}

void Inspector::skip(std::uint64_t records) {
  while (records > 0 && next_admitted(settings_.direction) != nullptr) --records;
  show_position();
}

void Inspector::scan_for_sound_record(Direction direction) {
  std::uint64_t lost = 0;
  const Entry* entry = nullptr;
  for (bool is_sound = false; !is_sound;) {
    try {
      entry = next_admitted(direction);
      is_sound = true;
    } catch (const trail::Damaged&) {
      lost += browser().pass_damage(direction);
    }
  }
  if (lost > 0) console_.remark(fmt::format("Passed over {}", counted(lost, "damaged byte")));
  show(entry, direction);
}

void Inspector::scan_for_next_transaction() {
  const Entry* entry = browser().step();
  while (entry != nullptr && !std::holds_alternative<Commit>(entry->record))
    entry = browser().step();
  show(next_admitted(Direction::forward), Direction::forward);
}

void Inspector::scan_for(RecordKind kind) {
  const Entry* entry = next_admitted(settings_.direction);
  while (entry != nullptr && kind_of(entry->record) != kind)
    entry = next_admitted(settings_.direction);
  show(entry, settings_.direction);
}

void Inspector::scan_for(const trail::Moment& moment) {
  auto whole = std::make_unique<Browser>(browser().files().whole_trail());
  if (!seek_to(*whole, moment, order_of(*whole))) {
    throw Error{{.failed = "the trail ends before that",
                 .remedy = "POS LAST, POS REV and N show its last record."}};
  }
  // As much stays open as was, unless the transaction lies outside it.
  const trail::FileNumber file = whole->location().file;
  const trail::FileSet& files = browser().files();
  whole->confine_to(files.covers(file) ? files : files.between(file, file));
  browser_ = std::move(whole);
  show(next_admitted(Direction::forward), Direction::forward);
}

void Inspector::count(bool by_table) {
  const trail::Location start = browser().location();
  Tally tally;
  std::optional<Error> first_damage;
  bool is_counted = false;  // the transaction that is under way
  while (true) {
    try {
      const Entry* const entry = browser().step();
      if (entry == nullptr) break;
      if (std::holds_alternative<Begin>(entry->record)) is_counted = false;
      const std::optional<RecordKind> kind = admit(*entry);
      if (!kind) continue;
      if (!std::exchange(is_counted, true)) tally.add_transaction(browser().transaction_of(*entry));
      tally.total.add(*kind, entry->size);
      if (const TableName* name = by_table ? table_named_by(entry->record) : nullptr)
        tally.tables[*name].add(*kind, entry->size);
    } catch (const trail::Damaged& damage) {
      if (!first_damage) first_damage = damage;
      browser().pass_damage();
    }
  }
  const Path last_file = browser().files().path(browser().location().file);
  browser().seek(start);

  console_.remark(fmt::format("From {} RBA {} to the end of {}",
                              browser().files().path(start.file).string(), start.offset,
                              last_file.string()));
  display().show(tally);
  report_hidden();
  if (!first_damage) return;
  first_damage->add_context("the counts leave out what cannot be read");
  throw Error{*first_damage};
}

Browser& Inspector::browser() {
  if (browser_) return *browser_;
  throw Error{{.failed = "no trail is open", .remedy = "Run OPEN first, as in OPEN ./dirdat/aa."}};
}

void Inspector::replace_browser(std::unique_ptr<Browser> browser) {
  browser_ = std::move(browser);
  announced_.reset();
  announce_file();
}

// An RBA means nothing without its file.
void Inspector::announce_file() {
  const trail::FileNumber file = browser().location().file;
  if (std::exchange(announced_, file) == file) return;
  console_.remark(fmt::format("Current LogTrail is {}", browser().files().path(file).string()));
  if (settings_.shows_file_header) show_file_header();
}

std::optional<RecordKind> Inspector::admit(const Entry& entry) {
  const std::optional<RecordKind> kind = kind_of(entry.record);
  if (!kind) return std::nullopt;
  if (!settings_.filter.passes(entry, browser())) {
    ++hidden_.filtered;
  } else if (is_internal(*kind) && !settings_.shows_internal) {
    ++hidden_.internal;
  } else {
    return kind;
  }
  return std::nullopt;
}

const Entry* Inspector::next_admitted(Direction direction) {
  const Entry* entry = browser().step(direction);
  while (entry != nullptr && !admit(*entry)) entry = browser().step(direction);
  return entry;
}

void Inspector::show(const Entry* entry, Direction direction) {
  announce_file();
  if (entry != nullptr) {
    display().show({*entry, kind_of(entry->record).value(), browser().transaction_of(*entry)});
    return;
  }
  console_.remark(fmt::format("No more records: RBA {} is the {}", browser().location().offset,
                              direction == Direction::forward ? "end" : "start"));
}

void Inspector::report_hidden() {
  const auto [filtered, internal] = std::exchange(hidden_, {});
  if (filtered > 0)
    console_.remark(fmt::format("Filtering suppressed {}", counted(filtered, "record")));
  if (internal > 0) {
    console_.remark(fmt::format("Passed over {} of Trailspan's own, which INTERNAL ON shows",
                                counted(internal, "record")));
  }
}

}  // namespace trailspan::logdump
