// The parameters of every group, and of replicats.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parameter_parts.h"
#include "common/params/two_site_parameters.h"

namespace trailspan::params {
namespace {

void group(Cursor& in, Settings& settings) { settings.group = read_group_name(in); }
void database(Cursor& in, Settings& settings) { read_database(in, settings.login); }
void user(Cursor& in, Settings& settings) { read_user(in, settings.login); }
void alias(Cursor& in, Settings& settings) { settings.login.alias = read_alias(in); }

void input_file(Cursor& in, Settings& settings) { settings.input = in.trail_name(); }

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
    note_no_effect(in, settings, "GROUPTRANSOPS sizes the batches");
    in.text("a number");
  };
  in.options({{"BATCHESPERQUEUE", ignored},
              {"BATCHTRANSOPS", ignored},
              {"BYTESPERQUEUE", ignored},
              {"OPSPERBATCH", ignored},
              {"OPSPERQUEUE", ignored}});
}

void begin(Cursor& in, Settings& settings) { settings.begin = in.time(); }

void end(Cursor& in, Settings& settings) {
  settings.ends_at_runtime = in.accept("RUNTIME");
  settings.end = settings.ends_at_runtime ? std::nullopt : std::optional{in.time()};
}

void decrypt(Cursor& in, Settings& settings) {
  accept_cipher(in);
  in.refuse({"KEYNAME"});
  settings.requires_encryption = true;
}

void database_options(Cursor& in, Settings& settings) {
  for (const Token* last = nullptr; std::exchange(last, &in.peek()) != &in.peek();) {
    if (in.accept("ENABLE_INSTANTIATION_FILTERING")) settings.filters_by_instantiation = true;
    if (in.accept("SETTAG")) read_own_tag(in, settings);
    if (in.accept("SUPPRESSTRIGGERS") || in.accept("DEFERREFCONST") || in.accept("LIMITROWS"))
      note_no_effect(in, settings, "that is what always happens");
    skip_tuning(in, settings, {"ALLOWUNUSEDCOLUMN", "ALLOWNOLOGGING"},
                {"INTEGRATEDPARAMS", "LOBBUFSIZE", "XMLBUFSIZE"});
  }
  in.refuse({"CONNECTIONPORT", "HOST", "NOLIMITROWS", "NOSUPPRESSTRIGGERS"});
}

// AT hh:mm, ON a day, or both.
Schedule read_schedule(Cursor& in) {
  Schedule schedule;
  const auto read = [&](const char* what, const char* format) {
    const std::string typed = in.text(what);
    std::tm fields{};
    const char* const rest = strptime(typed.c_str(), format, &fields);
    if (rest == nullptr || *rest != '\0')
      throw in.error({.failed = fmt::format("'{}' is not {}", typed, what)});
    return fields;
  };
  const Token* const first = &in.peek();
  in.options({{"AT",
               [&] {
                 const std::tm time = read("a time of day, such as 23:30", "%H:%M");
                 schedule.hour = time.tm_hour;
                 schedule.minute = time.tm_min;
               }},
              {"ON", [&] { schedule.weekday = read("a day, such as SUNDAY", "%a").tm_wday; }}});
  if (&in.peek() == first) throw in.unexpected("AT or ON");
  return schedule;
}

void report(Cursor& in, Settings& settings) {
  settings.reporting.statistics.push_back(read_schedule(in));
}

void report_rollover(Cursor& in, Settings& settings) {
  settings.reporting.rollovers.push_back(read_schedule(in));
}

void report_count(Cursor& in, Settings& settings) {
  Reporting& reporting = settings.reporting;
  in.accept("EVERY");
  const std::uint64_t count = in.number("a count", {1, 1'000'000'000});
  const auto times = static_cast<std::int64_t>(count);
  if (in.accept("RECORDS") || in.accept("RECORD")) {
    reporting.count_every_records = count;
  } else if (in.accept("SECONDS") || in.accept("SECOND")) {
    reporting.count_every = times * 1s;
  } else if (in.accept("MINUTES") || in.accept("MINUTE")) {
    reporting.count_every = times * 1min;
  } else if (in.accept("HOURS") || in.accept("HOUR")) {
    reporting.count_every = times * 1h;
  } else {
    throw in.unexpected("RECORDS, SECONDS, MINUTES or HOURS");
  }
  reporting.shows_rate = in.accept("RATE") || reporting.shows_rate;
}

void statistics_options(Cursor& in, Settings& settings) {
  const auto inert = [&] { note_no_effect(in, settings, "STATS shows all that is counted"); };
  in.options({{"RESETREPORTSTATS", [&] { settings.reporting.resets_statistics = true; }},
              {"NORESETREPORTSTATS", [&] { settings.reporting.resets_statistics = false; }},
              {"REPORTFETCH", inert},
              {"NOREPORTFETCH", inert},
              {"REPORTDETAIL", inert},
              {"NOREPORTDETAIL", inert},
              {"REPORTCHARCONV", inert},
              {"NOREPORTCHARCONV", inert}});
}

void discard_file(Cursor& in, Settings& settings) {
  Discarding& discarding = settings.discarding;
  discarding.is_off = false;
  if (!in.at_end() && !is(in.peek(), "APPEND") && !is(in.peek(), "PURGE"))
    discarding.file = in.text("a file");
  in.options({{"APPEND", [&] { discarding.purges = false; }},
              {"PURGE", [&] { discarding.purges = true; }},
              {"MEGABYTES", [&] { discarding.megabytes = in.number("a size", kMegabytes); }},
              {"MAXBYTES", [&] {
                 discarding.megabytes =
                     1 + in.number("a size", {1, kMegabytes.max * kMegabyte}) / kMegabyte;
               }}});
}

void no_discard_file(Cursor& /*in*/, Settings& settings) { settings.discarding.is_off = true; }

void discard_rollover(Cursor& in, Settings& settings) {
  settings.discarding.rollovers.push_back(read_schedule(in));
}

constexpr std::string_view kSchedule = "{AT hh:mm | ON day | AT hh:mm ON day}";
constexpr std::string_view kDatabase =
    "A libpq URL such as postgresql://user@host:port/db, sqlite:PATH, or a name from GLOBALS.";
constexpr std::string_view kNoDiscards = "only a replicat discards rows";

constexpr auto kParameters = std::to_array<Parameter>({
    {"EXTRACT", kWriters, group, "name", "The group that the file is for."},
    {"REPLICAT", Role::replicat, group, "name", "The group that the file is for."},
    {"SOURCEDB", kWriters, database, "database", kDatabase},
    {"TARGETDB", Role::replicat, database, "database", kDatabase},
    {"USERID", kGroups, user, "user[@database] [, PASSWORD password [, ENCRYPTKEY DEFAULT]]",
     "Overrides the URL's user and password. With ENCRYPTKEY or a cipher's name, the password is "
     "what ENCRYPT PASSWORD has printed in this home."},
    {"USERIDALIAS", kGroups, alias, "alias [DOMAIN domain]",
     "The same, from the credential store."},
    {"SETENV", kGroups, set_environment, "(NAME = 'value')",
     "Sets an environment variable, such as PGSSLMODE, for this process."},
    {"BEGIN", kGroups, begin, "time",
     "Passes over the transactions up to the first one from that time on."},
    {"END", kGroups, end, "{time | RUNTIME}",
     "Stops normally at the first transaction after that time. RUNTIME is when the process "
     "started, and also stops it at the end of its input trail."},
    {"CHECKPARAMS", kGroups, set_flag<&Settings::only_checks, true>, "",
     "The process reads its file, and stops."},
    {"REPORTCOUNT", kGroups, report_count, "EVERY n {RECORDS | SECONDS | MINUTES | HOURS} [, RATE]",
     "Writes the number of records to the report, at most once a second. RATE adds records per "
     "second, overall and since the last line."},
    {"REPORT", kGroups, report, kSchedule, "Writes the statistics to the report. May be repeated."},
    {"REPORTROLLOVER", kGroups, report_rollover, kSchedule,
     "Begins a new report. May be repeated."},
    {"STATOPTIONS", kGroups, statistics_options, "RESETREPORTSTATS",
     "Each report's statistics count only what came since the last."},
    {"DECRYPTTRAIL", Role::pump | Role::replicat, decrypt, "",
     "The input must be encrypted, or the group stops. Without it, both kinds are read. A pump "
     "then writes in the clear, unless it has ENCRYPTTRAIL."},
    {"GROUPTRANSOPS", Role::replicat, group_operations, "n",
     "Operations to gather per target commit (25000). A source transaction is never split, and "
     "replicat commits at once when it has caught up."},
    {"BATCHSQL", Role::replicat, batch_sql, "",
     "Apply the net change in sets, which is the default, or row by row and through one session."},
    {"NOBATCHSQL", Role::replicat, set_flag<&Settings::set_based, false>},
    {"ADVANCESEQUENCES", Role::replicat, set_flag<&Settings::advances_sequences, true>, "",
     "Keeps the target's sequences and identity columns ahead of the rows that it writes. Not for "
     "a target whose own application draws from another range of them."},
    {"DBOPTIONS", kGroups, database_options, "ENABLE_INSTANTIATION_FILTERING | SETTAG {tag | NULL}",
     "SETTAG marks a replicat's transactions (00); NULL has them taken for the application's. With "
     "the other, a replicat skips each table's changes up to the CSN that SET INSTANTIATION CSN or "
     "an "
     "initial-load replicat has left on the target. The CSNs of its own LOADs always count. Tuning "
     "options have no effect."},
    {"DISCARDFILE", Role::replicat, discard_file, "[file] [, APPEND | PURGE] [, MEGABYTES n]",
     "Where dropped rows are written (dirrpt/GROUP.dsc). PURGE empties it at each start. At its "
     "size (50) it is renamed, and none is ever deleted."},
    {"NODISCARDFILE", Role::replicat, no_discard_file, "",
     "Dropped rows are counted, and written to no file."},
    {"DISCARDROLLOVER", Role::replicat, discard_rollover, kSchedule,
     "Renames the discard file at these times too."},
    {"SPECIALRUN", Role::replicat, set_flag<&Settings::is_task, true>, "",
     "The replicat takes one initial load, or one reversal, and ends."},
    {"EXTFILE", Role::replicat, input_file, "file", "Where it finds that."},
    {.name = "DISCARDFILE", .used_by = kWriters, .read = discard_file, .no_effect = kNoDiscards},
    {.name = "NODISCARDFILE", .used_by = kWriters, .read = nothing, .no_effect = kNoDiscards},
    {.name = "DISCARDROLLOVER",
     .used_by = kWriters,
     .read = discard_rollover,
     .no_effect = kNoDiscards},
});

}  // namespace

std::span<const Parameter> group_parameters() { return kParameters; }

}  // namespace trailspan::params
