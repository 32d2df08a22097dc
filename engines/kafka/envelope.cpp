#include "engines/kafka/envelope.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/command_line.h"
#include "engines/kafka/json.h"

namespace trailspan::kafka {
namespace {

constexpr const char* kKeyStart =
    R"({{"schema":{{"type":"struct","fields":[{}],"optional":false,"name":"{}.Key"}},"payload":)";

constexpr const char* kValueStart =
    R"({{"schema":{{"type":"struct","fields":[)"
    R"({{"type":"struct","fields":[{0}],"optional":true,"name":"{1}.Value","field":"before"}},)"
    R"({{"type":"struct","fields":[{0}],"optional":true,"name":"{1}.Value","field":"after"}},)"
    R"({{"type":"struct","fields":[{2}],"optional":false,"name":"io.debezium.connector.{3}.Source","field":"source"}},)"
    R"({{"type":"string","optional":false,"field":"op"}},{{"type":"int64","optional":true,"field":"ts_ms"}})"
    R"(],"optional":false,"name":"{1}.Envelope","version":1}},"payload":)";

std::string describe_source() {
  std::vector<std::string> fields;
  for (const auto& [name, type, is_optional] : {std::tuple{"version", "string", false},
                                                {"connector", "string", false},
                                                {"name", "string", false},
                                                {"db", "string", false},
                                                {"schema", "string", false},
                                                {"table", "string", false},
                                                {"ts_ms", "int64", false},
                                                {"snapshot", "string", true},
                                                {"txId", "int64", true},
                                                {"lsn", "int64", true},
                                                {"csn", "string", true},
                                                {"ordinal", "int64", true}})
    fields.push_back(
        fmt::format(R"({{"type":"{}","optional":{},"field":"{}"}})", type, is_optional, name));
  return join(fields, ",");
}

void append_if_any(std::string& json, std::optional<std::uint64_t> number) {
  number ? append_number(json, static_cast<std::int64_t>(*number)) : void(json += "null");
}

std::optional<std::uint64_t> lsn_of(std::string_view csn) {
  const std::size_t slash = csn.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  return parse_number(csn.substr(0, slash), 16).value_or(0) << 32U |
         parse_number(csn.substr(slash + 1), 16).value_or(0);
}

}  // namespace

Envelope::Envelope(const Route& route, const Style& style)
    : key_{members(route, route.key_kind == KeyKind::whole_row ? ColumnList{} : route.key, style)},
      columns_{members(route, route.copied_columns(), style)} {
  const std::string connector = route.source != nullptr ? route.source->engine : "trailspan";
  source_start_ = fmt::format(
      R"(,"source":{{"version":"{0}","connector":{1},"name":{2},"db":{3},"schema":{3},"table":{4},"ts_ms":)",
      version(), json_string(connector), json_string(style.prefix),
      json_string(route.target.schema), json_string(route.target.name));
  if (!style.has_schemas) return;
  const std::string topic = style.topic_for(route.target);
  const std::string quoted = json_string(connector);
  key_start_ = fmt::format(kKeyStart, describe(key_), topic);
  value_start_ = fmt::format(kValueStart, describe(columns_), topic, describe_source(),
                             quoted.substr(1, quoted.size() - 2));
}

// An old row leaves out what the source has not logged, so such a column must be optional.
std::vector<Envelope::Member> Envelope::members(const Route& route, const ColumnList& columns,
                                                const Style& style) {
  std::vector<Member> all;
  for (const std::size_t i : columns) {
    const Column& column = route.source->columns[i];
    const std::string& name = route.target_columns[i];
    all.push_back({i, name, json_string(name) + ':', Field::of(column, style),
                   column.nullable || std::ranges::count(route.key, i) == 0});
  }
  return all;
}

std::string Envelope::describe(const std::vector<Member>& members) {
  std::vector<std::string> fields;
  fields.reserve(members.size());
  for (const Member& each : members) {
    fields.push_back(fmt::format(R"({{{},"optional":{},"field":{}}})", each.field.schema,
                                 each.is_optional, json_string(each.name)));
  }
  return join(fields, ",");
}

void Envelope::append_row(std::string& json, const std::vector<Member>& members, const Cell* row,
                          const Cell* earlier) {
  if (row == nullptr) {
    json += "null";
    return;
  }
  json += '{';
  for (const Member& each : members) {
    const Cell cell =
        row[each.column].sent() || earlier == nullptr ? row[each.column] : earlier[each.column];
    if (!cell.sent() && (earlier == nullptr || each.field.placeholder.empty())) continue;
    if (json.back() != '{') json += ',';
    json += each.label;
    try {
      cell.has_value() ? each.field.append(json, cell.value())
                       : void(json += cell.sent() ? "null" : each.field.placeholder);
    } catch (const Unfit& unfit) {
      throw Rejection::of(unfit, each.name);
    }
  }
  json += '}';
}

void Envelope::write_key(std::string& json, const Cell* row, bool with_schema) const {
  json.clear();
  if (with_schema) json = key_start_;
  const bool is_wrapped = !json.empty();
  append_row(json, key_, row);
  if (is_wrapped) json += '}';
}

void Envelope::write_value(std::string& json, char operation, RowChange row,
                           const Provenance& provenance, std::uint64_t ordinal) const {
  const auto milliseconds = [](Timestamp time) { return time.time_since_epoch() / 1ms; };
  const bool has_before = operation == 'd' || (operation == 'u' && row.before != row.after);
  json.assign(value_start_).append(R"({"before":)");
  append_row(json, columns_, has_before ? row.before : nullptr);
  append_row(json += R"(,"after":)", columns_, operation == 'd' ? nullptr : row.after, row.before);
  append_number(json += source_start_, milliseconds(provenance.time));
  json += provenance.is_loaded ? R"(,"snapshot":"true","txId":)" : R"(,"snapshot":"false","txId":)";
  append_if_any(json, parse_number(provenance.transaction_id));
  append_if_any(json += R"(,"lsn":)", lsn_of(provenance.csn));
  append_string(json += R"(,"csn":)", provenance.csn);
  append_if_any(json += R"(,"ordinal":)",
                provenance.ordinal > 0 ? std::optional{ordinal} : std::nullopt);
  (json += R"(},"op":")") += operation;
  append_number(json += R"(","ts_ms":)", milliseconds(wall_clock()));
  json += value_start_.empty() ? "}" : "}}";
}

}  // namespace trailspan::kafka
