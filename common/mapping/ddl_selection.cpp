#include "common/mapping/ddl_selection.h"

#include <algorithm>
#include <array>

namespace trailspan::mapping {

bool goes_by_name(const DdlObject& object, const DdlPlace& place) {
  constexpr auto kNamed = std::to_array<std::string_view>(
      {kTableType, "VIEW", "MATERIALIZED VIEW", "VIRTUAL TABLE", "FUNCTION", "PROCEDURE"});
  return place.owner || std::ranges::count(kNamed, object.type) > 0;
}

DdlSubject subject_of(const Rules& rules, const DdlObject& object, const DdlPlace& place) {
  DdlSubject subject{.action = object.action(), .type = object.type, .names = {place.name}};
  if (place.owner) subject.names.push_back(*place.owner);
  if (goes_by_name(object, place)) {
    if (!rules.taken_as(place.name, place.owner)) subject.scope = DdlScope::unmapped;
  } else if (rules.excludes(place.name) ||
             (!place.name.schema.empty() && rules.for_schema(place.name.schema) == nullptr)) {
    subject.scope = DdlScope::other;
  }
  return subject;
}

DdlSubject subject_of(DdlSubject whole, const DdlStep& step) {
  if (step.type.empty()) return whole;
  whole.action = step.action;
  whole.type = step.type;
  whole.names.push_back({whole.names.front().schema, step.name});
  return whole;
}

std::optional<DdlObject> select_ddl(const Rules& rules, DdlObject object) {
  const auto takes = [&](const DdlSubject& subject) { return includes(rules.ddl, subject); };
  const DdlSubject whole = subject_of(rules, object, object.place());
  bool is_taken = false;
  for (std::optional<DdlPlace>* place : {&object.before, &object.after}) {
    if (!*place) continue;
    (*place)->is_taken = (*place)->is_taken && takes(subject_of(rules, object, **place));
    is_taken = is_taken || (*place)->is_taken;
  }
  const auto is_left_out = [&](const DdlStep& step) {
    return step.type.empty() ? !is_taken : !takes(subject_of(whole, step));
  };
  std::erase_if(object.steps, is_left_out);
  std::erase_if(object.creation, is_left_out);
  object.omits_indexes = object.omits_indexes || is_left_out({.type = std::string{kIndexType},
                                                              .action = DdlAction::create});
  if (is_taken) return object;
  if (object.action() != DdlAction::alter || object.steps.empty()) return std::nullopt;
  // Only its indexes or triggers are wanted.
  const DdlPlace place{object.place().name, object.place().owner};
  return DdlObject{.type = object.type, .before = place, .after = place, .steps = object.steps};
}

}  // namespace trailspan::mapping
