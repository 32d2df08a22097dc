#include "replicat/schema_follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/mapping/ddl_selection.h"
#include "engines/api/matching.h"

namespace trailspan::replicat {
namespace {

using Need = DdlStep::Need;

constexpr std::uint64_t kFirst = 0;
constexpr std::uint64_t kLast = 2 * DdlStep::kMove;

Error rows_would_be_lost() {
  return Error{{.failed = "its rows would be lost, and no MAP could load them again"}};
}

bool has_own_writers(const mapping::Rule* rule) { return rule->conflicts.are_given(); }

bool keeps_names(const mapping::Rule& rule) {
  return rule.target.table.spelling() == "*" ||
         rule.target.table.spelling() == rule.source.table.spelling();
}

}  // namespace

void SchemaFollower::begin() {
  has_ddl_ = false;
  followed_.clear();
}

bool SchemaFollower::take(const Ddl& ddl, const Origin& origin,
                          const CommitHalfway& commit_halfway) {
  has_ddl_ = true;
  followed_.clear();
  names_.clear();
  new_schemas_.clear();
  tasks_.clear();
  std::vector<DdlObject> objects;
  for (const DdlObject& each : ddl.objects) {
    if (auto selected = mapping::select_ddl(rules_, each)) objects.push_back(std::move(*selected));
  }
  if (objects.empty() || session_.target.publisher() != nullptr) return false;

  session_.applier.flush();
  for (const DdlObject& object : objects) plan(ddl, object, origin.csn);
  if (tasks_.empty()) return false;
  if (dialect_.commits) commit_halfway(encode_tasks());
  run_tasks(origin);
  return true;
}

// As a Ddl with one step to each object, in the target's names.
std::string SchemaFollower::encode_tasks() const {
  Ddl planned;
  for (const DdlTask& task : tasks_) {
    DdlObject& object = planned.objects.emplace_back(DdlObject{task.object->type,
                                                               task.object->arguments,
                                                               task.object->before,
                                                               task.object->after,
                                                               {task.step}});
    if (task.translate) object.steps.front().sql = task.translate(task.step.sql);
  }
  return planned.encode();
}

void SchemaFollower::resume(std::string_view steps, const Origin& origin) {
  has_ddl_ = true;
  const Ddl planned = Ddl::decode(steps);
  for (const DdlObject& object : planned.objects)
    add_own({planned, object, {}, false}, object.steps);
  run_tasks(origin);
}

void SchemaFollower::run_tasks(const Origin& origin) {
  for (const DdlTask& failed : runner_.run(std::exchange(tasks_, {}))) settle(failed, origin);
  session_.router.clear();
}

bool SchemaFollower::is_native(const Ddl& ddl, const DdlObject& object) const {
  return settings_.trusts_ddl && ddl.engine == dialect_.engine && !object.is_observed &&
         (dialect_.translate || std::ranges::all_of(rules_.included, keeps_names));
}

void SchemaFollower::plan(const Ddl& ddl, const DdlObject& object, std::string_view csn) {
  const auto source = [&](const std::optional<TableName>& copy,
                          const std::optional<DdlPlace>& place) -> std::optional<TableName> {
    if (!copy || !place || object.type != kTableType) return std::nullopt;
    return rules_.taken_as(place->name, place->owner);
  };
  const bool by_steps = is_native(ddl, object);
  for (const Copy& copy : find_copies(rules_, session_.target, object, by_steps)) {
    const Work work{ddl,
                    object,
                    copy,
                    by_steps,
                    source(copy.from, object.before),
                    source(copy.to, object.after)};
    if (const auto& table = work.source(); table && loader_.holds(*table, csn)) continue;
    try {
      plan(work);
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      add_own(work, {DdlStep{.what = error.what()}});
    }
  }
}

void SchemaFollower::plan(const Work& work) {
  const DdlObject& object = work.object;
  const auto& [from, to, rule, changes_rule] = work.copy;
  if (object.type == kSchemaType) return plan_schema(work);
  if (is_hindered(work)) return;
  if (!work.is_native) {
    report_steps(work);
    if (object.type != kTableType) return;
  } else {
    if (object.type == "TYPE" || object.type == "DOMAIN") restart_loads();
    for (const auto& source : {work.old_source, work.new_source}) {
      if (source) followed_.insert(*source);
    }
    if (from) names_[object.before.value().name] = *from;
    if (to) names_[object.after.value().name] = *to;
  }
  if (from && to) {
    plan_change(work, *from, *to);
  } else if (to) {
    plan_creation(work, *to);
  } else {
    plan_removal(work, from.value());
  }
}

bool SchemaFollower::is_hindered(const Work& work) {
  const std::optional<TableName>& source = work.source();
  if (!source || work.copy.rule == nullptr) return false;
  const std::string_view why = hindrance(rules_, *work.copy.rule, *source, loader_.states());
  if (!why.empty() && !work.object.is_observed)
    report_omission(work.object, fmt::format("DDL, since {}", why));
  return !why.empty();
}

// For an object whose steps are not run. What a table loses by that, its outlines tell.
void SchemaFollower::report_steps(const Work& work) {
  const DdlObject& object = work.object;
  std::vector<DdlStep> remarks = object.steps;
  std::erase_if(remarks, [](const DdlStep& step) { return !step.sql.empty(); });
  if (!object.is_observed) add_own(work, remarks);
  if (object.type == kTableType || !remarks.empty() || object.place().owner) return;
  if (work.ddl.engine != dialect_.engine) {
    report_omission(object, "only tables follow another engine's DDL");
  } else {
    report_omission(object, settings_.trusts_ddl ? "the MAPs change the names of tables"
                                                 : "the replicat's file has no DDL statement");
  }
}

// The changes that wait for a load are in the terms of an old type.
void SchemaFollower::restart_loads() {
  for (const auto& [name, state] : loader_.states()) {
    if (state.has_snapshot()) loader_.reload(name);
  }
}

// Its objects move by themselves. The target may have others in it.
void SchemaFollower::plan_schema(const Work& work) {
  const auto& [from, to, rule, changes_rule] = work.copy;
  if (!work.is_native || from == to) return;
  if (to) make_room(work, *to);
  if (from)
    add_own(work, {{"DROP SCHEMA IF EXISTS " + quote_name(from->schema), Need::optional, kLast}});
}

void SchemaFollower::plan_creation(const Work& work, const TableName& name) {
  const DdlObject& object = work.object;
  const DdlPlace& place = object.after.value();
  if (const auto& source = work.new_source) {
    TableState& state = loader_.states()[*source];
    if (source == place.name && std::exchange(state.is_left_behind, false))
      add_own(work, plan_drop(dialect_, name));
    if (object.before) {
      reload(*source, "it had another name until now");
    } else if (state.has_snapshot()) {
      loader_.reload(*source);
    }
    state.is_ours = state.is_ours || source == place.name;
    loader_.states().save(*source);
    followed_.insert(*source);
  }
  make_room(work, name);
  if (work.is_native) return add_native(work, object.before ? object.creation : object.steps);
  Outline outline = Outline::decode(place.outline);
  if (object.omits_indexes) outline.indexes.clear();
  TableSql sql{dialect_, name, outline, parents()};
  sql.create();
  add_own(work, sql.steps);
}

void SchemaFollower::plan_removal(const Work& work, const TableName& name) {
  const DdlObject& object = work.object;
  TableStates& states = loader_.states();
  if (const auto& source = work.old_source; source == object.before.value().name) {
    session_.applier.forget_discards(*source);
    states.remove(*source);
    if (object.after) {
      states[*source].is_left_behind = true;
      states.save(*source);
    }
  } else if (source && states[*source].phase != LoadPhase::live) {
    loader_.reload(*source);
  }
  if (!object.after) {
    work.is_native ? add_native(work, object.steps) : add_own(work, plan_drop(dialect_, name));
  } else if (object.after->name == object.before.value().name) {
    if (work.is_native) add_native(work, object.steps);  // such as DETACH PARTITION
  } else {
    report_omission(
        object, fmt::format("its new name, which is not taken; {} stays as it is", name.text()));
  }
}

// Returns whether the table was being loaded.
bool SchemaFollower::follow_state(const Work& work, const TableName& old_source,
                                  const TableName& source) {
  const DdlObject& object = work.object;
  TableStates& states = loader_.states();
  const bool is_loading =
      states[old_source].phase != LoadPhase::live || states[source].has_snapshot();
  const bool is_stale = work.copy.changes_rule ||
                        (object.is_rewritten && session_.target.holds_rows(work.copy.from.value()));
  if (is_stale) reload(old_source, "its rows have changed without being logged");
  if (is_loading) loader_.reload(old_source);
  if (source == old_source) return is_loading;

  // Otherwise it is a partition, and the state is its root's.
  if (source == object.place().name) {
    if (std::exchange(states[source].is_left_behind, false))
      add_own(work, plan_drop(dialect_, work.copy.to.value()));
    states[source].is_ours = states[old_source].is_ours;
  }
  if (is_loading || is_stale) loader_.reload(source);
  if (old_source == object.before.value().name) states.remove(old_source);
  states.save(source);
  followed_.insert(source);
  return is_loading;
}

void SchemaFollower::plan_change(const Work& work, const TableName& from, const TableName& to) {
  const DdlObject& object = work.object;
  if (!work.is_native && object.place().outline.empty()) return;
  if (object.is_rewritten && !work.new_source && session_.target.holds_rows(from))
    throw rows_would_be_lost();
  const bool is_loading = work.old_source && work.new_source && !object.is_observed &&
                          follow_state(work, *work.old_source, *work.new_source);
  // A load creates it, as it is by then.
  if (is_loading && dialect_.find(from) == Occupant::none) return;
  if (from != to) {
    make_room(work, to);
    add_own(work, dialect_.rename(object, from, to), DdlStep::kMove);
  }
  work.is_native ? add_native(work, object.steps) : plan_outline_change(work, from, to);
}

void SchemaFollower::plan_outline_change(const Work& work, const TableName& from,
                                         const TableName& to) {
  const DdlObject& object = work.object;
  std::string before = object.before.value().outline;
  const std::string& after = object.after.value().outline;
  if (object.is_observed && work.new_source) {
    TableState& state = loader_.states()[*work.new_source];
    if (!state.observed.empty()) before = state.observed;
    if (before == after) return;
    state.observed = after;
    loader_.states().save(*work.new_source);
    if (state.phase != LoadPhase::live) loader_.reload(*work.new_source);
  }
  if (dialect_.find(from) == Occupant::none) {
    add_own(work, {DdlStep{.what = fmt::format("the target has no table {}", from.text())}});
    tasks_.back().rejection.sqlstate = mapping::missing_object_states().front();
    return;
  }
  const auto [steps, needs_new_rows] =
      plan_alteration(session_.target, dialect_,
                      {from, to, Outline::decode(before), Outline::decode(after),
                       object.omits_indexes, object.is_observed},
                      parents());
  const bool is_filtered = work.copy.rule != nullptr && work.copy.rule->shapes_rows();
  if (needs_new_rows && (is_filtered || session_.target.holds_rows(from))) {
    if (!work.new_source) throw rows_would_be_lost();
    session_.target.truncate(std::array{Truncate{from}});
    reload(*work.new_source, "the target cannot work out the new values of its rows");
  }
  add_own(work, steps);
}

void SchemaFollower::add_own(const Work& work, const std::vector<DdlStep>& steps) {
  const mapping::DdlSubject whole = mapping::subject_of(rules_, work.object, work.object.place());
  for (const DdlStep& step : steps) {
    tasks_.push_back({.step = step,
                      .object = &work.object,
                      .subject = mapping::subject_of(whole, step),
                      .may_be_done = loader_.is_setting_up()});
  }
}

void SchemaFollower::add_own(const Work& work, const std::vector<std::string>& statements,
                             std::uint64_t order) {
  const Need need = work.object.type == kTableType ? Need::required : Need::if_present;
  for (const std::string& sql : statements) add_own(work, {{sql, need, order}});
}

void SchemaFollower::add_native(const Work& work, const std::vector<DdlStep>& steps) {
  add_own(work, steps);
  if (!dialect_.translate) return;
  const NameMap map = [this, work](const TableName& name) -> std::optional<TableName> {
    const auto& [ddl, object, copy] = std::tie(work.ddl, work.object, work.copy);
    if (copy.to && name == object.place().name) return copy.to;
    if (copy.from && name == object.before.value().name) return copy.from;
    if (const auto known = names_.find(name); known != names_.end()) return known->second;
    if (std::ranges::count(ddl.schemas, name.schema) == 0) return std::nullopt;
    return find_counterpart(rules_, dialect_, name);
  };
  for (DdlTask& task : std::span{tasks_}.last(steps.size()))
    task.translate = [this, map](const std::string& sql) { return dialect_.translate(sql, map); };
}

void SchemaFollower::make_room(const Work& work, const TableName& name) {
  if (name.schema.empty()) return;
  const std::vector<std::string> statements = dialect_.make_room(name);
  if (new_schemas_.insert(name.schema).second) add_own(work, statements, kFirst);
}

void SchemaFollower::reload(const TableName& source, std::string_view why) {
  if (std::ranges::any_of(rules_.matching(source), has_own_writers)) {
    throw Error{
        {.failed = fmt::format("{} would have to be loaded again: {}", source.text(), why),
         .cause = "its MAP has conflict rules, so what is written to its target might be lost",
         .remedy =
             "Stop those writes, and run the replicat without the rules until it has caught up."}};
  }
  if (loader_.states()[source].phase != LoadPhase::wanted)
    log::info(log::Event::ddl, fmt::format("Loading {} anew: {}.", source.text(), why));
  loader_.reload(source);
}

void SchemaFollower::settle(const DdlTask& failed, const Origin& origin) {
  const DdlPlace& place = failed.object->place();
  const std::optional<TableName> source = rules_.taken_as(place.name, place.owner);
  if (failed.step.need == Need::check && source && loader_.is_busy()) {
    loader_.states()[*source].checks.push_back(failed.sql);
    loader_.states().save(*source);
    return;
  }
  runner_.judge(failed, origin);
  if (failed.step.need == Need::required) followed_.clear();
}

FindParent SchemaFollower::parents() const {
  return [this](const TableName& source) -> std::optional<Parent> {
    const std::vector<const mapping::Rule*> matching = rules_.matching(source);
    if (matching.empty()) return std::nullopt;
    const mapping::Rule& rule = *matching.front();
    return Parent{
        find_table(session_.target, rule.target_for(source)).value_or(rule.new_target_for(source))};
  };
}

bool SchemaFollower::mend(const Gap& gap) {
  if (gap.follows_ddl && followed_.contains(gap.table)) return true;
  if (gap.is_split) return false;
  const auto follows = [&](const mapping::Rule* rule) {
    return hindrance(rules_, *rule, gap.table, loader_.states()).empty();
  };
  const mapping::DdlSubject subject{.type = std::string{kTableType}, .names = {gap.table}};
  if ((!settings_.trusts_ddl && !has_ddl_) || !mapping::includes(rules_.ddl, subject) ||
      !std::ranges::all_of(rules_.matching(gap.table), follows))
    return false;
  session_.applier.flush();
  reload(gap.table, gap.reason);
  return true;
}

void SchemaFollower::take(const SequenceValue& reached) {
  const TableName& name = reached.sequence;
  if (rules_.excludes(name) || rules_.for_schema(name.schema) == nullptr) return;
  const TableName copy = rules_.in_target_schema(name);
  if (session_.target.advance_sequence(copy, reached.value) ||
      !unknown_sequences_.insert(name).second)
    return;
  log::warning(log::Event::ddl,
               fmt::format("Not carried over: the value of sequence {}: the target has no sequence "
                           "{} that this user may move so far.",
                           name.text(), copy.text()));
}

}  // namespace trailspan::replicat
