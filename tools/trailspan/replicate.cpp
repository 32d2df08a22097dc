// `trailspan replicate` and `trailspan remove`. Past the target's tables, they do only what an
// operator could do in ggsci, and each step can be repeated.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <iostream>

#include "common/home/catalog.h"
#include "common/home/credentials.h"
#include "common/home/home.h"
#include "common/process/client.h"
#include "common/trail/local_store.h"
#include "engines/api/matching.h"
#include "tools/trailspan/pipeline_files.h"
#include "tools/trailspan/preflight.h"
#include "tools/trailspan/verbs.h"

namespace trailspan::tool {
namespace {

constexpr std::string_view kTwoWayNotice =
    "Installing triggers on the tables of both sites, which note when each row is written. The "
    "first site's sequences will give out odd numbers, and the second's even ones. Do not write "
    "to the second site until this command has returned.";

bool has_group(const GroupName& name) {
  return exists(home::catalog_file()) && home::Catalog{}.find(name).has_value();
}

void command(process::Client& manager, const std::string& text) {
  if (manager.send(text)) return;
  throw Error{{.failed = fmt::format("{} has failed", text),
               .remedy = "Mend what it says, then run this command again."}};
}

// A second run need not be given the passwords again.
void recall_password(Database& database, const params::Alias& alias) {
  if (!database.address.password.empty() || !home::Credentials::exists()) return;
  if (const auto stored = home::Credentials{}.find(alias))
    database.address.password = stored->password;
}

// Returns what to tell the operator. It commits only if the plan then still holds.
std::vector<std::string> create_target_tables(const Database& target, const Plan& plan,
                                              const std::function<bool()>& still_holds) {
  std::vector<std::string> lines;
  if (target.is_missing_file()) {
    target.engine->create_file(target.address.after_scheme());
    lines.push_back(fmt::format("Created {}.", target.address.after_scheme()));
  }
  const std::size_t count = plan.request.missing.size() + plan.new_tables.size();
  if (count == 0) return lines;
  const auto connection = target.engine->open_target(target.address);
  connection->advance_sequences();
  if (connection->dialect().commits && !still_holds()) return lines;
  connection->run(plan.schema.statements);
  const Creation creation = create_tables(*connection, plan.new_tables);
  if (!creation.failures.empty()) throw Error{{.failed = creation.failures.begin()->second}};
  if (!still_holds()) return lines;
  connection->commit_set_up();

  lines.push_back(fmt::format("Created {} on the target.", counted(count, "table")));
  for (const auto* omitted : {&creation.omitted, &plan.schema.omitted}) {
    for (const std::string& each : *omitted) lines.push_back("Not carried over: " + each);
  }
  return lines;
}

// Each side has work to do for every table, so they do it at the same time. DDL from before the
// extract was added never reaches its trail, so after any the plan is made again.
void prepare_both_sides(process::Client& manager, const Operands& operands, const Intent& intent,
                        Plan& plan) {
  const bool is_new = !has_group(kExtract);
  const auto prepare_source = [&] {
    if (is_new) command(manager, "ADD EXTRACT EXT, TRANLOG, BEGIN NOW");
    const Database& source = operands.source;
    return source.engine->open_setup(source.address)->schema_version() == plan.schema_version;
  };
  const std::shared_future<bool> holds = std::async(std::launch::async, prepare_source);
  try {
    std::vector<std::string> lines =
        create_target_tables(operands.target, plan, [&] { return holds.get(); });
    if (!holds.get()) {
      plan = preflight(operands, intent);
      if (!plan.problems.empty()) throw Error{{.failed = join(plan.problems, " ")}};
      std::ranges::move(create_target_tables(operands.target, plan, [] { return true; }),
                        std::back_inserter(lines));
    }
    for (const std::string& line : lines) say(line);
  } catch (const Error&) {
    holds.wait();
    // Or the source would keep its log for nothing.
    if (is_new && has_group(kExtract)) manager.send("DELETE EXTRACT EXT");
    throw;
  }
}

void start_manager(process::Client& manager) {
  // Another program may take the port between our look and the manager's.
  const bool is_ours = !exists(home::parameter_file(home::kManager));
  for (int tries_left = is_ours ? 3 : 0;; --tries_left) {
    try {
      if (is_ours) write_manager_file();
      manager.start_manager();
      return;
    } catch (const Error&) {
      if (tries_left == 0) throw;
    }
  }
}

// On a first run, any rows are those that came with the tables' definitions.
void load(process::Client& manager, const Intent& intent) {
  command(manager, fmt::format("LOAD REPLICAT REP, NEW{}",
                               intent.is_new || intent.may_overwrite ? ", REPLACE" : ""));
}

void copy_sequences(const Operands& operands, const Intent& intent) {
  const auto read = operands.source.engine->read_sequences;
  if (read == nullptr || !operands.is_one_engine()) return;
  advance_sequences(*operands.target.engine->open_target(operands.target.address), intent.mapped,
                    read(operands.source.address, intent.captured));
}

void start_one_way(process::Client& manager, const Operands& operands, const Intent& intent) {
  command(manager, "START EXTRACT EXT");
  load(manager, intent);
  copy_sequences(operands, intent);
  command(manager, "WAIT REPLICAT REP, TIMEOUT 1000000");
}

// The replicat of the way back comes last. Once it is there, a load could lose the target's writes.
void start_both_ways(process::Client& manager, const Operands& operands, const Intent& intent) {
  if (!has_group(kReverseExtract)) command(manager, "ADD EXTRACT EXT_B, TRANLOG, BEGIN NOW");
  command(manager, "START EXTRACT EXT");
  command(manager, "START EXTRACT EXT_B");
  if (!has_group(kReverseReplicat)) {
    copy_sequences(operands, intent);
    load(manager, intent);
    command(manager, "ADD REPLICAT REP_B, EXTTRAIL " + kReverseTrail);
  }
  for (const GroupName& each : {kReplicat, kReverseReplicat})
    command(manager, "START REPLICAT " + each.text());
  for (const GroupName& each : {kReplicat, kReverseReplicat})
    command(manager, fmt::format("WAIT REPLICAT {}, TIMEOUT 1000000", each.text()));
}

}  // namespace

int replicate(const Arguments& arguments) {
  Operands operands{arguments};
  const Path home = home::locate(arguments);
  const bool has_home = exists(home / "dirprm");
  if (has_home) home::enter(home);
  const PipelineFiles files{home, operands, arguments};
  const Intent intent{files.captured(), files.mapped(), !has_home || !has_group(kReplicat),
                      arguments.contains("replace")};
  if (!intent.is_new) {
    recall_password(operands.source, kSourceAlias);
    recall_password(operands.target, kTargetAlias);
  }

  Plan plan = preflight(operands, intent);
  for (const std::string& problem : plan.problems)
    std::cerr << "ERROR: " << printable(problem) << '\n';
  if (!plan.problems.empty()) {
    std::cerr << fmt::format("Found {}. Nothing was changed.\n",
                             counted(plan.problems.size(), "problem"));
    return 1;
  }

  for (const home::Subfolder& folder : home::kSubfolders) home::create(home, folder);
  home::enter(home);
  files.write();

  process::Client manager{std::cout};
  start_manager(manager);
  if (arguments.contains("undo") && keep_trail_for_undo()) command(manager, "REFRESH MANAGER");
  if (arguments.contains("undo") && ask_for_old_values() && has_group(kExtract))
    command(manager, "REGISTER EXTRACT EXT");
  if (files.is_two_way() && intent.is_new) say(kTwoWayNotice);
  prepare_both_sides(manager, operands, intent, plan);
  if (!has_group(kReplicat)) command(manager, "ADD REPLICAT REP, EXTTRAIL " + kTrail);
  files.is_two_way() ? start_both_ways(manager, operands, intent)
                     : start_one_way(manager, operands, intent);

  if (files.is_two_way()) {
    say(fmt::format("Both sites are live, with {}, and may be written to.",
                    counted(plan.tables, "table")));
    for (const std::string& line : plan.limits) say(line);
  } else {
    say(fmt::format("The target is live, with {}. The manager keeps it so.",
                    counted(plan.tables, "table")));
  }
  say(describe_undo(*operands.source.engine));
  say(fmt::format("  ggsci --home {}    then INFO ALL{}", home.string(),
                  operands.target.engine->only_receives ? "" : ", or VERIFY REPLICAT REP"));
  say(fmt::format("  trailspan remove --home {}    ends it", home.string()));
  return 0;
}

int remove(const Arguments& arguments) {
  const Path home = home::locate(arguments);
  home::enter(home);
  if (!exists(home::parameter_file(kExtract.text()))) {
    throw Error{{.failed = fmt::format("{} has no pipeline to remove", home.string()),
                 .remedy = "Name the home that replicate was given."}};
  }
  process::Client manager{std::cout};
  const std::array groups{kReplicat, kReverseReplicat, kExtract, kReverseExtract};
  for (const GroupName& group : groups) {
    if (has_group(group)) manager.send("STOP " + group.text());
  }
  // Until the source is clean, the files that lead to it must stay.
  command(manager, "UNREGISTER EXTRACT EXT");
  if (has_group(kReverseExtract)) command(manager, "UNREGISTER EXTRACT " + kReverseExtract.text());
  for (const GroupName& group : groups) {
    if (has_group(group)) command(manager, "DELETE " + group.text());
  }

  if (home::Catalog{}.groups().empty()) {
    manager.stop_manager();
    for (const std::string& name : {kTrail, kReverseTrail})
      trail::remove_trail(disk(), trail::Name{name});
  } else {
    say(fmt::format("Other groups remain, so the manager and the trail {} do too.", kTrail));
  }
  if (home::Credentials::exists()) {
    for (const params::Alias& alias : {kSourceAlias,
                                       kTargetAlias,
                                       {to_lower(kReverseExtract.text())},
                                       {to_lower(kReverseReplicat.text())}})
      home::Credentials{}.erase(alias);
  }
  for (const GroupName& group : groups) {
    const Path file = home::parameter_file(group.text());  // the operator may have put work into it
    if (exists(file)) rename(file, Path{file} += ".removed");
  }
  say("The pipeline is removed. The target keeps its tables and rows.");
  return 0;
}

}  // namespace trailspan::tool
