// Answers questions about a snapshot, one after another, on a thread of its own. It gets only a few
// megabytes ahead of whoever takes the answers.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "common/base/descriptor.h"
#include "common/model/request.h"
#include "engines/api/snapshot.h"

namespace trailspan::snapshot {

class Reader {
 public:
  // `ready` is raised whenever there is a new answer.
  Reader(std::unique_ptr<Snapshot> snapshot, const Wakeup& ready);
  ~Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  [[nodiscard]] SnapshotId id() const { return id_; }
  [[nodiscard]] const std::string& csn() const { return csn_; }
  [[nodiscard]] const std::vector<ListedTable>& tables() const { return tables_; }
  // Null if the snapshot has no such table.
  [[nodiscard]] const ListedTable* find(const TableName& name) const;

  void ask(Question question);
  // Valid until the next call. Never waits. Nothing follows a `lost`.
  std::optional<Answer> next();
  // Every question has been answered, and every answer taken.
  [[nodiscard]] bool is_idle() const;

 private:
  struct Stored {
    Answer answer;
    std::string bytes;
  };

  void run();
  void answer(const Question& question);
  std::string read(const Question& question, const Table& table);
  void put(Answer::Kind kind, const Table* table, std::string bytes, std::uint64_t number = 0);

  std::unique_ptr<Snapshot> snapshot_;  // the thread's alone, once that runs
  const SnapshotId id_{random_number()};
  const std::string csn_;
  const std::vector<ListedTable>& tables_;
  const Wakeup& ready_;
  Stored taken_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Question> questions_;  // the first is being answered
  std::deque<Stored> answers_;
  std::size_t bytes_ = 0;
  bool closing_ = false;
  std::thread thread_{&Reader::run, this};
};

}  // namespace trailspan::snapshot
