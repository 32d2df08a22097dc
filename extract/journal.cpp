#include "extract/journal.h"

#include <algorithm>

#include "common/base/stop.h"
#include "common/home/home.h"

namespace trailspan {
namespace {

constexpr std::uint64_t kFileSize = 4 * kMegabyte;

Error out_of_step() {
  return Error{
      {.failed = "cannot continue every trail of this extract",
       .cause = "one has missed changes, as when it was left out of the parameter file for a while",
       .remedy = "Run DELETE EXTTRAIL for it, give it another name, and LOAD its targets."}};
}

void replay(const trail::Name& journal, trail::ProducerId producer,
            const std::vector<SourcePosition>& tails, process::Outputs& outputs,
            std::optional<trail::Reader>& reader) {
  const std::optional<trail::Tail> end = trail::LocalStore{disk(), journal}.recover();
  if (!end) throw out_of_step();
  reader.emplace(disk(), journal,
                 trail::Position{end->head.end.trail, {journal.list(disk()).front(), 0}});
  bool is_open = false;
  while (const std::optional<Record> record = reader->next()) {
    const auto* commit = std::get_if<Commit>(&*record);
    // A trail may lack answers that share its position, so none is sent: their snapshot is gone.
    if (is_open && !std::holds_alternative<Answer>(*record)) outputs.deliver(*record);
    if (is_open || commit == nullptr || std::ranges::count(tails, commit->position) == 0) continue;
    outputs.open(producer, commit->position);
    is_open = true;
  }
  if (!is_open || !outputs.are_level()) throw out_of_step();
  outputs.sync();
}

}  // namespace

void open_in_step(const process::Worker& worker, process::Outputs& outputs,
                  std::optional<trail::Reader>& replayed) {
  const trail::ProducerId producer{worker.group.id};
  const trail::Name journal = home::journal(worker.group.name.text());
  const std::vector<SourcePosition> tails = outputs.tails();
  if (std::ranges::adjacent_find(tails, std::not_equal_to{}) == tails.end() ||
      worker.stored_group().is_moved) {
    outputs.open(producer, tails.empty() ? worker.group.start : tails.front());
  } else {
    replay(journal, producer, tails, outputs, replayed);
  }
  outputs.follow_move(worker.group.start);
  trail::remove_trail(disk(), journal);
}

Journal::Journal(const process::Worker& worker, process::Outputs& outputs)
    : name_{home::journal(worker.group.name.text())},
      outputs_{outputs},
      writer_{
          store_,
          {.name = name_.text(),
           .file_size = kFileSize,
           .start = outputs.durable().source(),
           .encrypts = std::ranges::any_of(worker.settings.outputs, [](const params::Output& each) {
             return each.encrypts.value_or(false);
           })}} {
  outputs.divert(writer_);
}

void Journal::pass_on() {
  for (; oldest_ < reader_.position().location.file; ++oldest_) disk().remove(name_.file(oldest_));
  if (!writer_.has_unsynced_commit()) return;
  writer_.sync();
  while (const std::optional<Record> record = reader_.next()) {
    throw_if_stop_requested();
    outputs_.deliver(*record);
  }
}

}  // namespace trailspan
