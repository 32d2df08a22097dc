#include "engines/mysql/source.h"

#include <fmt/format.h>

#include <ranges>

#include "engines/mysql/decoder.h"
#include "engines/mysql/failover.h"
#include "engines/mysql/obstacles.h"
#include "engines/mysql/registration.h"
#include "engines/mysql/snapshot.h"
#include "engines/mysql/versions.h"

namespace trailspan::mysql {
namespace {

using Outcome = Transaction::Outcome;

// How long one read() may go on before the trail gets its turn to sync.
constexpr Duration kSlice = 50ms;
constexpr int kStepsPerClockCheck = 16;

Position checked_start(Connection& control, const SourceOptions& options) {
  require_row_logging(control);
  require_known_names(control, options.tables);
  create_own_table(control, kNotesTable.name, kNotesBody);
  Position start = Position::decode(options.start);
  const std::vector<Place> files = binlog_files(control);
  // A file keeps the number that its server had when it was begun.
  const bool has_moved = control.execute("SELECT @@server_id").number() != start.stamp.server;
  const auto file = std::ranges::find(files, start.place.file, &Place::file);
  if (file != files.end() && file->offset >= start.place.offset &&
      read_stamp(options.address, file->file) == start.stamp) {
    start.shift = shift_past(control, start.place, start.place.csn(start.shift));
    return start;
  }
  if (has_moved) return fail_over(start, control, options.capture.folder);
  throw broken_history(
      control, file == files.end()
                   ? fmt::format("its binlog file {} was purged", start.place.file)
                   : fmt::format("its {} is not the file that was captured: the log was reset or "
                                 "restored",
                                 file->file));
}

class MysqlSource final : public Source {
 public:
  explicit MysqlSource(SourceOptions options)
      : options_{std::move(options)},
        decoder_{options_, checked_start(control_, options_), make_site(control_.identity())} {}

  Flow read(RecordSink& sink) override {
    follow_tables();
    const Instant deadline = now() + kSlice;
    for (int count = 1; count % kStepsPerClockCheck != 0 || now() < deadline; ++count) {
      is_decoding_ = is_decoding_ && decoder_.step(sink);
      if (is_decoding_) continue;
      if (binlog_.has_stamp() && assembler_.is_between_transactions())
        decoder_.reach(binlog_, sink);
      const std::optional<Event> event = binlog_.next();
      if (!event) {
        // Lets the position move over log that held nothing for us. Each step costs a sync.
        if (idle_progress_.due()) decoder_.report_position(sink);
        return Flow::idle;
      }
      take(*event);
    }
    return Flow::more;
  }

  [[nodiscard]] int descriptor() const override { return binlog_.descriptor(); }

  // The server purges its log by its own rules. Only our older catalogs can go.
  void acknowledge(const trail::DurablePosition& position) override {
    const CatalogId catalog = Position::decode(position.source()).catalog;
    if (std::exchange(acknowledged_, catalog) == catalog) return;
    std::set<CatalogId> kept{catalog, decoder_.position().catalog};
    if (const auto registered = read_registration(options_.capture))
      kept.insert(registered->catalog);
    Catalog::remove_others(options_.capture, kept);
  }

  void mark(Marker marker) override { emit_marker(control_, marker); }

  std::unique_ptr<Snapshot> snapshot(Duration /*patience*/) override {
    return make_snapshot(options_.address, options_.tables, Snapshot::Anchor::log);
  }

 private:
  // The server runs nothing of ours on DDL, so the triggers follow as soon as we have read it.
  void follow_tables() {
    const CatalogId catalog = decoder_.position().catalog;
    if (options_.tables.two_way_site == 0 || versions_kept_for_ == catalog) return;
    keep_versions(options_.address, options_.capture, options_.tables);
    versions_kept_for_ = catalog;
  }

  void take(const Event& event) {
    if (event.type == EventType::format && is_first_since_start(event)) decoder_.forget_sessions();
    Transaction* const ended = assembler_.take(event);
    if (ended == nullptr) return;
    const bool is_new = decoder_.count(*ended, binlog_.place());
    if (ended->outcome == Outcome::prepared) {
      prepared_.insert_or_assign(ended->xa,
                                 std::exchange(ended->events, Spool{options_.capture.folder}));
      return;
    }
    auto held = prepared_.extract(ended->xa);
    if (ended->outcome == Outcome::rolled_back || !is_new) return;
    if (ended->outcome == Outcome::commits_prepared)
      ended->events = held ? std::move(held.mapped()) : find_prepared(*ended);
    decoder_.begin(*ended, binlog_.place().file);
    is_decoding_ = true;
  }

  static bool is_first_since_start(const Event& format) {
    constexpr std::size_t kVersionsSize = 52;
    ByteReader in = format.reader();
    in.raw(kVersionsSize);
    return little(in, 4) != 0;
  }

  // It was prepared before this process began to read.
  Spool find_prepared(const Transaction& commit) {
    const Path& folder = options_.capture.folder;
    const Place& here = binlog_.place();
    std::optional<Spool> found;
    for (const std::vector<Place> files = binlog_files(control_);
         const Place& file : files | std::views::reverse) {
      if (file.file_number() > here.file_number()) continue;
      scan_file(options_.address, file.file, folder, [&](Transaction& each, const Binlog&) {
        if (file.file == here.file && each.start >= commit.start) return false;
        if (each.outcome == Outcome::prepared && each.xa == commit.xa)
          found = std::exchange(each.events, Spool{folder});
        return true;
      });
      if (found) return std::move(*found);
    }
    throw broken_history(control_, fmt::format("XA transaction {} has committed, and the file in "
                                               "which it was prepared has been purged",
                                               commit.xa));
  }

  SourceOptions options_;
  Connection control_{options_.address};
  Decoder decoder_;
  Binlog binlog_{options_.address, decoder_.position().place, Binlog::Extent::endless};
  Assembler assembler_{binlog_, options_.capture.folder};
  std::map<std::string, Spool> prepared_;
  bool is_decoding_ = false;
  std::optional<CatalogId> acknowledged_;
  std::optional<CatalogId> versions_kept_for_;
  Interval idle_progress_{2s};
};

}  // namespace

std::unique_ptr<Source> make_source(const SourceOptions& options) {
  return std::make_unique<MysqlSource>(options);
}

}  // namespace trailspan::mysql
