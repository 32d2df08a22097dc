// Parameter files and commands. A command is only read: running it could reach any host or file.
#include <algorithm>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parser.h"
#include "manager/command_table.h"
#include "tests/fuzz/targets.h"
#include "tests/support/mapped_table.h"
#include "tools/logdump/filter.h"

namespace trailspan::test {
namespace {

using params::Role;

// And the rules are put to a row, since that is when expressions are checked and worked out.
void parse_parameters(std::string_view input) {
  const std::string upper = to_upper(input);
  const bool names_a_file =
      upper.find('/') != std::string::npos &&
      (upper.find("INCLUDE") != std::string::npos || upper.find("OBEY") != std::string::npos);
  if (input.empty() || names_a_file) return;
  constexpr std::array kRoles{Role::extract, Role::pump, Role::replicat, Role::manager,
                              Role::globals};
  const params::Settings settings =
      params::parse(input.substr(1), "x.prm",
                    kRoles.at(static_cast<unsigned char>(input.front()) % kRoles.size()));
  const Table table = make_table({{"id", ValueType::int32},
                                  {"word", ValueType::text},
                                  {"price", ValueType::decimal},
                                  {"seen", ValueType::timestamp}});
  const SpeltChange update{table, "update 1|a|2.5|NULL > 1|b|-7|2030-01-02 03:04:05"};
  for (const mapping::Rule& rule : settings.tables.included)
    mapping::Mapper{rule, table}.map(update.change, {});
}

Inputs make_parameters() {
  const std::string extract =
      std::string(1, '\0') + "EXTRACT e\nSOURCEDB sqlite:a\nEXTTRAIL aa, MEGABYTES 5\n";
  const std::string replicat =
      "\2REPLICAT r\nTARGETDB postgresql://u@h/d, USERIDALIAS x DOMAIN y\n";
  Inputs inputs{
      extract +
          "TWOWAY SITE 1\nDDL INCLUDE MAPPED OPTYPE ALTER &\nEXCLUDE OBJNAME s.t*\nTABLE s.*;",
      extract +
          "BEGIN 2030-01-02 03:04\nTABLE s.t, COLS (id, word), TOKENS (a = @GETENV('GGHEADER', "
          "'OPTYPE')), WHERE (id > 0);",
      "\1EXTRACT p\nRMTHOST h, COMPRESS\nRMTTRAIL bb\nENCRYPTTRAIL\nREPORT AT 01:00\nTABLE *.*;",
      replicat +
          "MACRO #m PARAMS (#t) BEGIN\nMAP s.#t, TARGET s.#t;\nEND;\n#m (t)\nREPERROR (1403, "
          "DISCARD)",
      replicat +
          "MAP s.t, TARGET s.\"T\", FILTER (ON UPDATE, @RANGE(1, 2, id)), COMPARECOLS (ON UPDATE "
          "ALL),\n"
          "RESOLVECONFLICT (UPDATEROWEXISTS, (g, USEDELTA, COLS (price)), (DEFAULT, USEMAX "
          "(seen)));",
      "\3PORT 1 -- c\nAUTORESTART ER *, RETRIES 3\nACCESSRULE, PROG *, IPADDR 10.*, ALLOW",
      "\3PORT 1\nPURGEOLDEXTRACTS a*, MINKEEPDAYS 1",
      "\4DATABASE shop sqlite:a"};
  for (const char* expression :
       {"@IF(price > 1 AND word <> 'a', price * 2 / 3, -id)",
        "@STREXT(@STRCAT(word, 'é', @STRUP(word)), 1, 3)",
        "@DATE('YYYY-MM-DD HH:MI', 'YYYY-MM-DD HH:MI:SS', seen)",
        "@CASE(word, 'a', 1, @BEFORE(price))", "@STRSUB(@STRNUM(price, RIGHTZERO, 9), '0', 'o')",
        "@DATEDIFF('DD', seen, '2020-01-01')"})
    inputs.push_back(replicat + "MAP s.t, TARGET s.t, COLMAP (USEDEFAULTS, c = " + expression +
                     ");");
  return inputs;
}

// The first byte chooses a piece of syntax that commands are made of.
void parse_command(std::string_view input) {
  using params::Cursor;
  constexpr auto kPieces = std::to_array<void (*)(Cursor&)>({
      [](Cursor& in) { params::read_group_pattern(in); },
      [](Cursor& in) { in.time(); },
      [](Cursor& in) { in.csn(); },
      [](Cursor& in) { in.duration(); },
      [](Cursor& in) { std::ignore = in.table_pattern().matches({"shop", "orders"}); },
      [](Cursor& in) { in.trail_name(); },
      [](Cursor& in) { params::read_remote_host(in); },
      [](Cursor& in) { logdump::Filter{}.read(in); },
      [](Cursor& in) { in.enclosed(); },
      [](Cursor& in) {
        params::Login login;
        params::read_user(in, login);
        params::read_database(in, login);
        std::ignore = params::resolve_login(login, {}).with_password_apart().text();
      },
  });
  if (input.empty()) return;
  without_passwords(input);
  Cursor in{input.substr(1)};
  manager::find_command(in);
  kPieces.at(static_cast<unsigned char>(input.front()) % kPieces.size())(in);
  in.expect_end();
}

Inputs make_commands() {
  Inputs inputs;
  for (const char* piece :
       {"REPLICAT r*", "2030-01-02 03:04:05.6 +02:00", "0/16B3748", "90 SECONDS", R"("a b".ord*)",
        "./dirdat/aa", "db1, MGRPORT 7809, COMPRESS",
        "INCLUDE FILENAME shop.* STRING 'x' RECTYPE INSERT", "(a, (b), 'c')",
        "app, PASSWORD 'x' postgresql://u:p%40@h:1/d?password=y"})
    inputs.push_back(static_cast<char>(inputs.size()) + std::string{"START "} + piece);
  return inputs;
}

}  // namespace

const FuzzTarget kParameterFuzz{"parameters", parse_parameters, make_parameters};
const FuzzTarget kCommandFuzz{"commands", parse_command, make_commands};

}  // namespace trailspan::test
