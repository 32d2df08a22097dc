#include "engines/sqlite/shadow.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trailspan::sqlite {
namespace {

// Both files begin with a header in a block of its own. The copy then has the pages in order. The
// redo file has the slots, and after them an index of page numbers, slots and checksums.
constexpr std::string_view kPreamble{"TSPNSH\0\1", 8};  // a magic word and format 1
constexpr std::size_t kHeaderBlock = 4096;
constexpr std::size_t kHeaderSize = 60;
constexpr std::size_t kIndexEntrySize = 16;
constexpr std::size_t kMostInMemory = 32 * kMegabyte;

struct StoredHeader {
  BatchId batch{};
  std::uint32_t page_size = 0;
  PageNumber page_count = 0;
  std::uint64_t index_offset = 0;
  std::uint32_t index_entries = 0;
  std::uint64_t index_checksum = 0;

  [[nodiscard]] std::string encode() const {
    std::string bytes{kPreamble};
    ByteWriter out{bytes};
    out.fixed(batch.shadow).fixed(batch.number).fixed(page_size).fixed(page_count);
    out.fixed(index_offset).fixed(index_entries).fixed(index_checksum);
    out.fixed(checksum(bytes));
    return bytes;
  }

  // All zeros unless it is sound.
  static StoredHeader read(File& file) {
    std::string bytes(kHeaderSize, '\0');
    file.read_at(0, bytes);
    ByteReader in{bytes, "a shadow's header"};
    in.raw(kPreamble.size());
    const StoredHeader header{{in.fixed<std::uint64_t>(), in.fixed<std::uint64_t>()},
                              in.fixed<std::uint32_t>(),
                              in.fixed<PageNumber>(),
                              in.fixed<std::uint64_t>(),
                              in.fixed<std::uint32_t>(),
                              in.fixed<std::uint64_t>()};
    return header.encode() == bytes ? header : StoredHeader{};
  }
};

std::uint64_t offset_of(std::uint64_t place, std::size_t page_size) {
  return kHeaderBlock + place * page_size;
}

// What lies past the end of the file reads as zeros, as a page that SQLite never wrote does.
std::string_view read_block(File& file, std::uint64_t offset, std::size_t size,
                            std::string& buffer) {
  buffer.resize(size);
  std::fill(buffer.begin() + static_cast<std::ptrdiff_t>(file.read_at(offset, buffer)),
            buffer.end(), '\0');
  return buffer;
}

std::vector<std::pair<PageNumber, Shadow::Slot>> live_pages(const Shadow::Step& step) {
  std::vector<std::pair<PageNumber, Shadow::Slot>> pages{step.pages.begin(), step.pages.end()};
  std::erase_if(pages, [&](const auto& each) { return each.first > step.page_count; });
  std::ranges::sort(pages);
  return pages;
}

}  // namespace

Shadow::Shadow(FileSystem& files, const Path& prefix, BatchId batch)
    : path_{prefix.string() + ".shadow"},
      copy_{files.open(path_, OpenMode::write)},
      redo_{files.open(prefix.string() + ".redo", OpenMode::write)},
      installed_{batch} {
  if (batch.number == 0) {
    copy_->truncate(0);
    files.sync_folder(path_.parent_path());
    return;
  }
  // The copy's header may have reached the disk before its pages, so a sound redo file comes first.
  // The redo file is reused only after the copy has been synced.
  if (load_redo(batch)) {
    --installed_.batch.number;
    prepared_ = true;
    install();
    return;
  }
  const StoredHeader header = StoredHeader::read(*copy_);
  if (header.batch != batch) {
    throw Error{{.failed = fmt::format("cannot resume capture with {}", path_.string()),
                 .cause = "this copy of the source is missing, damaged, or not the one that the "
                          "trail was made with",
                 .remedy = "Delete the groups, add them anew with new trails, and run LOAD "
                           "REPLICAT group, REPLACE."}};
  }
  installed_ = {batch, header.page_size, header.page_count};
  accepted_ = {{}, header.page_count, header.page_size};
}

bool Shadow::remove(FileSystem& files, const Path& prefix) {
  const Path copy = prefix.string() + ".shadow";
  const bool existed = files.open(copy, OpenMode::read) != nullptr;
  files.remove(copy);
  files.remove(prefix.string() + ".redo");
  return existed;
}

std::string_view Shadow::Preview::read(PageNumber page, std::string& buffer) const {
  check_range(*this, page);
  if (const auto staged = step_.pages.find(page); staged != step_.pages.end()) {
    return shadow_.read_staged(staged->second, step_.page_size, buffer);
  }
  if (page <= shadow_.page_count()) return shadow_.read(page, buffer);
  return buffer.assign(step_.page_size, '\0');
}

std::string_view Shadow::read(PageNumber page, std::string& buffer) const {
  check_range(*this, page);
  if (const auto staged = accepted_.pages.find(page); staged != accepted_.pages.end()) {
    return read_staged(staged->second, page_size(), buffer);
  }
  return read_block(*copy_, offset_of(page - 1, page_size()), page_size(), buffer);
}

std::string_view Shadow::read_staged(Slot slot, std::size_t size, std::string& buffer) const {
  if (slot * size < in_memory_.size())
    return std::string_view{in_memory_}.substr(slot * size, size);
  return read_block(*redo_, offset_of(slot, size), size, buffer);
}

Shadow::Slot Shadow::stage(std::string_view page) {
  ENSURE(!prepared_);
  if (in_memory_.size() < kMostInMemory) {
    in_memory_ += page;
  } else {
    redo_->write_at(offset_of(slots_, page.size()), page);
  }
  return slots_++;
}

void Shadow::accept(const Step& step) {
  for (const auto& [page, slot] : step.pages) accepted_.pages[page] = slot;
  accepted_.page_count = step.page_count;
  accepted_.page_size = step.page_size;
}

BatchId Shadow::prepare() {
  std::string index;
  std::string buffer;
  std::string packed;  // of the pages in memory, only each one's last version is written
  const auto pages = live_pages(accepted_);
  for (auto [page, slot] : pages) {
    const std::string_view bytes = read_staged(slot, page_size(), buffer);
    if (slot * page_size() < in_memory_.size()) {
      slot = static_cast<Slot>(packed.size() / page_size());
      packed += bytes;
    }
    ByteWriter{index}.fixed(page).fixed(slot).fixed(checksum(bytes));
  }
  const bool spilled = slots_ * page_size() > in_memory_.size();
  const StoredHeader header{
      .batch = {installed_.batch.shadow, installed_.batch.number + 1},
      .page_size = static_cast<std::uint32_t>(page_size()),
      .page_count = page_count(),
      .index_offset = spilled ? offset_of(slots_, page_size()) : kHeaderBlock + packed.size(),
      .index_entries = static_cast<std::uint32_t>(pages.size()),
      .index_checksum = checksum(index)};
  redo_->write_at(kHeaderBlock, packed);
  redo_->write_at(header.index_offset, index);
  redo_->write_at(0, header.encode());
  redo_->sync();
  prepared_ = true;
  return header.batch;
}

void Shadow::install() {
  if (!std::exchange(prepared_, false)) return;
  std::string buffer;
  for (const auto& [page, slot] : live_pages(accepted_)) {
    copy_->write_at(offset_of(page - 1, page_size()), read_staged(slot, page_size(), buffer));
  }
  if (page_count() != installed_.page_count || page_size() != installed_.page_size) {
    copy_->truncate(offset_of(page_count(), page_size()));
  }
  installed_ = {{installed_.batch.shadow, installed_.batch.number + 1}, page_size(), page_count()};
  copy_->write_at(
      0, StoredHeader{installed_.batch, static_cast<std::uint32_t>(page_size()), page_count()}
             .encode());
  copy_->sync();

  if (slots_ * page_size() > kMostInMemory) redo_->truncate(0);
  accepted_.pages = decltype(accepted_.pages){};
  in_memory_.clear();
  slots_ = 0;
}

void Shadow::shrink() {
  ENSURE(accepted_.pages.empty());
  recycle(in_memory_);
  slots_ = 0;
}

bool Shadow::load_redo(BatchId batch) {
  const StoredHeader header = StoredHeader::read(*redo_);
  if (header.batch != batch) return false;
  std::string index;
  read_block(*redo_, header.index_offset, header.index_entries * kIndexEntrySize, index);
  if (checksum(index) != header.index_checksum) return false;

  Step step{{}, header.page_count, header.page_size};
  std::string buffer;
  for (ByteReader in{index, "a shadow's index"}; !in.empty();) {
    const auto page = in.fixed<PageNumber>();
    const Slot slot = step.pages[page] = in.fixed<Slot>();
    if (checksum(read_staged(slot, step.page_size, buffer)) != in.fixed<std::uint64_t>())
      return false;
  }
  accepted_ = std::move(step);
  return true;
}

}  // namespace trailspan::sqlite
