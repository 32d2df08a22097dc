#include "extract/answer_writer.h"

#include "common/base/log.h"

namespace trailspan {
namespace {

// Changes wait while this much is written and synced, here and at each later stage.
constexpr std::size_t kMostBytesAtOnce = 4 * kMegabyte;

}  // namespace

void AnswerWriter::write(Answer answer) {
  if (!std::exchange(in_transaction_, true)) output_.write(Begin{.commit_time = wall_clock()});
  if (answer.kind == Answer::Kind::failed) log::warning(log::Event::load, answer.bytes);
  if (answer.table != nullptr) answer.table = &*tables_.insert(*answer.table).first;
  output_.write(answer);
}

void AnswerWriter::announce(const snapshot::Reader& reader, Ticket ticket) {
  write({Answer::Kind::opened, reader.id(), nullptr, static_cast<std::uint64_t>(ticket),
         reader.csn()});
  for (const auto& [table, rows] : reader.tables())
    write({Answer::Kind::listed, reader.id(), &table, rows});
}

std::optional<Answer::Kind> AnswerWriter::drain(snapshot::Reader& reader) {
  std::optional<Answer::Kind> last;
  for (std::size_t bytes = 0; bytes < kMostBytesAtOnce;) {
    const std::optional<Answer> answer = reader.next();
    if (!answer) break;
    write(*answer);
    bytes += answer->bytes.size();
    last = answer->kind;
  }
  return last;
}

void AnswerWriter::commit(const SourcePosition& position) {
  if (std::exchange(in_transaction_, false)) output_.write(Commit{position});
}

}  // namespace trailspan
