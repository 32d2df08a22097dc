// A database's log, as committed transactions in commit order.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/mapping/rules.h"
#include "common/model/database_address.h"
#include "common/model/record.h"
#include "common/trail/writer.h"
#include "engines/api/snapshot.h"

namespace trailspan {

// What one extract is called on its source. Lower case letters, digits and underscores.
struct CaptureName {
  std::string text{};
  Path folder{};  // for a source that keeps files of its own

  [[nodiscard]] Path state_prefix() const { return folder / text; }

  // Two homes may each have a group of one name on the same server.
  static CaptureName of(std::string_view group, std::uint64_t home_id);
};

struct SourceOptions {
  DatabaseAddress address{};
  CaptureName capture{};
  mapping::Rules tables{};
  SourcePosition start{};
};

class Source {
 public:
  enum class Flow : std::uint8_t {
    more,  // call again at once
    idle,  // call again when descriptor() is readable, or within a second
  };

  virtual ~Source() = default;

  // Passes on what is at hand, for a fraction of a second at most. It may stop in the middle of a
  // transaction. Before the next call, every commit that it passed on is synced and acknowledged.
  virtual Flow read(RecordSink& sink) = 0;
  [[nodiscard]] virtual int descriptor() const = 0;

  // The source may now discard its log up to there.
  virtual void acknowledge(const trail::DurablePosition& position) = 0;

  // Has the marker come out of read(), behind all that has been committed.
  virtual void mark(Marker marker) = 0;

  // Of the extract's tables, at or past all that read() has passed on. Throws an Error that may be
  // retried if open transactions would hold it up for longer than `patience`.
  virtual std::unique_ptr<Snapshot> snapshot(Duration patience) = 0;
};

}  // namespace trailspan
