#include "common/params/table_statements.h"

#include <array>

#include "common/params/error_clause.h"
#include "common/params/rule_options.h"

namespace trailspan::params {
namespace {

void read_exclude(Cursor& in, Settings& settings) {
  settings.tables.excluded.push_back(in.table_pattern());
}

template <bool mapping::Rule::* kSwitch, bool kValue>
void set(Cursor& /*in*/, Settings& settings) {
  settings.switches.*kSwitch = kValue;
}

template <bool mapping::OldValues::* kSwitch, bool kValue>
void set_old_values(Cursor& /*in*/, Settings& settings) {
  settings.switches.old_values.*kSwitch = kValue;
}

template <bool mapping::Operations::* kSwitch, bool kValue>
void take(Cursor& /*in*/, Settings& settings) {
  settings.switches.operations.*kSwitch = kValue;
}

void error_rule(Cursor& in, Settings& settings) {
  read_error_rule(in, settings, settings.switches.errors);
}

using mapping::OldValues;
using mapping::Operations;
using mapping::Rule;

constexpr auto kParameters = std::to_array<Parameter>({
    {"TABLE", kWriters, read_table, "schema.table [, option ...];",
     "Tables for the trail that is named above. The [options](mapping.md) are TARGET, KEYCOLS, "
     "COLS, "
     "COLSEXCEPT, COLMAP, WHERE, FILTER, TOKENS and GETBEFORECOLS."},
    {"TABLEEXCLUDE", kWriters, read_exclude, "schema.table",
     "Tables to leave out, wherever it stands in the file."},
    {"MAP", Role::replicat, read_map, "schema.table, TARGET schema.table [, option ...];",
     "Where a table's rows go. A * in the target stands for the source's name. The "
     "[options](mapping.md) are KEYCOLS, COLMAP, WHERE, FILTER, MAPEXCEPTION and EXCEPTIONSONLY, "
     "and for [conflicts](two-sites.md) COMPARECOLS and RESOLVECONFLICT."},
    {"MAPEXCLUDE", Role::replicat, read_exclude, "schema.table", "Tables to leave out."},
    {"GETTRUNCATES", kGroups, set<&Rule::truncates, true>, "",
     "Whether the statements after it take truncates. They do by default."},
    {"IGNORETRUNCATES", kGroups, set<&Rule::truncates, false>},
    {"HANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, true>, "",
     "Whether the MAPs after it put up with rows that are already there or gone. They do not by "
     "default. Each is also an option of MAP."},
    {"NOHANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, false>},
    {"GETINSERTS", kGroups, take<&Operations::inserts, true>, "",
     "Which operations the statements after it take. They take all by default."},
    {"IGNOREINSERTS", kGroups, take<&Operations::inserts, false>},
    {"GETUPDATES", kGroups, take<&Operations::updates, true>},
    {"IGNOREUPDATES", kGroups, take<&Operations::updates, false>},
    {"GETDELETES", kGroups, take<&Operations::deletes, true>},
    {"IGNOREDELETES", kGroups, take<&Operations::deletes, false>},
    {"INSERTALLRECORDS", Role::replicat, set<&Rule::inserts_all_records, true>, "",
     "Whether the MAPs after it apply every change as an insert. Each is also an option of MAP."},
    {"NOINSERTALLRECORDS", Role::replicat, set<&Rule::inserts_all_records, false>},
    {"INSERTUPDATES", Role::replicat, set<&Rule::inserts_updates, true>, "",
     "Whether they apply an update as an insert of the new row."},
    {"NOINSERTUPDATES", Role::replicat, set<&Rule::inserts_updates, false>},
    {"INSERTDELETES", Role::replicat, set<&Rule::inserts_deletes, true>, "",
     "Whether they apply a delete as an insert of the old row."},
    {"NOINSERTDELETES", Role::replicat, set<&Rule::inserts_deletes, false>},
    {"UPDATEDELETES", Role::replicat, set<&Rule::updates_deletes, true>, "",
     "Whether they apply a delete as an update, in which COLMAP can mark the row."},
    {"NOUPDATEDELETES", Role::replicat, set<&Rule::updates_deletes, false>},
    {"INSERTMISSINGUPDATES", Role::replicat, set<&Rule::inserts_missing_updates, true>, "",
     "Whether they insert the new row when an update finds none."},
    {"NOINSERTMISSINGUPDATES", Role::replicat, set<&Rule::inserts_missing_updates, false>},
    {"ALLOWDUPTARGETMAP", Role::replicat, set<&Rule::allows_same_target, true>, "",
     "Whether they hold even if an earlier MAP joins the same two tables. By default only the "
     "first does."},
    {"NOALLOWDUPTARGETMAP", Role::replicat, set<&Rule::allows_same_target, false>},
    {"REPERROR", Role::replicat, error_rule, "(error, response)",
     "What the MAPs after it do with a change that cannot be applied; also an option of MAP. The "
     "error is DUPLICATE (1), MISSING (1403), a SQLSTATE, the number of a RAISEERROR, DEFAULT or "
     "DEFAULT2. REPERROR RESET forgets the earlier ones."},
    {"GETUPDATEBEFORES", Role::replicat, set_old_values<&OldValues::update_befores, true>, "",
     "Whether INSERTALLRECORDS also inserts the old row of an update."},
    {"IGNOREUPDATEBEFORES", Role::replicat, set_old_values<&OldValues::update_befores, false>},
    {"GETUPDATEBEFORES", kWriters, set_old_values<&OldValues::update_befores, true>, "",
     "Any of these has the source log whole old rows for the TABLE statements after it, as UNDO "
     "needs. A pump passes on whatever its input holds."},
    {"LOGALLSUPCOLS", kWriters, set_old_values<&OldValues::all_columns, true>},
    {"NOCOMPRESSUPDATES", kWriters, set_old_values<&OldValues::whole_updates, true>},
    {"NOCOMPRESSDELETES", kWriters, set_old_values<&OldValues::whole_deletes, true>},
    {"IGNOREUPDATEBEFORES", kWriters, set_old_values<&OldValues::update_befores, false>, "",
     "Each ends its opposite. Old values that the source logs anyway stay in the trail."},
    {"NOLOGALLSUPCOLS", kWriters, set_old_values<&OldValues::all_columns, false>},
    {"COMPRESSUPDATES", kWriters, set_old_values<&OldValues::whole_updates, false>},
    {"COMPRESSDELETES", kWriters, set_old_values<&OldValues::whole_deletes, false>},
});

}  // namespace

std::span<const Parameter> table_parameters() { return kParameters; }

}  // namespace trailspan::params
