// Other products' keywords: those that have no meaning here, and those that are refused.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parameter_parts.h"

namespace trailspan::params {
namespace {

// Stops at another parameter, which may share the line and must not be lost.
void skip_arguments(Cursor& in, Settings& /*settings*/) {
  const auto comes_next = [&](std::string_view name) {
    return equal_ignoring_case(in.peek().text, name);
  };
  while (!in.at_end() && std::ranges::none_of(parameters(), comes_next, &Parameter::name) &&
         std::ranges::none_of(refused_parameters(), comes_next)) {
    in.take();
  }
}

void port_list(Cursor& in, Settings& /*settings*/) {
  do {
    if (in.text("ports").find_first_not_of("0123456789-") == std::string::npos) continue;
    throw in.error(
        {.failed = fmt::format("'{}' is not a port or a range of ports", in.previous().text),
         .remedy = "Write a range with a plain hyphen, as in 7810-7815."});
  } while (!in.at_end() && in.peek().text.find_first_of("0123456789-\xE2") == 0);
}

constexpr Parameter inert(std::string_view name, Role used_by, void (*read)(Cursor&, Settings&),
                          std::string_view why) {
  return {.name = name, .used_by = used_by, .read = read, .no_effect = why};
}

constexpr std::string_view kIsDefault = "that is what always happens";
constexpr std::string_view kSelfDescribing = "trails carry their table definitions";
constexpr std::string_view kNoPolling = "changes are passed on as soon as they are durable";
constexpr std::string_view kSelfSizing = "buffers and threads need no tuning";
constexpr std::string_view kOwnObjects = "Trailspan keeps its objects in the schema trailspan";
constexpr std::string_view kCheckpoints = "every commit is a checkpoint";
constexpr std::string_view kNoTables = "no such table is kept";
constexpr std::string_view kNoSplit = "a transaction is never split";

constexpr auto kParameters = std::to_array<Parameter>({
    inert("APPLYNOOPUPDATES", Role::replicat, nothing, kIsDefault),
    inert("ALLOWNOOPUPDATES", Role::replicat, nothing, kIsDefault),
    inert("BULKLOAD", Role::replicat, skip_arguments, kIsDefault),
    inert("DYNAMICRESOLUTION", kGroups, nothing, kIsDefault),
    inert("GETAPPLOPS", kWriters, nothing, kIsDefault),
    inert("PASSTHRU", Role::pump, nothing, kIsDefault),
    inert("TRANLOG", Role::extract, nothing, kIsDefault),
    inert("USEANSISQLQUOTES", Role::globals, nothing, kIsDefault),
    inert("WILDCARDRESOLVE", kGroups, skip_arguments, "wildcards are resolved as tables appear"),
    inert("ASSUMETARGETDEFS", Role::replicat, nothing, kSelfDescribing),
    inert("SOURCEDEFS", kGroups, skip_arguments, kSelfDescribing),
    inert("TARGETDEFS", kWriters, skip_arguments, kSelfDescribing),
    inert("BR", Role::extract, skip_arguments, kSelfSizing),
    inert("CACHEMGR", kGroups, skip_arguments, kSelfSizing),
    inert("NUMFILES", kGroups, skip_arguments, kSelfSizing),
    inert("THREADOPTIONS", Role::extract, skip_arguments, kSelfSizing),
    inert("APPLY_PARALLELISM", Role::replicat, skip_arguments, kSelfSizing),
    inert("MAP_PARALLELISM", Role::replicat, skip_arguments, kSelfSizing),
    inert("MAX_APPLY_PARALLELISM", Role::replicat, skip_arguments, kSelfSizing),
    inert("MIN_APPLY_PARALLELISM", Role::replicat, skip_arguments, kSelfSizing),
    inert("NODYNSQL", Role::replicat, nothing, kSelfSizing),
    inert("CHECKPOINTSECS", kGroups, skip_arguments, kCheckpoints),
    inert("RECOVERYOPTIONS", kWriters, skip_arguments, kCheckpoints),
    inert("CHECKPOINTTABLE", Role::globals, skip_arguments, kOwnObjects),
    inert("GGSCHEMA", Role::globals, skip_arguments, kOwnObjects),
    inert("HEARTBEATTABLE", Role::globals, skip_arguments, kNoTables),
    inert("PURGEDDLHISTORY", Role::manager, skip_arguments, kNoTables),
    inert("PURGEMARKERHISTORY", Role::manager, skip_arguments, kNoTables),
    inert("ALLOWOUTPUTDIR", Role::globals, skip_arguments,
          "ADD PEER says which trails a peer may write"),
    inert("ENABLEMONITORING", Role::globals, nothing, "ggsci --json gives the figures"),
    inert("DYNAMICPORTLIST", Role::manager, port_list, "all traffic uses PORT"),
    inert("EOFDELAY", kGroups, skip_arguments, kNoPolling),
    inert("EOFDELAYCSECS", kGroups, skip_arguments, kNoPolling),
    inert("FLUSHCSECS", kWriters, skip_arguments, kNoPolling),
    inert("FLUSHSECS", kWriters, skip_arguments, kNoPolling),
    inert("FETCHOPTIONS", Role::extract, skip_arguments, "no value is ever fetched from a table"),
    inert("GETENV", kGroups, skip_arguments, "a variable may hold a password, so none is reported"),
    inert("INITIALLOADOPTIONS", Role::extract, skip_arguments, "a load always reads one snapshot"),
    inert("MAXTRANSOPS", Role::replicat, skip_arguments, kNoSplit),
    inert("SPLIT_TRANS_RECS", Role::replicat, skip_arguments, kNoSplit),
    inert("NOPASSTHRU", Role::pump, nothing, "a pump looks into rows only where TABLE asks it to"),
    inert("PURGEOLDEXTRACTS", kGroups, skip_arguments, "only the manager purges, by its own file"),
    inert("SOURCECATALOG", kGroups, skip_arguments, "a trail holds one database"),
    inert("SPECIALRUN", Role::extract, set_flag<&Settings::needs_no_name, true>,
          "add the extract as a group; BEGIN and END bound its run"),
    inert("STARTUPVALIDATIONDELAY", Role::manager, skip_arguments, "START waits for the outcome"),
    inert("UPDATERECORDFORMAT", kWriters, skip_arguments, "one record holds both images"),
});

constexpr auto kRefused = std::to_array<std::string_view>(
    {"CHARSET", "COLMATCH", "CUSEREXIT", "DDLSUBST", "DEFSFILE", "EXCLUDEWILDCARDOBJECTSONLY",
     "IGNOREAPPLOPS", "MACROCHAR", "NOUSEANSISQLQUOTES", "OVERRIDE", "SHOWSYNTAX", "SOURCECHARSET",
     "SQLEXEC"});

}  // namespace

std::span<const Parameter> inert_parameters() { return kParameters; }

std::span<const std::string_view> refused_parameters() { return kRefused; }

}  // namespace trailspan::params
