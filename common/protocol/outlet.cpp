#include "common/protocol/outlet.h"

#include "common/home/home.h"
#include "common/protocol/messages.h"

namespace trailspan::protocol {

LocalOutlet::LocalOutlet(const trail::Name& trail, bool is_load)
    : store_{disk(), trail}, requests_{home::request_socket(trail)} {
  if (!is_load) return;
  if (const auto tail = store_.recover(); tail && tail->source == kLoadIsSent)
    store_.remove_files();
}

std::vector<UpstreamRequest> LocalOutlet::take_requests() {
  std::vector<UpstreamRequest> requests;
  while (const auto note = requests_.take()) requests.push_back(decode_request(*note));
  return requests;
}

void send_upstream(const trail::Name& trail, const UpstreamRequest& request) {
  net::Mailbox::post(home::request_socket(trail), encode_request(request));
}

}  // namespace trailspan::protocol
