#include "tools/logdump/commands.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"

namespace trailspan::logdump {
namespace {

using trail::Direction;

constexpr params::Range kAnyNumber{0, INT64_MAX};

struct Call {
  params::Cursor& in;
  Session& session;
  Console& console = session.console();
  Inspector& inspector = session.inspector();
  Settings& settings = inspector.settings();

  [[nodiscard]] bool has_number() const { return parse_number(in.peek().text).has_value(); }
  // On unless it says OFF.
  [[nodiscard]] bool read_switch() const { return in.accept("ON") || !in.accept("OFF"); }
  // DETAIL adds nothing here, since ON already shows all that there is.
  [[nodiscard]] bool read_switch_or_detail() const { return in.accept("DETAIL") || read_switch(); }
};

void next(const Call& call) {
  if (call.in.accept("ALL")) {
    call.inspector.show_next(UINT64_MAX);
  } else {
    call.inspector.show_next(call.has_number() ? call.in.number("a count", kAnyNumber) : 1);
  }
}

void position(const Call& call) {
  params::Cursor& in = call.in;
  if (call.has_number()) {
    call.inspector.move_to(in.number("an RBA", kAnyNumber));
  } else if (in.accept("FIRST")) {
    call.inspector.move_to_start();
  } else if (in.accept("LAST") || in.accept("EOF")) {
    call.inspector.move_to_end();
  } else if (in.accept("FORWARD") || in.accept("FOR")) {
    call.settings.direction = Direction::forward;
  } else if (in.accept("REVERSE") || in.accept("REV")) {
    call.settings.direction = Direction::reverse;
  } else if (!in.at_end()) {
    throw in.unexpected("an RBA, a place or a direction");
  }
  call.inspector.show_position();
}

void detail(const Call& call) {
  Detail& detail = call.settings.verbosity.detail;
  if (call.in.accept("DATA")) {
    detail = Detail::data;
  } else {
    detail = call.read_switch() ? Detail::on : Detail::off;
  }
}

void file_header(const Call& call) {
  call.settings.shows_file_header = call.read_switch_or_detail();
  if (call.settings.shows_file_header && call.inspector.is_open())
    call.inspector.show_file_header();
}

void show_filter(const Call& call) {
  for (const std::string& line : call.settings.filter.describe()) call.console.remark(line);
}

void filter(const Call& call) {
  if (call.in.at_end() || call.in.accept("SHOW")) {
    show_filter(call);
  } else {
    call.settings.filter.read(call.in);
  }
}

void scan_for_header(const Call& call) {
  call.inspector.scan_for_sound_record(call.in.accept("PREV") ? Direction::reverse
                                                              : call.settings.direction);
}

void scan_for_rba(const Call& call) {
  call.inspector.move_to(call.in.number("an RBA", kAnyNumber));
  call.inspector.scan_for_sound_record(Direction::forward);
}

void log(const Call& call) {
  if (call.in.accept("STOP")) {
    call.console.stop_log();
  } else {
    call.in.expect("TO");
    call.console.start_log(call.in.text("a file"));
  }
}

void history(const Call& call) {
  int number = 0;
  for (const std::string& line : call.session.history())
    call.console.remark(fmt::format("{:>4}  {}", ++number, line));
}

void environment(const Call& call) {
  const Verbosity& verbosity = call.settings.verbosity;
  const auto show = [&](std::string_view name, bool is_on, std::string_view on = "ON") {
    call.console.remark(fmt::format("{} {}", name, is_on ? on : "OFF"));
  };
  if (call.inspector.is_open()) call.inspector.show_file_and_position();
  show("GHDR", verbosity.record_header);
  show("DETAIL", verbosity.detail != Detail::off, verbosity.detail == Detail::data ? "DATA" : "ON");
  show("GGSTOKEN", verbosity.tokens);
  show("USERTOKEN", verbosity.user_tokens);
  show("FILEHEADER", call.settings.shows_file_header);
  show("INTERNAL", call.settings.shows_internal);
  call.console.remark(fmt::format("RECLEN {}", verbosity.longest_value));
  show_filter(call);
}

void save(const Call& /*call*/) {
  throw Error{{.failed = "SAVE is not supported",
               .cause = "a replicat would take the saved records for whole transactions",
               .remedy = "To keep what is shown, use LOG TO."}};
}

void help(const Call& call);

struct Command {
  std::string_view name;
  std::string_view short_name;
  std::string_view syntax;
  std::string_view help;  // empty if it is known only to be answered
  void (*run)(const Call&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"OPEN", "", "{file | trail}", "Opens one file, or a whole trail such as ./dirdat/aa.",
     [](const Call& call) { call.inspector.open(call.in.text("a trail or one of its files")); }},
    {"NEXTTRAIL", "NT", "", "Goes to the start of the next file.",
     [](const Call& call) { call.inspector.open_next_file(); }},
    {"NEXT", "N", "[n | ALL]", "Shows the next records.", next},
    {"SKIP", "", "n", "Passes over records.",
     [](const Call& call) { call.inspector.skip(call.in.number("a count", kAnyNumber)); }},
    {"POSITION", "POS", "[rba | FIRST | LAST | EOF | FORWARD | REVERSE]",
     "Sets or shows the place and the direction.", position},
    {"COUNT", "", "[DETAIL]", "Counts the records from here on; with DETAIL, per table.",
     [](const Call& call) { call.inspector.count(call.in.accept("DETAIL")); }},
    {"FILTER", "", "[INCLUDE | EXCLUDE] condition... | MATCH {ANY | ALL} | ON | OFF | CLEAR | SHOW",
     "Conditions: FILENAME schema.table, RECTYPE kind, STRING text, HEX digits, CSN [op] csn, "
     "TRANSIND [op] n, STARTTIME time, ENDTIME time.",
     filter},
    {"SCANFORHEADER", "SFH", "[PREV]", "Shows the next sound record, past any damage.",
     scan_for_header},
    {"SCANFORENDTRANS", "SFET", "", "Passes the next commit, and shows the record after it.",
     [](const Call& call) { call.inspector.scan_for_next_transaction(); }},
    {"SCANFORTIME", "SFTS", "time", "Finds the first transaction from that time on, in any file.",
     [](const Call& call) { call.inspector.scan_for(read_time(call.in)); }},
    {"SCANFORCSN", "SFC", "csn", "The same for a CSN.",
     [](const Call& call) { call.inspector.scan_for(trail::parse_csn(call.in.text("a CSN"))); }},
    {"SCANFORRBA", "SFR", "rba", "Shows the first sound record from that RBA on.", scan_for_rba},
    {"SCANFORTYPE", "SFT", "kind", "Shows the next record of a kind, such as DELETE.",
     [](const Call& call) { call.inspector.scan_for(read_kind(call.in)); }},
    {"GHDR", "", "[ON | OFF]", "Shows each record's header.",
     [](const Call& call) { call.settings.verbosity.record_header = call.read_switch(); }},
    {"DETAIL", "", "[ON | OFF | DATA]", "Shows the columns' types; with DATA, their bytes too.",
     detail},
    {"GGSTOKEN", "", "[ON | OFF | DETAIL]", "Shows the transaction's CSN, id and origin.",
     [](const Call& call) { call.settings.verbosity.tokens = call.read_switch_or_detail(); }},
    {"USERTOKEN", "", "[ON | OFF | DETAIL]", "Shows what TOKENS has stored with a change.",
     [](const Call& call) { call.settings.verbosity.user_tokens = call.read_switch_or_detail(); }},
    {"FILEHEADER", "", "[ON | OFF | DETAIL]", "Shows the header of each file.", file_header},
    {"RECLEN", "", "n", "Shows up to so many bytes of each value.",
     [](const Call& call) {
       call.settings.verbosity.longest_value = call.in.number("a length", kAnyNumber);
     }},
    {"INTERNAL", "", "[ON | OFF]", "Shows and counts markers, and the answers to LOAD and VERIFY.",
     [](const Call& call) { call.settings.shows_internal = call.read_switch(); }},
    {"JSON", "", "[ON | OFF]", "Prints only lines of JSON, and errors on standard error.",
     [](const Call& call) { call.console.set_json(call.read_switch()); }},
    {"LOG", "", "{TO file | STOP}", "Appends the output to a file as well.", log},
    {"OBEY", "", "file", "Runs the commands in a file.",
     [](const Call& call) { call.session.obey(call.in.text("a file")); }},
    {"ENV", "", "", "Shows the place and the settings.", environment},
    {"HISTORY", "H", "", "Lists the commands so far.", history},
    {"HELP", "", "[command]", "Lists the commands.", help},
    {"EXIT", "QUIT", "", "Leaves logdump.", [](const Call& call) { call.session.end(); }},
    {"SAVE", "", "", "", save},
});

void help(const Call& call) {
  const std::string wanted = call.in.at_end() ? "" : to_upper(call.in.text("a command"));
  for (const Command& each : kCommands) {
    if (each.help.empty() || !(each.name.starts_with(wanted) || each.short_name == wanted))
      continue;
    const std::string also = each.short_name.empty() ? "" : fmt::format(" ({})", each.short_name);
    call.console.remark(trim(fmt::format("{}{} {}", each.name, also, each.syntax)));
    call.console.remark(fmt::format("    {}", each.help));
  }
}

}  // namespace

void run_command(params::Cursor& in, Session& session) {
  for (const Command& each : kCommands) {
    if (!in.accept(each.name) && (each.short_name.empty() || !in.accept(each.short_name))) continue;
    each.run({in, session});
    return;
  }
  throw in.unexpected("a command");
}

}  // namespace trailspan::logdump
