// The far end of a trail's writer: bytes go down it, and requests for the source come back up.
#pragma once

#include <vector>

#include "common/net/sockets.h"
#include "common/trail/local_store.h"

namespace trailspan::protocol {

// The position in the last commit of a load's trail.
inline const SourcePosition kLoadIsSent{"sent"};

class Outlet {
 public:
  virtual ~Outlet() = default;
  virtual trail::Store& store() = 0;
  // Call it before each wait on descriptor(), and at least once a second: it also tends the link.
  virtual std::vector<UpstreamRequest> take_requests() = 0;
  [[nodiscard]] virtual int descriptor() const = 0;
};

class LocalOutlet final : public Outlet {
 public:
  // A load takes the place of an earlier one that was sent whole.
  LocalOutlet(const trail::Name& trail, bool is_load);

  trail::Store& store() override { return store_; }
  std::vector<UpstreamRequest> take_requests() override;
  [[nodiscard]] int descriptor() const override { return requests_.descriptor(); }

 private:
  trail::LocalStore store_;  // first, because its lock also guards the mailbox
  net::Mailbox requests_;
};

// Hands a request to whoever writes `trail`. It may be lost, so the sender repeats it until the
// answer comes down the trail.
void send_upstream(const trail::Name& trail, const UpstreamRequest& request);

}  // namespace trailspan::protocol
