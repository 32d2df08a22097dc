// Commands that load and verify a replicat's tables, and that say where a copy made by other means
// began.
#include <fmt/core.h>

#include <array>

#include "common/model/csn.h"
#include "common/params/clauses.h"
#include "common/protocol/outlet.h"
#include "engines/registry.h"
#include "manager/handlers.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

constexpr Duration kProgressInterval = 2s;

GroupView read_replicat(Command& command) {
  command.in.accept("REPLICAT");
  GroupView view =
      command.find_groups({.extracts = false, .name = params::read_group_name(command.in).text()})
          .front();
  refuse_retired(view.group);
  if (!view.group.is_task) return view;
  throw Error{{.failed = fmt::format("{} was added for an initial load", view.group.title()),
               .remedy = "Name a replicat that applies changes."}};
}

// Returns the job to wait for, which may be one that an interrupted command has left running.
Job assign(const Command& command, const GroupView& replicat, Job job) {
  const std::optional<Job> last = command.catalog.job(replicat.group.name);
  const bool needs_operator = replicat.group.status.phase == Phase::abended_for_good;
  if (last && !last->outcome) {
    if (last->covers(job) && !needs_operator) return *last;
    if (replicat.process_id) {
      throw Error{{.failed = fmt::format("{} is still {} {}", replicat.group.title(),
                                         std::array{"loading", "verifying", "reapplying"}.at(
                                             static_cast<std::size_t>(last->kind) - 1),
                                         last->tables.spelling()),
                   .remedy = "Wait until that is done; INFO shows how far it is."}};
    }
  }
  job.id = random_number();
  command.catalog.assign(replicat.group.name, job);
  return job;
}

void await_outcome(const Command& command, const Group& replicat, std::uint64_t id,
                   std::optional<Instant> deadline) {
  protocol::send_upstream(replicat.input, Marker{});
  Interval checking{250ms};
  Instant next_line = now() + kProgressInterval;
  std::string shown;
  std::optional<Job> job;
  for (Backoff backoff{2ms, 20ms};
       (job = command.catalog.job(replicat.name)) && job->id == id && !job->outcome;
       command.pause(backoff.next())) {
    if (!checking.due()) continue;
    const std::string progress = check_chain(command, replicat.name);
    if (deadline && now() > *deadline) {
      throw Error{{.failed = fmt::format("{} is not done yet", replicat.title()),
                   .cause = progress,
                   .remedy = "Repeat the command to wait again."}};
    }
    if (now() < next_line || progress.empty() || std::exchange(shown, progress) == progress)
      continue;
    command.print(progress);
    next_line = now() + kProgressInterval;
  }
  if (!job || job->id != id) throw Error{{.failed = "another command has taken this one's place"}};
  for (const std::string& line : job->outcome->lines) command.print(line);
  for (const std::string& failure : job->outcome->failures)
    command.report_failure(Error{{.failed = failure}});
}

params::Option table_option(params::Cursor& in, Job& job) {
  return {"TABLE", [&] { job.tables = in.table_pattern(); }};
}

params::Option timeout_option(params::Cursor& in, std::optional<Instant>& deadline) {
  return {"TIMEOUT", [&] { deadline = now() + in.duration(1s); }};
}

void change_instantiation(Command& command, const std::string& csn) {
  params::Cursor& in = command.in;
  in.expect("FOR");
  const mapping::TablePattern tables = in.table_pattern();
  if (in.accept("FROM")) in.text("the source database");  // a replicat has only one
  in.expect_end();
  const DatabaseAddress& database = command.logged_in_database();
  const auto target = engine_for(database).open_target(database);
  const auto stored = [](const mapping::NamePattern& name) {
    return name.quoted ? name.text : to_lower(name.text);
  };
  target->save(kNoOwner, {{stored(tables.schema), stored(tables.table)}, csn});
  target->commit_set_up();
  command.print(csn.empty()
                    ? fmt::format("The instantiation CSN of {} is cleared.", tables.spelling())
                    : fmt::format("The instantiation CSN of {} is {}. A replicat with DBOPTIONS "
                                  "ENABLE_INSTANTIATION_FILTERING uses it from its next start.",
                                  tables.spelling(), csn));
}

}  // namespace

void load_replicat(Command& command) {
  params::Cursor& in = command.in;
  const GroupView replicat = read_replicat(command);
  Job job{.kind = Job::Kind::load};
  std::optional<Instant> deadline;
  in.options({table_option(in, job),
              timeout_option(in, deadline),
              {"REPLACE", [&] { job.may_overwrite = true; }},
              {"NEW", [&] { job.only_new = true; }}});
  in.expect_end();
  if (!replicat.process_id) std::ignore = command.running_manager();

  // The job comes first, since the replicat may have stopped at a change to one of these tables.
  job = assign(command, replicat, job);
  if (command.supervisor.start(replicat.group))
    command.print(fmt::format("{} started.", replicat.group.title()));
  await_outcome(command, replicat.group, job.id, deadline);
}

void verify_replicat(Command& command) {
  params::Cursor& in = command.in;
  const GroupView replicat = read_replicat(command);
  Job job{.kind = Job::Kind::verify};
  std::optional<Instant> deadline;
  in.options({table_option(in, job), timeout_option(in, deadline), {"REPAIR", [&] {
                                                                      job.may_overwrite = true;
                                                                    }}});
  in.expect_end();
  std::ignore = check_chain(command, replicat.group.name);

  job = assign(command, replicat, job);
  try {
    await_outcome(command, replicat.group, job.id, deadline);
  } catch (const std::exception&) {
    command.catalog.finish_job(job.id, {.failures = {"the comparison was called off"}});
    throw;
  }
}

void reapply_discards(Command& command) {
  const GroupView replicat = read_replicat(command);
  Job job{.kind = Job::Kind::reapply};
  std::optional<Instant> deadline;
  command.in.options({table_option(command.in, job), timeout_option(command.in, deadline)});
  command.in.expect_end();
  if (!replicat.process_id) throw not_running(replicat);
  await_outcome(command, replicat.group, assign(command, replicat, job).id, deadline);
}

void set_instantiation(Command& command) {
  command.in.expect("CSN");
  const std::string csn = command.in.text("a CSN");
  if (!is_csn(csn)) {
    throw command.in.error({.failed = fmt::format("'{}' is not a CSN", csn),
                            .remedy = "Copy it from the output of trailspan snapshot."});
  }
  change_instantiation(command, csn);
}

void clear_instantiation(Command& command) {
  command.in.expect("CSN");
  change_instantiation(command, "");
}

}  // namespace trailspan::manager
