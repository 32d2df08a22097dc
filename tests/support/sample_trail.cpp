#include "tests/support/sample_trail.h"

#include <fmt/core.h>

#include <stdexcept>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/text.h"

namespace trailspan::test {
namespace {

constexpr Timestamp kStart{std::chrono::sys_days{std::chrono::year{2030} / 1 / 1}};

}  // namespace

SampleTrail::SampleTrail(std::uint64_t file_size) : file_size_{file_size} { reopen(); }

const Table& SampleTrail::orders() {
  static const Table kTable{
      .name = {"shop", "orders"},
      .engine = "test",
      .columns = {{"id", 1, ValueType::int32, Encoding::text, "integer", false, true},
                  {"note", 2, ValueType::text, Encoding::text, "text", true, true}},
      .key = {0}};
  return kTable;
}

void SampleTrail::begin() {
  ++transactions_;
  write(Begin{.csn = fmt::format("0/{}", transactions_),
              .commit_time = kStart + transactions_ * 1s,
              .transaction_id = std::to_string(1000 + transactions_)});
}

void SampleTrail::insert(int id, const std::string& note, const Table& table) {
  const std::string key = std::to_string(id);
  const std::array cells{Cell{key}, Cell{note}};
  std::string row;
  write(Change{.table = &table, .after = encode_row(cells, row)});
}

void SampleTrail::commit() { write(Commit{{std::to_string(transactions_)}}); }

void SampleTrail::add_orders(int count, const std::string& note) {
  for (; count > 0; --count) {
    begin();
    insert(transactions_, fmt::format("{} {}.", note, transactions_));
    commit();
  }
  sync();
}

void SampleTrail::reopen() {
  writer_.reset();
  store_.emplace(disk(), name_);
  writer_.emplace(*store_, trail::Writer::Options{.file_size = file_size_, .start = {"0"}});
}

void SampleTrail::damage(trail::FileNumber file, const std::string& text) const {
  std::string bytes = read_text(name_.file(file));
  bytes.at(bytes.find(text)) ^= 1;
  write_text(name_.file(file), bytes);
}

Outcome SampleTrail::run(const std::string& name, const std::vector<std::string>& arguments,
                         const std::string& input) const {
  Launch launch{{program(name), "--home", folder()}, input, {"TZ=UTC"}};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  return test::run(launch);
}

std::vector<std::string> SampleTrail::dump(const std::string& script,
                                           const std::vector<std::string>& fields) const {
  const Outcome outcome = run("logdump", {"--json"}, script);
  if (outcome.status != 0) throw std::runtime_error{script + " failed:\n" + outcome.output};
  return json_fields(outcome.output, fields);
}

std::vector<std::string> json_fields(const std::string& lines,
                                     const std::vector<std::string>& fields) {
  std::vector<std::string> rows;
  for (const std::string_view line : split_lines(lines)) {
    const boost::json::value object = boost::json::parse(line);
    std::vector<std::string> values;
    for (const std::string& field : fields) {
      boost::json::error_code missing;
      if (const boost::json::value* value = object.find_pointer(field, missing)) {
        values.push_back(value->is_string() ? std::string{value->as_string()} : serialize(*value));
      } else {
        values.emplace_back("-");
      }
    }
    rows.push_back(join(values, "|"));
  }
  return rows;
}

}  // namespace trailspan::test
