#include "snapshot/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/model/value_text.h"

namespace trailspan::snapshot {
namespace {

constexpr std::uint64_t kRowsPerRange = 64;
// Each pass reads the table again.
constexpr int kMostPasses = 8;
constexpr std::size_t kMostRangesPerPass = 8000;
constexpr std::uint64_t kMostBytesPerPass = 48 * kMegabyte;
constexpr std::uint64_t kBytesPerEntry = 160;
constexpr std::uint64_t kFewRows = 4;  // so many are fetched however large they are
constexpr std::size_t kMostDifferenceBytes = 16 * kMegabyte;
constexpr std::size_t kMostShown = 20;

std::vector<Cell> cells_of(const std::string& row, std::size_t count) {
  std::vector<Cell> cells(count);
  decode_row({row}, cells);
  return cells;
}

}  // namespace

Comparison::Comparison(Pairing pairing) : pairing_{std::move(pairing)} {
  ColumnList columns = pairing_.key;
  for (std::size_t i = 0; i < pairing_.target_columns.size(); ++i) {
    if (!pairing_.target_columns[i].empty() && std::ranges::count(pairing_.key, i) == 0)
      columns.push_back(i);
  }
  const Table& source = table(kSource);
  const Table& target = table(kTarget);
  for (const std::size_t column : columns) {
    const auto copy =
        std::ranges::find(target.columns, pairing_.target_columns[column], &Column::name);
    if (copy == target.columns.end()) {
      failure_ = fmt::format("{} has just lost its column {}.", target.name.text(),
                             pairing_.target_columns[column]);
      is_done_ = true;
      return;
    }
    const Form form = common_form(source.columns[column], *copy, source.engine == target.engine);
    halves_[kSource].scope.fields.push_back({column, form});
    halves_[kTarget].scope.fields.push_back(
        {static_cast<std::size_t>(copy - target.columns.begin()), form});
  }
  for (Half& half : halves_) {
    half.scope.key_size = pairing_.key.empty() ? columns.size() : pairing_.key.size();
    half.scope.bits =
        std::min(static_cast<unsigned>(std::bit_width(pairing_.source.rows / kRowsPerRange)) + 1,
                 Scope::kMostBits);
  }
}

void Comparison::recheck() {
  rechecked_.emplace();
  for (Difference& each : std::exchange(differences_, {}))
    rechecked_->emplace(each.range, std::move(each.key));
  for (Half& half : halves_) half.scope.ranges.clear();
  stage_ = Question::Kind::digest;
  is_done_ = false;
  passes_ = 0;
  difference_bytes_ = 0;
}

std::optional<Question> Comparison::question(Side side) const {
  if (is_done_) return std::nullopt;
  if (is_mapped(side))
    return Question{Question::Kind::every_row, table(side).name, std::to_string(steps_)};
  return Question{stage_, table(side).name, halves_.at(side).scope.encode()};
}

bool Comparison::take(Side side, const Answer& answer) {
  Half& half = halves_.at(side);
  if (answer.kind == Answer::Kind::failed) {
    failure_ = answer.bytes;
  } else if (answer.table->columns !=
             (is_mapped(side) ? pairing_.mapping->columns : table(side).columns)) {
    failure_ = fmt::format("{} was altered meanwhile.", table(side).name.text());
  } else if (answer.kind == Answer::Kind::rows) {
    take_rows(side, {answer.bytes, answer.number});
  } else if (stage_ == Question::Kind::digest && !half.digest) {
    half.digest = is_mapped(side) ? Digest{half.scope} : Digest::decode(answer.bytes, half.scope);
  }
  half.has_answered = answer.kind != Answer::Kind::rows;
  if (!std::ranges::all_of(halves_, &Half::has_answered)) return false;

  ++steps_;
  if (failure_.empty()) stage_ == Question::Kind::digest ? compare_digests() : compare_rows();
  for (Half& each : halves_) each = {std::move(each.scope)};
  if (stage_ == Question::Kind::rows || !failure_.empty()) choose_ranges();
  return true;
}

void Comparison::take_rows(Side side, RowRun rows) {
  Half& half = halves_.at(side);
  try {
    if (is_mapped(side)) rows = pairing_.mapping->map(rows);
  } catch (const Error& error) {
    failure_ = error.what();
    return;
  }
  if (stage_ == Question::Kind::digest && !half.digest) half.digest.emplace(half.scope);
  CanonicalReader reader{table(side), half.scope};
  for (ByteReader in{rows.bytes, "a row"}; rows.count > 0; --rows.count) {
    const CanonicalReader::Entry entry = reader.take(in);
    if (half.digest) {
      half.digest->add(entry);
    } else if (std::ranges::binary_search(half.scope.ranges, entry.range)) {
      half.entries.push_back({std::string{entry.key},
                              {std::string{entry.canonical}, std::string{entry.row.bytes}},
                              entry.range});
    }
  }
}

void Comparison::compare_digests() {
  const std::vector<Digest::Range>& source = halves_[kSource].digest.value().ranges;
  const std::vector<Digest::Range>& target = halves_[kTarget].digest.value().ranges;
  const auto is_rechecked = [&](RangeNumber range) {
    const auto next = rechecked_->lower_bound({range, ""});
    return next != rechecked_->end() && next->first == range;
  };
  source_rows_ = target_hash_ = 0;
  suspects_.clear();
  for (auto range = static_cast<RangeNumber>(source.size()); range-- > 0;) {
    const auto& [ours, theirs] = std::tie(source[range], target[range]);
    source_rows_ += ours.rows;
    target_hash_ += theirs.sum;
    if ((ours.rows == theirs.rows && ours.sum == theirs.sum) ||
        (rechecked_ && !is_rechecked(range)))
      continue;
    const std::uint64_t rows = ours.rows + theirs.rows;
    suspects_.push_back({range, rows, ours.bytes + theirs.bytes + rows * kBytesPerEntry});
  }

  // Where rows are large, the hashes are asked for again, of smaller ranges.
  const auto is_large = [](const Suspect& each) { return each.bytes > kMostBytesPerPass; };
  if (rechecked_ || halves_[kSource].scope.bits == Scope::kMostBits ||
      std::ranges::none_of(suspects_, is_large)) {
    stage_ = Question::Kind::rows;
    return;
  }
  for (Half& half : halves_) half.scope.bits = Scope::kMostBits;
}

void Comparison::choose_ranges() {
  std::vector<RangeNumber> chosen;
  const bool may_go_on =
      failure_.empty() && ++passes_ <= kMostPasses && difference_bytes_ < kMostDifferenceBytes;
  for (std::uint64_t bytes = 0;
       may_go_on && !suspects_.empty() && chosen.size() < kMostRangesPerPass;
       suspects_.pop_back()) {
    const Suspect& next = suspects_.back();
    if (next.bytes > kMostBytesPerPass && next.rows > kFewRows) {
      is_complete_ = false;
      continue;
    }
    bytes += next.bytes;
    if (bytes > kMostBytesPerPass && !chosen.empty()) break;
    chosen.push_back(next.range);
  }
  is_done_ = chosen.empty();
  if (is_done_ && !std::exchange(suspects_, {}).empty()) is_complete_ = false;
  for (Half& half : halves_) half.scope.ranges = chosen;
}

// Equal rows cancel out one for one. What is left of one key is paired.
void Comparison::compare_rows() {
  const auto by_value = [](const Entry& a, const Entry& b) {
    return std::tie(a.key, a.image.canonical) < std::tie(b.key, b.image.canonical);
  };
  for (Half& half : halves_) std::ranges::sort(half.entries, by_value);
  std::array<std::vector<Entry>, 2> left;
  for (const Side side : {kSource, kTarget}) {
    std::ranges::set_difference(halves_.at(side).entries, halves_.at(1 - side).entries,
                                std::back_inserter(left.at(side)), by_value);
  }
  std::array next{left[kSource].begin(), left[kTarget].begin()};
  const auto has_more = [&](Side side) { return next.at(side) != left.at(side).end(); };
  while (has_more(kSource) || has_more(kTarget)) {
    const Entry& first = *next.at(
        has_more(kSource) && (!has_more(kTarget) || next[kSource]->key <= next[kTarget]->key)
            ? kSource
            : kTarget);
    Difference difference{first.key, first.range};
    for (const Side side : {kSource, kTarget}) {
      if (!has_more(side) || next.at(side)->key != difference.key) continue;
      const Difference::Image& image =
          difference.images.at(side).emplace(std::move(next.at(side)++->image));
      difference_bytes_ += kBytesPerEntry + image.row.size() + image.canonical.size();
    }
    if (!rechecked_ || rechecked_->contains({difference.range, difference.key}))
      differences_.push_back(std::move(difference));
  }
}

ColumnList Comparison::differing_columns(const Difference::Image& a,
                                         const Difference::Image& b) const {
  const std::vector<Scope::Field>& fields = halves_[kSource].scope.fields;
  const std::vector<Cell> ours = cells_of(a.canonical, fields.size());
  const std::vector<Cell> theirs = cells_of(b.canonical, fields.size());
  ColumnList columns;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (ours[i] != theirs[i]) columns.push_back(fields[i].column);
  }
  return columns;
}

std::string Comparison::describe(const Difference& difference) const {
  const auto& [source, target] = difference.images;
  const auto value = [&](Side side, std::size_t field) {
    const std::size_t column = halves_.at(side).scope.fields[field].column;
    return trailspan::describe(
        table(side).columns[column],
        cells_of(difference.images.at(side)->row, table(side).columns.size())[column]);
  };
  const Scope& scope = halves_[kSource].scope;
  const ColumnList changed = source && target ? differing_columns(*source, *target) : ColumnList{};
  std::vector<std::string> key;
  std::vector<std::string> columns;
  for (std::size_t i = 0; i < scope.fields.size(); ++i) {
    const std::string& name = table(kSource).columns[scope.fields[i].column].name;
    if (i < scope.key_size)
      key.push_back(fmt::format("{} = {}", name, value(source ? kSource : kTarget, i)));
    if (std::ranges::count(changed, scope.fields[i].column) == 0) continue;
    const std::string ours = value(kSource, i);
    const std::string theirs = value(kTarget, i);
    columns.push_back(
        ours == theirs
            ? fmt::format("{} differs in more than is shown of {}", name, ours)
            : fmt::format("{} is {} on the source and {} on the target", name, ours, theirs));
  }
  if (!target) columns.emplace_back("missing on the target");
  if (!source) columns.emplace_back("extra on the target");
  return fmt::format("  ({}): {}", join(key, ", "), join(columns, "; "));
}

std::vector<std::string> Comparison::report() const {
  std::vector<std::string> lines{fmt::format(
      "{} differs from {} in {}{}:", table(kTarget).name.text(), table(kSource).name.text(),
      is_complete_ ? "" : "at least ", counted(differences_.size(), "row"))};
  for (const Difference& each : differences_) {
    if (lines.size() > kMostShown) {
      lines.push_back(fmt::format("  and {} more", differences_.size() - kMostShown));
      break;
    }
    lines.push_back(describe(each));
  }
  return lines;
}

}  // namespace trailspan::snapshot
