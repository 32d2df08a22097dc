// What HTTPPORT serves. The page itself never changes: its script draws it from /status.json.
#pragma once

#include "common/net/http.h"
#include "manager/overview.h"

namespace trailspan::manager {

std::optional<net::Document> serve_status(std::string_view path, Supervisor& supervisor,
                                          SourceAlerts& sources);

}  // namespace trailspan::manager
