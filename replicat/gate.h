// Decides, for each change, whether its table takes it now, later or never.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <optional>

#include "common/home/job.h"
#include "replicat/session.h"
#include "replicat/table_states.h"

namespace trailspan::replicat {

class Gate {
 public:
  Gate(const Session& session, TableStates& states);

  // For a Change, a Truncate or a Gap of the transaction with this CSN.
  bool admits(const Record& record, std::string_view csn);
  // Whether the table's copy began with that transaction in it.
  bool holds(const TableName& source, std::string_view csn);

  // From here on, the tables that the job asks for are wanted, if they may be overwritten. Their
  // changes must not be applied meanwhile: one of them may be why the operator is reloading.
  void set_job(std::optional<Job> job);
  [[nodiscard]] const std::optional<Job>& job() const { return job_; }
  // Marks the table as wanted if the job says so. Returns why not, if it asks and may not.
  std::optional<Error> consider(const TableName& source);
  // Why its targets may not be emptied. `spared` is one that is emptied anyway.
  std::optional<Error> refuse(const TableName& source, bool is_asked_for, const TableName& spared);

 private:
  struct Known {
    TableState* state = nullptr;  // null if no MAP takes the table
    std::string holds_up_to{};    // a CSN; empty once the changes have passed it
  };

  Known& find(const TableName& source);
  [[nodiscard]] std::string shared_csn(const TableName& source) const;

  const Session& session_;
  TableStates& states_;
  std::vector<Instantiation> shared_;
  std::optional<Job> job_;
  std::map<TableName, Known> by_name_;
  boost::unordered_flat_map<const Table*, Known*> by_definition_;
};

// "Instantiation CSN filtering is enabled on table ..."
void log_instantiation(const TableName& source, const std::string& csn);

}  // namespace trailspan::replicat
