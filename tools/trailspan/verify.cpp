// `trailspan verify`: compares two databases, with or without a pipeline between them.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <list>

#include "engines/api/matching.h"
#include "snapshot/comparer.h"
#include "snapshot/reader.h"
#include "tools/trailspan/operands.h"
#include "tools/trailspan/suspects.h"
#include "tools/trailspan/verbs.h"

namespace trailspan::tool {
namespace {

using snapshot::kSource;
using snapshot::kTarget;

constexpr Duration kPauseBetweenRounds = 500ms;

// The exit statuses. A difference that is certain outweighs a doubt.
enum class Verdict : std::uint8_t { equal = 0, different = 1, unknown = 2 };

// A column that either side computes, and does not give, is left out.
snapshot::Pairing pair_up(const ListedTable& source, const Table& target) {
  TargetTable described;
  for (const Column& column : target.columns) {
    const auto place = mapping::resolve({column.name}, names_of(source.table.columns));
    described.columns.push_back(
        {column.name, column.withheld || (place && source.table.columns[*place].withheld)});
  }
  snapshot::Pairing pairing{source, target, match_columns(source.table, target.name, described),
                            source.table.key};
  if (std::ranges::any_of(pairing.key,
                          [&](std::size_t i) { return pairing.target_columns[i].empty(); }))
    pairing.key.clear();
  return pairing;
}

class Verification {
 public:
  explicit Verification(const Operands& operands) : operands_{operands} {}

  Verdict run() {
    open(mapping::Rules::of(operands_.tables),
         mapping::Rules::of(std::array{mapping::TablePattern::everything()}));
    pair_tables();
    compare();
    while (!tables_.empty()) {
      readers_ = {};
      wait_readable(-1, kPauseBetweenRounds);
      std::array<std::vector<TableName>, 2> names;
      for (Compared& each : tables_) {
        each.comparison.recheck();
        names[kSource].push_back(each.comparison.pairing().source.table.name);
        names[kTarget].push_back(each.comparison.pairing().target.name);
      }
      open(mapping::Rules::of(names[kSource]), mapping::Rules::of(names[kTarget]));
      compare();
    }
    if (different_ > 0) {
      say(fmt::format("Different: {} of {}.", different_,
                      counted(different_ + equal_ + unknown_, "table")));
    } else if (unknown_ == 0) {
      say(fmt::format("Equal: {}, {}.", counted(equal_, "table"), counted(rows_, "row")));
    }
    if (different_ > 0) return Verdict::different;
    return unknown_ > 0 ? Verdict::unknown : Verdict::equal;
  }

 private:
  struct Compared {
    snapshot::Comparison comparison;
    Suspects suspects{};
  };

  // The source's first, so that the target has had a little longer.
  void open(const mapping::Rules& sources, const mapping::Rules& targets) {
    const auto read = [&](const Database& database, const mapping::Rules& rules) {
      return std::make_unique<snapshot::Reader>(
          database.engine->open_snapshot(database.address, rules, Snapshot::Anchor::none), ready_);
    };
    readers_[kSource] = read(operands_.source, sources);
    readers_[kTarget] = read(operands_.target, targets);
  }

  void pair_tables() {
    for (const mapping::TablePattern& pattern : operands_.tables) {
      if (std::ranges::any_of(readers_[kSource]->tables(), [&](const ListedTable& each) {
            return pattern.matches(each.table.name);
          }))
        continue;
      throw Error{{.failed = fmt::format("{} has no table that matches {}",
                                         operands_.source.address.text(), pattern.spelling()),
                   .remedy = "Check the database's name, and --tables."}};
    }
    std::map<std::string, std::vector<TableName>> unpaired;  // by their lower case
    for (const ListedTable& each : readers_[kTarget]->tables())
      unpaired[to_lower(each.table.name.text())].push_back(each.table.name);
    const mapping::Rule rule{.target = operands_.target_pattern()};
    for (const ListedTable& source : readers_[kSource]->tables()) {
      const TableName wanted = rule.new_target_for(source.table.name);
      std::vector<TableName>& candidates = unpaired[to_lower(wanted.text())];
      try {
        const auto found = pick_table(rule.target_for(source.table.name), candidates);
        if (!found)
          throw Error{{.failed = fmt::format("the target has no table {}", wanted.text())}};
        std::erase(candidates, *found);
        tables_.push_back(
            {snapshot::Comparison{pair_up(source, readers_[kTarget]->find(*found)->table)}});
      } catch (const Error& error) {
        say(fmt::format("{} differs: {}.", source.table.name.text(),
                        error.explanation().cause.empty() ? error.explanation().failed
                                                          : error.explanation().cause));
        ++different_;
      }
    }
  }

  void compare() {
    snapshot::Comparer comparer{[&](snapshot::Side side, Question question) {
      readers_.at(side)->ask(std::move(question));
    }};
    for (Compared& each : tables_) comparer.add(each.comparison);
    while (comparer.unfinished() > 0) {
      wait_readable(ready_.descriptor(), 1s);
      ready_.clear();
      for (const snapshot::Side side : {kSource, kTarget}) {
        while (const auto answer = readers_.at(side)->next()) {
          if (answer->kind == Answer::Kind::lost)
            throw Error{{.failed = std::string{answer->bytes}}};
          comparer.take(side, *answer);
        }
      }
    }
    tables_.remove_if([&](Compared& each) { return conclude(each); });
  }

  // False if it must be looked at again.
  bool conclude(Compared& table) {
    auto& [comparison, suspects] = table;
    const std::string name = comparison.pairing().target.name.text();
    suspects.review(comparison);
    if (comparison.failure().empty() && !suspects.is_settled()) return false;

    if (comparison.failure().empty() && !comparison.differences().empty()) {
      for (const std::string& line : comparison.report()) say(line);
      ++different_;
    } else if (!comparison.failure().empty() || !comparison.is_complete()) {
      std::cerr << printable(fmt::format("ERROR: cannot verify {}: {}", name,
                                         comparison.failure().empty()
                                             ? "too many of its rows were on their way. Let the "
                                               "target catch up, or use VERIFY REPLICAT."
                                             : comparison.failure()))
                << '\n';
      ++unknown_;
    } else {
      if (suspects.moving_rows() > 0)
        say(
            fmt::format("{}: {} kept changing on both sides, and only the values that stood still "
                        "were compared.",
                        name, counted(suspects.moving_rows(), "row")));
      ++equal_;
      rows_ += comparison.source_rows();
    }
    return true;
  }

  const Operands& operands_;
  Wakeup ready_;
  std::array<std::unique_ptr<snapshot::Reader>, 2> readers_;
  std::list<Compared> tables_;  // that are not yet settled
  std::uint64_t equal_ = 0;
  std::uint64_t different_ = 0;
  std::uint64_t unknown_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace

int verify(const Arguments& arguments) {
  try {
    return static_cast<int>(Verification{Operands{arguments}}.run());
  } catch (const std::exception& failure) {
    std::cerr << "ERROR: " << printable(failure.what()) << '\n';
    return static_cast<int>(Verdict::unknown);
  }
}

}  // namespace trailspan::tool
