#include "common/trail/local_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "common/trail/records.h"

namespace trailspan::trail {
namespace {

// The last commit in one file. `head`, if it lies in this file, names a commit that must be there.
std::optional<Tail> last_commit(FrameScanner scanner, bool is_last_file,
                                const std::optional<Head>& head) {
  const auto header = scanner.read_header();
  const bool holds_head = head && head->end.location.file == scanner.location().file;
  if (!header && (holds_head || !is_last_file)) throw scanner.damage();
  if (!header) return std::nullopt;
  if (holds_head) scanner.skip_to(head->commit_offset);

  std::optional<Frame> commit;
  std::string payload;
  bool sealed = false;
  while (const auto frame = scanner.next()) {
    sealed = frame->kind == FrameKind::seal;
    if (frame->kind != FrameKind::commit) continue;
    commit = frame;
    payload = frame->payload;
  }
  if ((holds_head && !commit) || (!is_last_file && !sealed)) throw scanner.damage();
  if (!commit) return std::nullopt;
  return Tail{.head = {.end = {header->trail, commit->end, commit->checksum},
                       .commit_offset = commit->start.offset},
              .producer = header->producer,
              .source = committed_position(payload)};
}

// The writer may be in another home.
void require_order(bool holds, const Name& trail) {
  if (holds) return;
  throw Error{Recovery::restart,
              {.failed = fmt::format("cannot write trail {}", trail.text()),
               .cause = "its writer's calls are out of order",
               .remedy = "Check that both homes run the same version."}};
}

}  // namespace

LocalStore::LocalStore(FileSystem& files, Name trail)
    : files_{files},
      trail_{std::move(trail)},
      head_file_{files.open(trail_.head_file(), OpenMode::write)} {
  if (head_file_->try_lock()) return;
  throw Error{Recovery::retry,
              {.failed = fmt::format("cannot write trail {}", trail_.text()),
               .cause = "another process is writing it",
               .remedy = "If that lasts, give each group a trail of its own."}};
}

std::optional<Tail> LocalStore::recover() {
  const std::vector<FileNumber> numbers = trail_.list(files_);
  // With every file gone the operator has started afresh, and the hidden head is a leftover.
  if (numbers.empty()) head_file_->truncate(0);
  const std::optional<Head> head = read_head(files_, trail_);
  std::optional<Tail> tail = find_tail(numbers, head);

  for (const FileNumber number : std::views::reverse(numbers)) {
    if (tail && number <= tail->head.end.location.file) break;
    files_.remove(trail_.file(number));
    files_.sync_folder(trail_.folder());
  }
  if (!tail) return std::nullopt;

  end_ = tail->head.end.location;
  file_ = files_.open(trail_.file(end_.file), OpenMode::write);
  file_->truncate(end_.offset);
  rewrite(std::max(head ? head->end.location : Location{}, Location{end_.file, 0}), end_);
  files_.sync_folder(trail_.folder());
  sync(tail->head);
  return tail;
}

std::optional<Tail> LocalStore::find_tail(const std::vector<FileNumber>& numbers,
                                          const std::optional<Head>& head) {
  if (numbers.empty()) return std::nullopt;
  // Each step opens its file, so one that is missing between the last and the tail is an error.
  const FileNumber last = std::max(numbers.back(), head ? head->end.location.file : 0);
  for (FileNumber number = last;; --number) {
    FrameScanner scanner{files_, trail_, number};
    if (auto tail = last_commit(std::move(scanner), number == last, head)) return tail;
    if (number > 0) continue;
    // Only a crash while the trail was being created leaves a file with no commit, and a tiny one.
    std::string start(kKilobyte, '\0');
    if (last == 0 && files_.open(trail_.file(0), OpenMode::read)->read_at(0, start) < kKilobyte) {
      return std::nullopt;
    }
    throw Error{{.failed = fmt::format("cannot write trail {}", trail_.text()),
                 .cause = "files of that name exist, and hold no sound transaction",
                 .remedy = "Restore them, move them away, or choose another trail name."}};
  }
}

// After a failed sync the page cache may show bytes that never reached the disk and are no longer
// marked dirty. Writing them again makes the next sync mean something.
void LocalStore::rewrite(Location from, Location to) {
  std::string bytes;
  for (std::uint64_t offset = from.offset; offset < to.offset; offset += bytes.size()) {
    bytes.resize(std::min(kMegabyte, to.offset - offset));
    ENSURE(file_->read_at(offset, bytes) == bytes.size());
    file_->write_at(offset, bytes);
  }
}

void LocalStore::remove_files() {
  file_.reset();
  head_file_->truncate(0);
  // From the end, so that a crash leaves a trail that is only shorter.
  const std::vector<FileNumber> numbers = trail_.list(files_);
  for (const FileNumber number : std::views::reverse(numbers)) files_.remove(trail_.file(number));
}

void LocalStore::start_file(FileNumber number) {
  require_order(number == (file_ ? end_.file + 1 : 0), trail_);
  if (file_) file_->sync();
  file_ = files_.open(trail_.file(number), OpenMode::write);
  files_.sync_folder(trail_.folder());
  end_ = {number, 0};
}

void LocalStore::append(std::string_view bytes) {
  require_order(file_ != nullptr, trail_);
  file_->write_at(end_.offset, bytes);
  end_.offset += bytes.size();
}

void LocalStore::sync(const Head& head) {
  require_order(file_ != nullptr && std::max(head.end.location, head.open_end) <= end_, trail_);
  file_->sync();
  write_head(*head_file_, head);
}

void remove_trail(FileSystem& files, const Name& trail) {
  files.remove(trail.head_file());
  for (const FileNumber number : trail.list(files)) files.remove(trail.file(number));
}

}  // namespace trailspan::trail
