#include "common/params/parameters.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/table_statements.h"

namespace trailspan::params {
namespace {

constexpr Range kCounts{0, 1'000'000};

void group(Cursor& in, Settings& settings) { settings.group = read_group_name(in); }
void database(Cursor& in, Settings& settings) { read_database(in, settings.login); }
void user(Cursor& in, Settings& settings) { read_user(in, settings.login); }
void alias(Cursor& in, Settings& settings) { settings.login.alias = read_alias(in); }
void remote_host(Cursor& in, Settings& settings) { settings.remote = read_remote_host(in); }
void nothing(Cursor& /*in*/, Settings& /*settings*/) {}

template <bool Settings::* kSwitch, bool kValue>
void set(Cursor& /*in*/, Settings& settings) {
  settings.*kSwitch = kValue;
}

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

void set_output(Cursor& in, Settings& settings, OutputTrail output) {
  if (settings.output) {
    throw in.error({.failed = "a group writes only one trail",
                    .remedy = "Keep one, and add a pump for each further destination."});
  }
  settings.output = std::move(output);
}

template <bool kRemote>
void output_trail(Cursor& in, Settings& settings) {
  set_output(in, settings, {.remote = kRemote});
  OutputTrail& output = *settings.output;
  output.name = in.trail_name();
  in.options({{"MEGABYTES", [&] { output.megabytes = in.number("a size", kMegabytes); }},
              {"FORMAT",
               [&] {
                 settings.notices.push_back(in.place(in.previous()) +
                                            ": FORMAT has no effect: there is one trail format.");
                 in.expect("RELEASE");
                 in.text("a release");
               }},
              // Each load replaces the files of the last.
              {"PURGE"},
              {"MAXFILES", [&] { in.number("a count", kCounts); }}});
  in.refuse({"APPEND"});
}

void remote_task(Cursor& in, Settings& settings) {
  in.expect("REPLICAT");
  in.expect("GROUP");
  set_output(in, settings, {.name = task_trail(read_group_name(in)), .remote = true});
  in.refuse({"PARAMS"});
}

void input_file(Cursor& in, Settings& settings) { settings.input = in.trail_name(); }

void end(Cursor& in, Settings& settings) {
  in.expect("RUNTIME");
  settings.ends_by_itself = true;
}

template <bool kTaken>
void replicates(Cursor& in, Settings& settings) {
  if (!settings.tables.included.empty() && settings.tables.takes_replicated != kTaken) {
    throw in.error(
        {.failed = "this holds for whole transactions, so it cannot differ between tables",
         .remedy = "Put it before the first TABLE."});
  }
  settings.tables.takes_replicated = kTaken;
}

void database_options(Cursor& in, Settings& settings) {
  in.expect("ENABLE_INSTANTIATION_FILTERING");
  settings.filters_by_instantiation = true;
}

void set_environment(Cursor& in, Settings& settings) {
  const bool enclosed = in.accept("(");
  std::string assignment = in.secret("NAME = value");  // it may well be PGPASSWORD
  // Blanks around the = make it one, two or three words.
  if (assignment.find('=') == std::string::npos) assignment += in.secret("= value");
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw in.error(
        {.failed = "SETENV needs a name and a value", .remedy = "Write SETENV (NAME = 'value')."});
  }
  std::string value = assignment.substr(equals + 1);
  if (value.size() >= 2 && (value.front() == '"' || value.front() == '\'') &&
      value.back() == value.front()) {
    value = value.substr(1, value.size() - 2);
  } else if (value.empty()) {
    value = in.secret("a value");
  }
  settings.environment[assignment.substr(0, equals)] = value;
  if (enclosed) in.expect(")");
}

void group_operations(Cursor& in, Settings& settings) {
  settings.operations_per_commit = std::max<std::uint64_t>(in.number("a count", kCounts), 1);
}

void batch_sql(Cursor& in, Settings& settings) {
  settings.set_based = true;
  const auto ignored = [&] {
    settings.notices.push_back(in.place(in.previous()) +
                               ": this option has no effect: GROUPTRANSOPS sizes the batches.");
    in.text("a number");
  };
  in.options({{"BATCHESPERQUEUE", ignored},
              {"BATCHTRANSOPS", ignored},
              {"BYTESPERQUEUE", ignored},
              {"OPSPERBATCH", ignored},
              {"OPSPERQUEUE", ignored}});
}

void port(Cursor& in, Settings& settings) {
  settings.port = static_cast<std::uint16_t>(in.number("a port", kPorts));
}

void autostart(Cursor& in, Settings& settings) {
  settings.autostart.push_back(read_group_pattern(in));
}

void autorestart(Cursor& in, Settings& settings) {
  RestartRule rule{.groups = read_group_pattern(in)};
  in.options({{"RETRIES", [&] { rule.retries = in.number("a count", kCounts); }},
              {"WAITMINUTES", [&] { rule.wait = in.duration(1min); }},
              {"WAITSECONDS", [&] { rule.wait = in.duration(1s); }},
              {"RESETMINUTES", [&] { rule.reset = in.duration(1min); }},
              {"RESETSECONDS", [&] { rule.reset = in.duration(1s); }}});
  settings.autorestart.push_back(std::move(rule));
}

void purge(Cursor& in, Settings& settings) {
  PurgeRule rule{.pattern = in.at_end() ? "./dirdat/*" : in.text("trails, such as ./dirdat/*")};
  in.options({{"USECHECKPOINTS"},
              {"MINKEEPFILES", [&] { rule.keep_files = in.number("a count", {1, kCounts.max}); }},
              {"MINKEEPMINUTES", [&] { rule.keep_time = in.duration(1min); }},
              {"MINKEEPHOURS", [&] { rule.keep_time = in.duration(1h); }},
              {"MINKEEPDAYS", [&] { rule.keep_time = in.duration(24h); }},
              {"FREQUENCYMINUTES", [&] { rule.frequency = in.duration(1min); }},
              {"FREQUENCYHOURS", [&] { rule.frequency = in.duration(1h); }}});
  in.refuse({"NOUSECHECKPOINTS"});
  settings.purge.push_back(std::move(rule));
}

void check_minutes(Cursor& in, Settings& settings) { settings.purge_interval = in.duration(1min); }

void named_database(Cursor& in, Settings& settings) {
  const std::string name = to_upper(in.text("a short name"));
  settings.databases[name] = in.text("a database's URL");
}

constexpr std::string_view kIsDefault = "that is what always happens";
constexpr std::string_view kSelfDescribing = "trails carry their table definitions";
constexpr std::string_view kNoPolling = "changes are passed on as soon as they are durable";
constexpr std::string_view kSelfSizing = "buffers and threads need no tuning";
constexpr std::string_view kOwnObjects = "Trailspan keeps its objects in the schema trailspan";
constexpr std::string_view kSeeStats = "STATS shows the counts";
constexpr std::string_view kSeeInfo = "INFO shows states and lag";
constexpr std::string_view kNoDiscards = "no row is ever discarded";

constexpr auto kParameters = std::to_array<Parameter>({
    {"EXTRACT", kWriters, group},
    {"REPLICAT", Role::replicat, group},
    {"SOURCEDB", kWriters, database},
    {"TARGETDB", Role::replicat, database},
    {"USERID", kGroups, user},
    {"USERIDALIAS", kGroups, alias},
    {"SETENV", kGroups, set_environment},
    {"EXTTRAIL", kWriters, output_trail<false>},
    {"RMTTRAIL", kWriters, output_trail<true>},
    {"RMTHOST", kWriters, remote_host},

    {"GETREPLICATES", Role::extract, replicates<true>},
    {"IGNOREREPLICATES", Role::extract, replicates<false>},

    {"GROUPTRANSOPS", Role::replicat, group_operations},
    {"BATCHSQL", Role::replicat, batch_sql},
    {"NOBATCHSQL", Role::replicat, set<&Settings::set_based, false>},

    {"DBOPTIONS", Role::replicat, database_options},

    {"SOURCEISTABLE", Role::extract, set<&Settings::is_task, true>},
    {"EXTFILE", Role::extract, output_trail<false>},
    {"RMTFILE", Role::extract, output_trail<true>},
    {"RMTTASK", Role::extract, remote_task},
    {"SPECIALRUN", Role::replicat, set<&Settings::is_task, true>},
    {"EXTFILE", Role::replicat, input_file},
    {"END", Role::replicat, end},
    {"PORT", Role::manager, port},
    {"AUTOSTART", Role::manager, autostart},
    {"AUTORESTART", Role::manager, autorestart},
    {"PURGEOLDEXTRACTS", Role::manager, purge},
    {"CHECKMINUTES", Role::manager, check_minutes},
    {"DATABASE", Role::globals, named_database},

    {"APPLYNOOPUPDATES", Role::replicat, nothing, "", "", kIsDefault},
    {"ASSUMETARGETDEFS", Role::replicat, nothing, "", "", kSelfDescribing},
    {"BR", Role::extract, skip_arguments, "", "", kSelfSizing},
    {"BULKLOAD", Role::replicat, skip_arguments, "", "", kIsDefault},
    {"CACHEMGR", kGroups, skip_arguments, "", "", kSelfSizing},
    {"CHECKPOINTSECS", kGroups, skip_arguments, "", "", "every commit is a checkpoint"},
    {"CHECKPOINTTABLE", Role::globals, skip_arguments, "", "", kOwnObjects},
    {"DISCARDFILE", kGroups, skip_arguments, "", "", kNoDiscards},
    {"DISCARDROLLOVER", kGroups, skip_arguments, "", "", kNoDiscards},
    {"DOWNREPORTHOURS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"DOWNREPORTMINUTES", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"DYNAMICPORTLIST", Role::manager, skip_arguments, "", "", "all traffic uses PORT"},
    {"DYNAMICRESOLUTION", kGroups, nothing, "", "", kIsDefault},
    {"EOFDELAY", kGroups, skip_arguments, "", "", kNoPolling},
    {"EOFDELAYCSECS", kGroups, skip_arguments, "", "", kNoPolling},
    {"FLUSHCSECS", kWriters, skip_arguments, "", "", kNoPolling},
    {"FLUSHSECS", kWriters, skip_arguments, "", "", kNoPolling},

    {"GGSCHEMA", Role::globals, skip_arguments, "", "", kOwnObjects},
    {"INITIALLOADOPTIONS", Role::extract, skip_arguments, "", "",
     "a load always reads one snapshot"},
    {"LAGCRITICALHOURS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGCRITICALMINUTES", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGCRITICALSECONDS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGINFOHOURS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGINFOMINUTES", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGINFOSECONDS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGREPORTHOURS", Role::manager, skip_arguments, "", "", kSeeInfo},
    {"LAGREPORTMINUTES", Role::manager, skip_arguments, "", "", kSeeInfo},

    {"MAXTRANSOPS", Role::replicat, skip_arguments, "", "", "a transaction is never split"},

    {"NOPASSTHRU", Role::pump, nothing, "", "", "a pump never decodes rows"},
    {"NUMFILES", kGroups, skip_arguments, "", "", kSelfSizing},
    {"PASSTHRU", Role::pump, nothing, "", "", kIsDefault},
    {"REPORT", kGroups, skip_arguments, "", "", kSeeStats},
    {"REPORTCOUNT", kGroups, skip_arguments, "", "", kSeeStats},
    {"REPORTROLLOVER", kGroups, skip_arguments, "", "", "each start begins a new report"},
    {"SOURCECATALOG", kGroups, skip_arguments, "", "", "a trail holds one database"},
    {"SOURCEDEFS", kGroups, skip_arguments, "", "", kSelfDescribing},
    {"STARTUPVALIDATIONDELAY", Role::manager, skip_arguments, "", "",
     "START waits for the outcome"},
    {"STATOPTIONS", kGroups, skip_arguments, "", "", kSeeStats},
    {"THREADOPTIONS", Role::extract, skip_arguments, "", "", kSelfSizing},
    {"UPDATERECORDFORMAT", kWriters, skip_arguments, "", "", "one record holds both images"},
    {"WARNLONGTRANS", Role::extract, skip_arguments, "", "",
     "open transactions stay in the source"},
});

constexpr auto kRefused =
    std::to_array<std::string_view>({"ACCESSRULE",       "BEGIN",         "COLMATCH",
                                     "CUSEREXIT",        "DDL",           "DDLERROR",
                                     "DDLOPTIONS",       "DECRYPTTRAIL",  "DEFSFILE",
                                     "ENCRYPTTRAIL",     "EXCLUDETAG",    "IGNOREDELETES",
                                     "IGNOREINSERTS",    "IGNOREUPDATES", "INCLUDE",
                                     "INSERTALLRECORDS", "INSERTDELETES", "INSERTMISSINGUPDATES",
                                     "INSERTUPDATES",    "MACRO",         "OBEY",
                                     "OVERRIDE",         "REPERROR",      "SEQUENCE",
                                     "SOURCECHARSET",    "SQLEXEC",       "TRANLOGOPTIONS",
                                     "UPDATEDELETES"});

}  // namespace

std::span<const Parameter> parameters() {
  static const std::vector<Parameter> kAll = [] {
    std::vector<Parameter> all{table_parameters().begin(), table_parameters().end()};
    all.insert(all.end(), kParameters.begin(), kParameters.end());
    return all;
  }();
  return kAll;
}

std::span<const std::string_view> refused_parameters() { return kRefused; }

}  // namespace trailspan::params
