#include "engines/postgres/schema_copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "common/base/tool.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {
namespace {

// For each object of a dump: its name as any server would give it, its schema, and the table that
// it is or is part of. A partition counts as part of its root.
constexpr const char* kDescribe = R"(
  SELECT format('%s %s', o.type, o.identity), o.schema, n.nspname, c.relname
  FROM unnest($1::oid[], $2::oid[]) WITH ORDINALITY AS entry (catalog, id, place)
  LEFT JOIN pg_identify_object(nullif(catalog, 0), id, 0) o ON true
  LEFT JOIN LATERAL (
    SELECT c.* FROM (
      SELECT id WHERE catalog = 'pg_class'::regclass
      UNION ALL SELECT refobjid FROM pg_depend
      WHERE (classid, objid, refclassid) = (catalog, id, 'pg_class'::regclass) AND deptype IN ('a', 'i')
      UNION ALL SELECT conrelid FROM pg_constraint WHERE catalog = 'pg_constraint'::regclass AND oid = id
    ) AS owners (rel)
    JOIN pg_class c ON c.oid = coalesce(pg_partition_root(rel), rel) AND relkind IN ('r', 'p') LIMIT 1
  ) c ON true
  LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
  ORDER BY place)";

constexpr const char* kPresent = R"(
  SELECT format('%s %s', o.type, o.identity) FROM (
    SELECT tableoid, oid FROM pg_namespace UNION ALL SELECT tableoid, oid FROM pg_extension
    UNION ALL SELECT tableoid, oid FROM pg_class UNION ALL SELECT tableoid, oid FROM pg_type
    UNION ALL SELECT tableoid, oid FROM pg_proc UNION ALL SELECT tableoid, oid FROM pg_collation
    UNION ALL SELECT tableoid, oid FROM pg_operator UNION ALL SELECT tableoid, oid FROM pg_cast
    UNION ALL SELECT tableoid, oid FROM pg_ts_config UNION ALL SELECT tableoid, oid FROM pg_ts_dict
  ) AS objects (catalog, id), pg_identify_object(catalog, id, 0) o
  WHERE id >= 16384)";  // lower ones come with the server, and are in no dump

// A line of a dump's table of contents.
struct Entry {
  enum class Fate : std::uint8_t { open, present, barred, wanted };

  std::string line{};
  std::uint64_t catalog = 0;
  std::uint64_t id = 0;
  std::vector<int> needs{};

  std::string name{};
  std::string schema{};
  std::optional<TableName> table{};
  Fate fate = Fate::open;
};
using Contents = std::map<int, Entry>;
using Fate = Entry::Fate;

// "215; 1259 16386 TABLE public orders app", and under it "; depends on: 4 214".
Contents read_contents(const std::string& listing, std::vector<int>& order) {
  constexpr std::string_view kNeeds = ";\tdepends on:";
  Contents contents;
  for (const std::string_view line : split_lines(listing)) {
    const bool lists_needs = line.starts_with(kNeeds);
    std::istringstream in{std::string{line.substr(lists_needs ? kNeeds.size() : 0)}};
    int number = 0;
    if (lists_needs) {
      while (in >> number) contents.at(order.back()).needs.push_back(number);
    } else if (Entry entry{std::string{line}};
               (in >> number).ignore() >> entry.catalog >> entry.id) {
      contents[order.emplace_back(number)] = std::move(entry);
    }
  }
  for (auto& [number, entry] : contents)
    std::erase_if(entry.needs, [&](int each) { return !contents.contains(each); });
  return contents;
}

void describe(Contents& contents, Connection& source) {
  std::vector<std::uint64_t> catalogs;
  std::vector<std::uint64_t> ids;
  for (const auto& [number, entry] : contents) {
    catalogs.push_back(entry.catalog);
    ids.push_back(entry.id);
  }
  const Result rows = source.execute(kDescribe, {fmt::format("{{{}}}", fmt::join(catalogs, ",")),
                                                 fmt::format("{{{}}}", fmt::join(ids, ","))});
  int row = 0;
  for (auto& [number, entry] : contents) {
    entry.name = rows.text(row, 0);
    entry.schema = rows.text(row, 1);
    if (!rows.text(row, 3).empty()) entry.table = {rows.text(row, 2), rows.text(row, 3)};
    ++row;
  }
}

// Runs `step` over all entries until it changes none.
template <typename Step>
void settle(Contents& contents, Step step) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto& [number, entry] : contents) changed = step(entry) || changed;
  }
}

// What stands on its own, such as a function, comes along if all tables of its schema do.
bool takes_schema(const SchemaRequest& request, const Entry& entry) {
  return std::ranges::any_of(request.rules.included, [&](const mapping::Rule& rule) {
    const bool is_in_it = entry.schema.empty() ? entry.name.starts_with("extension ")
                                               : rule.source.schema.matches(entry.schema);
    return is_in_it && rule.source.table.spelling() == "*";
  });
}

void choose(Contents& contents, const SchemaRequest& request,
            const std::set<std::string>& present) {
  const std::set<TableName> missing{request.missing.begin(), request.missing.end()};
  for (auto& [number, entry] : contents) {
    const bool is_part = entry.table.has_value();
    if (present.contains(entry.name) || entry.name.starts_with("trigger trailspan_version_") ||
        (is_part && !missing.contains(*entry.table) && request.rules.selects(*entry.table))) {
      entry.fate = Fate::present;
    } else if (is_part ? !missing.contains(*entry.table)
                       : entry.name.starts_with("event trigger ")) {
      entry.fate = Fate::barred;
    }
  }
  const auto needs = [&](const Entry& entry, Fate fate) {
    return std::ranges::any_of(entry.needs,
                               [&](int each) { return contents.at(each).fate == fate; });
  };
  const auto become = [](Entry& entry, Fate fate) {
    return entry.fate == Fate::open && std::exchange(entry.fate, fate) != fate;
  };

  settle(contents,
         [&](Entry& entry) { return needs(entry, Fate::barred) && become(entry, Fate::barred); });
  for (auto& [number, entry] : contents) {
    if (entry.table || takes_schema(request, entry)) become(entry, Fate::wanted);
  }
  // Views on the tables; and comments and the like, which are no objects themselves.
  settle(contents, [&](Entry& entry) {
    return (entry.catalog == 0 || entry.name.find("view ") != std::string::npos ||
            entry.name.starts_with("rule ")) &&
           needs(entry, Fate::wanted) && become(entry, Fate::wanted);
  });
  settle(contents, [&](Entry& entry) {
    bool changed = false;
    for (const int each : entry.needs)
      changed = (entry.fate == Fate::wanted && become(contents.at(each), Fate::wanted)) || changed;
    return changed;
  });
}

// Drops what only psql understands, and a setting that only newer servers have.
std::string for_any_server(std::string script) {
  for (const char* start : {"\n\\restrict ", "\nSET transaction_timeout "}) {
    if (const auto at = script.find(start); at != std::string::npos)
      script.erase(at, script.find('\n', at + 1) - at);
  }
  return script.substr(0, script.rfind("\n\\unrestrict "));
}

std::string dump_definitions(Connection& source) {
  const DatabaseAddress address = source.address().with_password_apart();
  ToolCall call{{"pg_dump", "--schema-only", "--format=custom", "--no-password",
                 "--no-publications", "--no-subscriptions", "--no-tablespaces",
                 "--no-security-labels", "--no-privileges", "--lock-wait-timeout=30s",
                 fmt::format("--exclude-schema={}", mapping::kOwnSchema),
                 "--encoding=" + source.execute("SHOW client_encoding").text(),
                 "--dbname=" + address.with_lower_case_scheme()}};
  if (!address.user.empty()) call.arguments.push_back("--username=" + address.user);
  if (!address.password.empty()) call.environment.push_back("PGPASSWORD=" + address.password);
  try {
    return run_tool(std::move(call));
  } catch (const Error& error) {
    throw Error{{.failed = error.explanation().failed,
                 .cause = error.explanation().cause,
                 .remedy = fmt::format("Put pg_dump and pg_restore of version {} or later on PATH, "
                                       "or create the target's tables yourself.",
                                       source.server_version() / 10000)}};
  }
}

}  // namespace

SchemaCopy plan_schema_copy(const SchemaRequest& request) {
  Connection source{request.source, "trailspan"};
  const std::string dump = dump_definitions(source);
  std::vector<int> order;
  Contents contents = read_contents(run_tool({{"pg_restore", "--list", "--verbose"}, dump}), order);
  describe(contents, source);

  std::set<std::string> present;
  const Result rows = Connection{request.target, "trailspan"}.execute(kPresent);
  for (int row = 0; row < rows.rows(); ++row) present.insert(rows.text(row));
  choose(contents, request, present);

  SchemaCopy copy{.omitted = {"owners, privileges and tablespaces"}};
  std::string chosen;
  for (const int number : order) {
    const Entry& entry = contents.at(number);
    const bool is_meant =
        entry.table ? request.rules.selects(*entry.table) : takes_schema(request, entry);
    if (entry.fate == Fate::wanted) chosen += entry.line + "\n";
    if (entry.fate == Fate::barred && is_meant)
      copy.omitted.push_back(entry.name + ", which needs a table that is not copied");
    if (entry.fate == Fate::wanted && entry.name.starts_with("materialized view "))
      copy.omitted.push_back("the rows of " + entry.name + "; refresh it");
  }
  const MemoryFile list{chosen};
  copy.statements.push_back(
      for_any_server(run_tool({{"pg_restore", "--no-owner", "--no-tablespaces", "--file=-",
                                "--use-list=" + list.path().string()},
                               dump})));
  return copy;
}

}  // namespace trailspan::postgres
