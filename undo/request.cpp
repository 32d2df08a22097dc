#include "undo/request.h"

namespace trailspan::undo {

std::string Request::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.blob(group.text()).flag(applies);
  for (const auto& moment : {selection.begin, selection.end}) {
    out.flag(moment.has_value());
    if (moment) trail::encode(out, *moment);
  }
  for (const mapping::TablePattern& each : selection.tables) out.blob(each.spelling());
  return bytes;
}

Request Request::decode(ByteReader in) {
  Request request{.group = GroupName{in.blob()}, .applies = in.flag()};
  for (auto* moment : {&request.selection.begin, &request.selection.end}) {
    if (in.flag()) *moment = trail::decode_moment(in);
  }
  while (!in.empty()) {
    const auto pattern = mapping::parse_table_pattern(in.blob());
    if (!pattern) in.malformed("it names no table");
    request.selection.tables.push_back(*pattern);
  }
  return request;
}

}  // namespace trailspan::undo
