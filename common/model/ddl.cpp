#include "common/model/ddl.h"

#include "common/base/bytes.h"
#include "common/base/text.h"

namespace trailspan {
namespace {

void encode_steps(ByteWriter out, const std::vector<DdlStep>& steps) {
  out.varint(steps.size());
  for (const auto& [sql, need, order, what, type, name, action] : steps)
    out.blob(sql).fixed(need).varint(order).blob(what).blob(type).blob(name).fixed(action);
}

std::vector<DdlStep> decode_steps(ByteReader& in) {
  std::vector<DdlStep> steps;
  for (auto left = in.varint(); left > 0; --left) {
    const DdlStep& step = steps.emplace_back(DdlStep{.sql = in.text(),
                                                     .need = in.fixed<DdlStep::Need>(),
                                                     .order = in.varint(),
                                                     .what = in.text(),
                                                     .type = in.text(),
                                                     .name = in.text(),
                                                     .action = in.fixed<DdlAction>()});
    if (step.need < DdlStep::Need::required || step.need > DdlStep::Need::check ||
        step.action < DdlAction::create || step.action > DdlAction::drop)
      in.malformed("a step is of an unknown kind");
  }
  return steps;
}

void encode_place(ByteWriter out, const std::optional<DdlPlace>& place) {
  out.flag(place.has_value());
  if (!place) return;
  out.blob(place->name.schema).blob(place->name.name).flag(place->owner.has_value());
  if (place->owner) out.blob(place->owner->schema).blob(place->owner->name);
  out.blob(place->outline).flag(place->is_taken);
}

std::optional<DdlPlace> decode_place(ByteReader& in) {
  if (!in.flag()) return std::nullopt;
  DdlPlace place{.name = {in.text(), in.text()}};
  if (in.flag()) place.owner = {in.text(), in.text()};
  place.outline = in.text();
  place.is_taken = in.flag();
  return place;
}

}  // namespace

std::string DdlObject::title() const {
  const TableName& name = place().name;
  const bool has_both = !name.schema.empty() && !name.name.empty();
  return to_lower(type) + " " + (has_both ? name.text() : name.schema + name.name) + arguments;
}

std::string Ddl::encode() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.blob(engine).texts(schemas).varint(objects.size());
  for (const DdlObject& object : objects) {
    out.blob(object.type).blob(object.arguments);
    encode_place(out, object.before);
    encode_place(out, object.after);
    encode_steps(out, object.steps);
    encode_steps(out, object.creation);
    out.flag(object.is_rewritten).flag(object.omits_indexes).flag(object.is_observed);
  }
  return bytes;
}

Ddl Ddl::decode(std::string_view bytes) {
  ByteReader in{bytes, "a DDL record"};
  Ddl ddl{.engine = in.text(), .schemas = in.texts()};
  for (auto left = in.varint(); left > 0; --left) {
    const DdlObject& object = ddl.objects.emplace_back(DdlObject{.type = in.text(),
                                                                 .arguments = in.text(),
                                                                 .before = decode_place(in),
                                                                 .after = decode_place(in),
                                                                 .steps = decode_steps(in),
                                                                 .creation = decode_steps(in),
                                                                 .is_rewritten = in.flag(),
                                                                 .omits_indexes = in.flag(),
                                                                 .is_observed = in.flag()});
    // A replicat that trusts no SQL still renames tables.
    if (object.type == kTableType && !object.arguments.empty())
      in.malformed("a table has arguments");
    if (!object.before && !object.after) in.malformed("an object has no name");
  }
  return ddl;
}

}  // namespace trailspan
