// One TABLE or MAP statement, compiled for one definition of a source table. It turns that table's
// changes into changes of a table of its own, so whatever comes after it sees an ordinary table.
//
// Invariant: no value is guessed. What needs one that the source has not logged is an Error, and
// where the definition shows that, before any row is mapped.
#pragma once

#include <array>

#include "common/mapping/filters.h"
#include "common/mapping/projection.h"

namespace trailspan::mapping {

class Mapper {
 public:
  // The rule and the table outlive it.
  Mapper(const Rule& rule, const Table& source, const TargetColumns& target = {});
  Mapper(const Mapper&) = delete;
  Mapper& operator=(const Mapper&) = delete;

  [[nodiscard]] const Table& output() const { return projection_.table(); }
  [[nodiscard]] Projection& projection() { return projection_; }
  // Adds its own part to what earlier statements have done to the table.
  [[nodiscard]] Lineage extend(Lineage lineage) const;

  // Results last until the next call. A row for which an expression fails throws an
  // expression::EvaluationError, and the mapper can go on with the next.
  std::span<const Change> map(const Change& change, const expression::Occasion& occasion);
  // Rows of a snapshot, each as an insert.
  RowRun map(RowRun rows);

 private:
  using Purpose = Projection::Purpose;

  void read(const Change& change, const expression::Occasion& occasion);
  std::string_view add_tokens();
  void convert(Operation operation, const Change& change);
  Row image(bool before, Purpose purpose);

  const Rule& rule_;
  const Table& source_;
  Filters filters_;
  Projection projection_;
  std::vector<expression::Program> tokens_;  // one per entry of the rule's

  std::vector<Cell> before_;
  std::vector<Cell> after_;
  std::vector<Cell> sent_;  // the new image before anything was filled in
  expression::Frame frame_;

  std::vector<Change> results_;
  std::array<std::string, 2> images_;
  std::string token_bytes_;
  std::string run_;
};

}  // namespace trailspan::mapping
