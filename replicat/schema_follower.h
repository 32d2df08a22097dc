// Makes a target's objects follow the source's DDL.
//
// Invariant: DDL is applied at its place among the rows, and commits with them and the checkpoint.
// A table whose rows it leaves in doubt is emptied and marked for a load in that same transaction.
// If the target's DDL commits by itself, that transaction ends just before it.
#pragma once

#include <set>

#include "engines/api/alter_table.h"
#include "replicat/ddl_copies.h"
#include "replicat/ddl_runner.h"
#include "replicat/loader.h"

namespace trailspan::replicat {

class SchemaFollower {
 public:
  SchemaFollower(const Session& session, Loader& loader) : session_{session}, loader_{loader} {}

  void begin();
  // Commits all so far, with the steps that are about to run. See Halfway.
  using CommitHalfway = std::function<void(std::string steps)>;
  // False if none of it concerns the target. Otherwise every Destination has ended.
  bool take(const Ddl& ddl, const Origin& origin, const CommitHalfway& commit_halfway);
  // In place of take(), for a Ddl whose steps were committed in that way.
  void resume(std::string_view steps, const Origin& origin);
  void take(const SequenceValue& reached);
  // False if it is the operator who has to deal with it.
  bool mend(const Gap& gap);

 private:
  // One object, on its way to one copy.
  struct Work {
    const Ddl& ddl;
    const DdlObject& object;
    Copy copy;
    bool is_native;  // by the source's own steps
    // The names under which its rows come, if it is a table that is mapped.
    std::optional<TableName> old_source{};
    std::optional<TableName> new_source{};

    [[nodiscard]] const std::optional<TableName>& source() const {
      return old_source ? old_source : new_source;
    }
  };

  [[nodiscard]] bool is_native(const Ddl& ddl, const DdlObject& object) const;
  void plan(const Ddl& ddl, const DdlObject& object, std::string_view csn);
  void plan(const Work& work);
  bool is_hindered(const Work& work);
  void report_steps(const Work& work);
  void restart_loads();
  bool follow_state(const Work& work, const TableName& old_source, const TableName& source);
  void plan_schema(const Work& work);
  void plan_creation(const Work& work, const TableName& name);
  void plan_removal(const Work& work, const TableName& name);
  void plan_change(const Work& work, const TableName& from, const TableName& to);
  void plan_outline_change(const Work& work, const TableName& from, const TableName& to);
  void add_own(const Work& work, const std::vector<DdlStep>& steps);
  void add_own(const Work& work, const std::vector<std::string>& statements, std::uint64_t order);
  void add_native(const Work& work, const std::vector<DdlStep>& steps);
  void make_room(const Work& work, const TableName& name);
  void reload(const TableName& source, std::string_view why);
  [[nodiscard]] std::string encode_tasks() const;
  void run_tasks(const Origin& origin);
  void settle(const DdlTask& failed, const Origin& origin);
  [[nodiscard]] FindParent parents() const;

  const Session& session_;
  Loader& loader_;
  const params::Settings& settings_ = session_.worker.settings;
  const mapping::Rules& rules_ = settings_.tables;
  const Dialect dialect_ = session_.target.dialect();
  DdlRunner runner_{session_.target, settings_.ddl_errors};
  std::set<TableName> unknown_sequences_;
  bool has_ddl_ = false;  // in this transaction

  // Of the last Ddl
  std::vector<DdlTask> tasks_;
  std::map<TableName, TableName> names_;  // the target's, for its objects
  std::set<std::string> new_schemas_;
  std::set<TableName> followed_;  // source tables whose copies have moved with them
};

}  // namespace trailspan::replicat
