// The parameters of extracts and pumps.
#include <array>

#include "common/params/clauses.h"
#include "common/params/parameter_parts.h"
#include "common/params/two_site_parameters.h"

namespace trailspan::params {
namespace {

void remote_host(Cursor& in, Settings& settings) {
  settings.remote = read_remote_host(in);
  for (Output& output : settings.outputs) {
    if (output.trail.remote && !output.host) output.host = settings.remote;
  }
}

OutputTrail& add_output(Settings& settings, OutputTrail trail) {
  const bool is_remote = trail.remote;
  settings.outputs.push_back(
      {.trail = std::move(trail),
       .host = is_remote ? settings.remote : std::nullopt,
       .encrypts = settings.encrypts,
       .first_rule = settings.outputs.empty() ? 0 : settings.tables.included.size()});
  return settings.outputs.back().trail;
}

template <bool kRemote>
void output_trail(Cursor& in, Settings& settings) {
  OutputTrail& trail = add_output(settings, {in.trail_name(), kRemote});
  in.options({{"MEGABYTES", [&] { trail.megabytes = in.number("a size", kMegabytes); }},
              {"FORMAT",
               [&] {
                 note_no_effect(in, settings, "there is one trail format");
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
  add_output(settings, {task_trail(read_group_name(in)), true});
  in.refuse({"PARAMS"});
}

// Put below its trail by mistake, it must not leave that one readable.
void encrypt(Cursor& in, Settings& settings) {
  accept_cipher(in);
  in.refuse({"KEYNAME"});
  settings.encrypts = true;
  for (Output& output : settings.outputs) output.encrypts = output.encrypts.value_or(true);
}

void stop_encrypting(Cursor& /*in*/, Settings& settings) { settings.encrypts = false; }

void log_options(Cursor& in, Settings& settings) {
  skip_tuning(
      in, settings, {"ARCHIVEDLOGONLY", "CONVERTUCS2CLOBS", "DBLOGREADER", "MINEFROMACTIVEDG"},
      {"ALTARCHIVELOGDEST", "ALTLOGDEST", "ASMBUFSIZE", "ASMUSER", "ASMUSERALIAS", "BUFSIZE",
       "DBLOGREADERBUFSIZE", "INTEGRATEDPARAMS", "LOGRETENTION", "MININGUSER", "MININGUSERALIAS"},
      {"ASMPASSWORD", "MININGPASSWORD"});
  read_loop_options(in, settings);
}

void read_check_interval(Cursor& in, Settings& settings) {
  in.options({{"CHECKINTERVAL", [&] { settings.source_alerts.interval = in.duration(); }}});
}

void warn_of_transactions(Cursor& in, Settings& settings) {
  settings.source_alerts.long_transaction = in.duration();
  read_check_interval(in, settings);
}

void warn_of_log(Cursor& in, Settings& settings) {
  settings.source_alerts.retained_megabytes = in.number("a size in megabytes", {1, 100'000'000});
  read_check_interval(in, settings);
}

constexpr auto kParameters = std::to_array<Parameter>({
    {"EXTTRAIL", kWriters, output_trail<false>, "trail [, MEGABYTES n]",
     "A trail to write in this home, with the TABLE statements below it. A group may write "
     "several."},
    {"RMTTRAIL", kWriters, output_trail<true>, "trail [, MEGABYTES n]",
     "The same in the home of the RMTHOST above. An extract may use it without a pump."},
    {"RMTHOST", kWriters, remote_host, "host [, MGRPORT n] [, COMPRESS] [, TIMEOUT seconds]",
     "The receiving manager (port 7809). COMPRESS uses zstd. A link that is silent for TIMEOUT "
     "(30) is replaced. ENCRYPT and buffer sizes are accepted: the link is always TLS 1.3."},
    {"ENCRYPTTRAIL", kWriters, encrypt, "[AES128 | AES192 | AES256]",
     "Encrypts the group's trails with the newest master key, always with AES-256."},
    {"NOENCRYPTTRAIL", kWriters, stop_encrypting, "", "The trails below it are not encrypted."},
    {"WARNLONGTRANS", Role::extract, warn_of_transactions, "duration [, CHECKINTERVAL duration]",
     "The manager warns of a source transaction that has been open for so long (1H). It looks once "
     "per interval (1M), also while the extract is stopped."},
    {"WARNRETAINEDLOG", Role::extract, warn_of_log, "megabytes [, CHECKINTERVAL duration]",
     "It warns when the source keeps this much log (1024), and each time that this doubles."},
    {"TRANLOGOPTIONS", kWriters, log_options, "option, ...",
     "EXCLUDETAG is as below. FILTERTABLE, and EXCLUDEUSER for the extract's own user, mean "
     "IGNOREREPLICATES. Options that tune how a log is read have no effect."},
    {"SOURCEISTABLE", Role::extract, set_flag<&Settings::is_task, true>, "",
     "The extract sends one initial load, and ends."},
    {"EXTFILE", Role::extract, output_trail<false>, "file", "Where it puts that."},
    {"RMTFILE", Role::extract, output_trail<true>, "file"},
    {"RMTTASK", Role::extract, remote_task, "REPLICAT, GROUP group",
     "Or the replicat that takes it, in the home of RMTHOST."},
});

}  // namespace

std::span<const Parameter> writer_parameters() { return kParameters; }

}  // namespace trailspan::params
