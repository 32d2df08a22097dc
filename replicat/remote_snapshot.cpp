#include "replicat/remote_snapshot.h"

#include <algorithm>

#include "common/protocol/outlet.h"

namespace trailspan::replicat {
namespace {

constexpr Duration kPatience = 400ms;

}  // namespace

bool RemoteSnapshot::take(const Answer& answer) {
  using enum Answer::Kind;
  const bool has_our_ticket =
      (answer.kind == opened || answer.kind == refused) && Ticket{answer.number} == ticket_;
  if (has_our_ticket && !id_) {
    if (answer.kind == opened) id_ = answer.snapshot;
    return true;
  }
  if (answer.snapshot != id_) {
    // A repeated request has reached an extract that had restarted.
    if (has_our_ticket && answer.kind == opened)
      protocol::send_upstream(input_, CloseSnapshot{answer.snapshot});
    return false;
  }
  // While answers come nothing is repeated, so a snapshot that has been read whole can close.
  next_repeat_ = now() + kPatience;
  if (answer.kind == finished || answer.kind == failed) {
    const auto asked = std::ranges::find(
        pending_, answer.table->name,
        [](const Pending& each) -> const TableName& { return each.question.table; });
    if (asked != pending_.end()) pending_.erase(asked);
  }
  return true;
}

void RemoteSnapshot::ask(Question question) { pending_.push_back({std::move(question)}); }

// One request holds the oldest questions, as many as fit.
void RemoteSnapshot::tend() {
  const bool is_due = now() >= next_repeat_;
  if (is_due) next_repeat_ = now() + kPatience;
  if (!id_) {
    if (is_due) protocol::send_upstream(input_, OpenSnapshot{ticket_});
    return;
  }
  if (!is_due && (pending_.empty() || pending_.front().is_sent)) return;
  AskSnapshot request{*id_};
  std::size_t bytes = 0;
  for (auto& [question, is_sent] : pending_) {
    bytes += question.table.schema.size() + question.table.name.size() + question.scope.size() + 16;
    if (bytes > net::kLargestNote - kKilobyte) break;
    request.questions.push_back(question);
    is_sent = true;
  }
  protocol::send_upstream(input_, request);
}

void RemoteSnapshot::close() {
  if (id_) protocol::send_upstream(input_, CloseSnapshot{*id_});
}

}  // namespace trailspan::replicat
