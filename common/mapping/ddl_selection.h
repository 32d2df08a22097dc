// The part of a source's DDL that one group takes.
#pragma once

#include "common/mapping/rules.h"

namespace trailspan::mapping {

// Whether TABLE and MAP statements may name objects of this type one by one. The others, which
// any table may need, go with their schema.
bool goes_by_name(const DdlObject& object, const DdlPlace& place);

DdlSubject subject_of(const Rules& rules, const DdlObject& object, const DdlPlace& place);
// For a step of that object.
DdlSubject subject_of(DdlSubject whole, const DdlStep& step);

// Nothing if none of it is taken. A place that is not taken is marked so: the object has then come
// into the group's view, or gone out of it.
std::optional<DdlObject> select_ddl(const Rules& rules, DdlObject object);

}  // namespace trailspan::mapping
