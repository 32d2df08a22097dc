// Shows records, counts and file headers: as text for people, or as lines of JSON for scripts.
#pragma once

#include <cstdint>

#include "common/trail/frame.h"
#include "tools/logdump/console.h"
#include "tools/logdump/tally.h"

namespace trailspan::logdump {

enum class Detail : std::uint8_t { off, on, data };

// How much the text shows. JSON always has everything.
struct Verbosity {
  bool record_header = false;
  bool tokens = false;
  bool user_tokens = false;
  Detail detail = Detail::off;
  std::size_t longest_value = 200;
};

struct ShownRecord {
  const trail::Entry& entry;
  RecordKind kind;
  const Begin* transaction;  // null if it is not known
};

struct ShownFile {
  Path path;
  trail::FileNumber number;
  std::uint64_t size;
  trail::FileHeader header;
};

class Display {
 public:
  virtual ~Display() = default;
  virtual void show(const ShownRecord& record) = 0;
  virtual void show(const ShownFile& file) = 0;
  virtual void show(const Tally& tally) = 0;
};

std::unique_ptr<Display> make_text_display(Console& console, const Verbosity& verbosity);
std::unique_ptr<Display> make_json_display(Console& console);

}  // namespace trailspan::logdump
