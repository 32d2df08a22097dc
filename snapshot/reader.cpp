#include "snapshot/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/stop.h"
#include "snapshot/digest.h"

namespace trailspan::snapshot {
namespace {

constexpr std::size_t kMostBytesAhead = 8 * kMegabyte;

}  // namespace

Reader::Reader(std::unique_ptr<Snapshot> snapshot, const Wakeup& ready)
    : snapshot_{std::move(snapshot)},
      csn_{snapshot_->csn()},
      tables_{snapshot_->tables()},
      ready_{ready} {}

Reader::~Reader() {
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

const ListedTable* Reader::find(const TableName& name) const {
  const auto found = std::ranges::lower_bound(
      tables_, name, {},
      [](const ListedTable& each) -> const TableName& { return each.table.name; });
  return found != tables_.end() && found->table.name == name ? &*found : nullptr;
}

void Reader::ask(Question question) {
  const std::scoped_lock lock{mutex_};
  questions_.push_back(std::move(question));
  changed_.notify_all();
}

std::optional<Answer> Reader::next() {
  const std::scoped_lock lock{mutex_};
  if (answers_.empty()) return std::nullopt;
  taken_ = std::move(answers_.front());
  answers_.pop_front();
  bytes_ -= taken_.bytes.size();
  changed_.notify_all();
  taken_.answer.bytes = taken_.bytes;
  return taken_.answer;
}

bool Reader::is_idle() const {
  const std::scoped_lock lock{mutex_};
  return questions_.empty() && answers_.empty();
}

void Reader::run() {
  try {
    for (std::unique_lock lock{mutex_};; questions_.pop_front()) {
      changed_.wait(lock, [&] { return closing_ || !questions_.empty(); });
      if (closing_) return;
      const Question& question = questions_.front();
      lock.unlock();
      answer(question);
      lock.lock();
    }
  } catch (const std::exception& failure) {
    put(Answer::Kind::lost, nullptr, failure.what());
  }
}

void Reader::answer(const Question& question) {
  const ListedTable* const listed = find(question.table);
  if (listed == nullptr)
    throw Error{{.failed = fmt::format("the snapshot has no table {}", question.table.text())}};
  try {
    put(Answer::Kind::finished, &listed->table, read(question, listed->table),
        static_cast<std::uint64_t>(question.kind));
  } catch (const Error& error) {
    if (error.recovery() != Recovery::needs_operator) throw;
    put(Answer::Kind::failed, &listed->table, error.what());
  }
}

// Returns what ends the answer.
std::string Reader::read(const Question& question, const Table& table) {
  if (question.kind == Question::Kind::outline) return snapshot_->outline(table).encode();

  const auto scan = [&](const auto& take) {
    snapshot_->scan(table, [&](RowRun run) {
      take(run);
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [&] { return closing_ || bytes_ < kMostBytesAhead; });
      if (closing_) throw Stopped{};
    });
  };
  const auto pass_on = [&](RowRun run) {
    put(Answer::Kind::rows, &table, std::string{run.bytes}, run.count);
  };
  if (question.scope.empty() || question.kind == Question::Kind::every_row) {
    scan(pass_on);
    return {};
  }

  const Scope scope = Scope::decode(question.scope, table);
  CanonicalReader rows{table, scope};
  if (question.kind == Question::Kind::digest) {
    Digest digest{scope};
    scan([&](RowRun run) {
      for (ByteReader in{run.bytes, "a row"}; run.count > 0; --run.count) digest.add(rows.take(in));
    });
    return digest.encode();
  }
  scan([&](RowRun run) {
    std::string chosen;
    std::uint64_t count = 0;
    for (ByteReader in{run.bytes, "a row"}; run.count > 0; --run.count) {
      const CanonicalReader::Entry entry = rows.take(in);
      if (!std::ranges::binary_search(scope.ranges, entry.range)) continue;
      chosen += entry.row.bytes;
      ++count;
    }
    if (count > 0) pass_on({chosen, count});
  });
  return {};
}

void Reader::put(Answer::Kind kind, const Table* table, std::string bytes, std::uint64_t number) {
  const std::scoped_lock lock{mutex_};
  bytes_ += bytes.size();
  answers_.push_back({{kind, id_, table, number}, std::move(bytes)});
  ready_.raise();
}

}  // namespace trailspan::snapshot
