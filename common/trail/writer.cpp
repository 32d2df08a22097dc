#include "common/trail/writer.h"

#include <fmt/core.h>

namespace trailspan::trail {
namespace {

constexpr std::size_t kFrameSize = 64 * kKilobyte;
constexpr std::size_t kOutputSize = 256 * kKilobyte;
constexpr std::size_t kLargeTransaction = kMegabyte;

}  // namespace

Writer::Writer(Store& store, Options options) : store_{store}, options_{std::move(options)} {
  const std::optional<Tail> tail = store_.recover();
  check_continuity(tail);
  if (options_.encrypts) std::ignore = cipher::newest_master_key();  // before any file is made
  if (tail) {
    durable_.tail_ = committed_ = *tail;
    end_ = tail->head.end.location;
    if (options_.encrypts) encrypt();
    return;
  }
  committed_ = {.head = {.end = {.trail = TrailId{random_number()}}},
                .producer = options_.producer};
  start_file(0);
  progress_ = options_.start;
  sync();
}

void Writer::check_continuity(const std::optional<Tail>& tail) const {
  const std::string failed = fmt::format("cannot continue trail {}", options_.name);
  if (tail && tail->producer != options_.producer) {
    throw Error{{.failed = failed,
                 .cause = "its files hold the changes of another extract or input trail",
                 .remedy = "Choose another trail name, or remove the old files once they have been "
                           "applied."}};
  }
  const auto& written = options_.written;
  if (written && (!tail || tail->head.end.trail != written->trail ||
                  tail->head.end.location < written->location)) {
    throw Error{{.failed = failed,
                 .cause = fmt::format("this group wrote it up to file {} RBA {}, and that part is "
                                      "missing",
                                      written->location.file, written->location.offset),
                 .remedy = "Put the files back. Without them, add the groups anew and run LOAD "
                           "REPLICAT group, REPLACE."}};
  }
}

template <typename Call>
void Writer::guarded(Call call) {
  ENSURE(!failed_);
  failed_ = true;
  call();
  failed_ = false;
}

void Writer::write(const Record& record) {
  guarded([&] {
    if (const auto* end = std::get_if<Commit>(&record)) {
      commit(*end);
      return;
    }
    const Table* table = definition_of(record);
    encode_record(ByteWriter{frame_}, record, table != nullptr ? handle_for(*table) : 0);
    has_content_ = !std::holds_alternative<Begin>(record);
    if (has_content_) progress_.reset();
    if (has_content_ && !std::holds_alternative<Change>(record)) has_only_changes_ = false;
    if (frame_.size() >= kFrameSize) finish_frame(FrameKind::records);
  });
}

void Writer::encrypt() {
  if (encryptor_) return;
  options_.encrypts = true;
  encryptor_.emplace(cipher::newest_master_key(), committed_.head.end.trail);
}

void Writer::roll_over() {
  wants_new_file_ = true;
  if (!has_content_ && !progress_) progress_ = committed_.source;
}

const DurablePosition& Writer::sync() {
  guarded([&] {
    if (progress_) write_progress();
    flush();
    store_.sync(committed_.head);
    durable_.tail_ = committed_;
    unsynced_ = false;
  });
  return durable_;
}

void Writer::show_open_part() {
  if (!has_unsynced_commit() && committed_.head.open_end != durable_.tail_.head.open_end) sync();
}

TableHandle Writer::handle_for(const Table& table) {
  const auto [entry, added] = handles_.try_emplace(&table, definitions_.size());
  const TableHandle handle = entry->second;
  if (added) {
    ENSURE(handle < kMaxTableHandle);
    std::string payload;
    encode_table(ByteWriter{payload}.varint(handle), table);
    definitions_.push_back({std::move(payload)});
  }
  if (!std::exchange(definitions_[handle].in_frame, true)) frame_tables_.push_back(handle);
  return handle;
}

void Writer::commit(const Commit& commit) {
  const bool resumable = !commit.position.bytes.empty();
  if (!std::exchange(has_content_, false)) {
    frame_.clear();
    if (resumable) progress_ = commit.position;
    return;
  }
  encode_record(ByteWriter{frame_}, commit, 0);
  finish_frame(resumable ? FrameKind::commit : FrameKind::interim_commit);
  if (resumable) committed_.source = commit.position;
}

void Writer::write_progress() {
  // At most the Begin of the next transaction waits in frame_, and it belongs after this commit.
  std::string begin = std::exchange(frame_, {});
  has_content_ = true;
  commit({*std::exchange(progress_, std::nullopt)});
  frame_ = std::move(begin);
}

void Writer::finish_frame(FrameKind kind) {
  roll_over_for(frame_.size());
  for (const TableHandle handle : frame_tables_) {
    Definition& definition = definitions_[handle];
    if (definition.written_in != end_.file) emit(FrameKind::table, definition.payload);
    definition.written_in = end_.file;
    definition.in_frame = false;
  }
  frame_tables_.clear();

  const Frame frame = emit(kind, frame_);
  open_size_ += frame_.size();
  recycle(frame_);
  file_has_records_ = true;
  if (kind == FrameKind::interim_commit) has_only_changes_ = false;
  if (has_only_changes_ && open_size_ >= kLargeTransaction) {
    committed_.head.open_end = frame.end;
    committed_.head.writer = id_;
  }
  if (kind != FrameKind::commit) return;
  committed_.head = {.end = {committed_.head.end.trail, frame.end, frame.checksum},
                     .commit_offset = frame.start.offset,
                     .writer = id_};
  unsynced_ = has_only_changes_ = true;
  open_size_ = 0;
}

void Writer::roll_over_for(std::size_t size) {
  const bool is_full = end_.offset + size + 3 * kFrameHeaderSize > options_.file_size;
  if (!file_has_records_ || !(is_full || wants_new_file_)) return;
  std::string successor;
  ByteWriter{successor}.fixed<FileNumber>(end_.file + 1);
  emit(FrameKind::seal, successor);
  flush();
  start_file(end_.file + 1);
}

void Writer::start_file(FileNumber number) {
  store_.start_file(number);
  output_ = encode_file_start({committed_.head.end.trail, options_.producer, wall_clock()}, number);
  end_ = {number, output_.size()};
  file_has_records_ = wants_new_file_ = false;
  encryptor_.reset();
  if (options_.encrypts) encrypt();
}

Frame Writer::emit(FrameKind kind, std::string_view payload) {
  const Frame frame =
      append_frame_header(output_, kind, payload, end_, encryptor_ ? &*encryptor_ : nullptr);
  end_ = frame.end;
  if (output_.size() + frame.payload.size() < kOutputSize) {
    output_ += frame.payload;
  } else {
    flush();
    store_.append(frame.payload);
  }
  return frame;
}

void Writer::flush() {
  if (!output_.empty()) store_.append(output_);
  output_.clear();
}

}  // namespace trailspan::trail
