// The groups that replicate from a flow's target back to its source. Each home adds its own half,
// as retired groups, and can do so again after an interruption.
#pragma once

#include "manager/flow.h"

namespace trailspan::manager {

// What the way back takes, and where it puts that.
struct NameBack {
  TableName copy{};
  TableName original{};
  bool is_whole_schema = false;

  auto operator<=>(const NameBack&) const = default;
};

struct WayBack {
  std::set<NameBack> names{};
  trail::Name trail{};
  bool has_ddl = false;
};

// How the forward extract captures, which the reverse one copies.
struct CaptureStyle {
  bool logs_rows = false;
  bool encrypts = false;
  bool has_ddl = false;

  static CaptureStyle of(const params::Settings& extract);
};

WayBack plan_way_back(const Command& command, const Half& applying, const Captured& captured,
                      const TablePairs& tables);

// The group of this home that mirrors `other` on the half's database, if there is one.
std::optional<GroupName> find_reverse(const Command& command, const Half& half,
                                      const GroupName& other);

GroupName add_reverse_replicat(const Command& command, const Half& capturing, const WayBack& way);
// With a `host`, it writes its trail in that home.
GroupName add_reverse_extract(const Command& command, const Half& applying, const WayBack& way,
                              const GroupName& extract, const CaptureStyle& style,
                              const std::optional<params::RemoteHost>& host);

}  // namespace trailspan::manager
