// Where a writer's bytes go: files in this home, or in another at the far end of a link.
#pragma once

#include <optional>
#include <string_view>

#include "common/model/record.h"
#include "common/trail/frame.h"
#include "common/trail/head.h"

namespace trailspan::trail {

// The last commit of a trail, which is where its writer resumes.
struct Tail {
  Head head{};
  ProducerId producer{};
  SourcePosition source{};
};

// The position in the last commit of a trail that will never grow.
inline const SourcePosition kFinished{"finished"};

// After any call throws, the store is spent; a new one recovers the trail.
class Store {
 public:
  virtual ~Store() = default;
  // Call it first. Cuts off an unfinished transaction and makes the rest durable. Nothing if the
  // trail is new.
  virtual std::optional<Tail> recover() = 0;
  // Makes the current file durable, and goes on in a new one.
  virtual void start_file(FileNumber number) = 0;
  virtual void append(std::string_view bytes) = 0;
  // Makes all that was appended durable, then lets readers see up to `head`.
  virtual void sync(const Head& head) = 0;
};

}  // namespace trailspan::trail
