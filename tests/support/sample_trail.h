// A trail that a test writes itself, to hold what no source can be made to log on demand.
#pragma once

#include <optional>
#include <string>

#include "common/trail/local_store.h"
#include "common/trail/writer.h"
#include "tests/support/system.h"

namespace trailspan::test {

// Trail aa in a folder of its own. Transaction n has CSN 0/n, in decimal digits, and commits n
// seconds after 2030-01-01 00:00:00 UTC.
class SampleTrail {
 public:
  explicit SampleTrail(std::uint64_t file_size = 500 * kMegabyte);

  // shop.orders (id, note), with whole old rows.
  static const Table& orders();

  void begin();
  void write(const Record& record) { writer_->write(record); }
  void insert(int id, const std::string& note, const Table& table = orders());
  void commit();
  // Transactions of one row each, whose id is the transaction's number.
  void add_orders(int count, const std::string& note = "note");
  void sync() { writer_->sync(); }
  // As after a restart, which gives the tables' handles out anew.
  void reopen();

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  [[nodiscard]] const trail::Name& name() const { return name_; }
  [[nodiscard]] std::vector<trail::FileNumber> files() const { return name_.list(disk()); }
  // Changes a byte of the first place in a file that holds `text`.
  void damage(trail::FileNumber file, const std::string& text) const;

  // Runs one of the programs in the trail's folder, with UTC as local time.
  [[nodiscard]] Outcome run(const std::string& name, const std::vector<std::string>& arguments,
                            const std::string& input = "") const;
  // What a logdump script prints as JSON: of each line these fields, such as /after/id, joined by
  // |.
  [[nodiscard]] std::vector<std::string> dump(const std::string& script,
                                              const std::vector<std::string>& fields) const;

 private:
  TemporaryFolder folder_;
  trail::Name name_{folder_.path() / "aa"};
  std::uint64_t file_size_;
  std::optional<trail::LocalStore> store_;
  std::optional<trail::Writer> writer_;
  int transactions_ = 0;
};

// The same of JSON lines from anywhere. A missing field is a dash.
std::vector<std::string> json_fields(const std::string& lines,
                                     const std::vector<std::string>& fields);

}  // namespace trailspan::test
