#include "engines/sqlite/pages.h"

#include <algorithm>
#include <array>
#include <bit>

#include <boost/locale/encoding_utf.hpp>

namespace trailspan::sqlite {
namespace {

constexpr std::size_t kFileHeaderSize = 100;
constexpr std::size_t kPageNumberSize = sizeof(PageNumber);

std::string_view take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw damaged("a cell or record runs past its end");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  take(bytes, offset);
  return ByteReader{take(bytes, sizeof(Number)), ""}.fixed<Number>();
}

// Seven bits per byte, highest first, and all eight of a ninth.
std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    const auto byte = static_cast<unsigned char>(take(bytes, 1).front());
    value = value << 7U | (byte & 0x7FU);
    if (byte < 0x80) return value;
  }
  return value << 8U | static_cast<unsigned char>(take(bytes, 1).front());
}

std::int64_t signed_number(std::string_view bytes) {
  std::uint64_t value = (bytes.front() & 0x80) != 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

void check_depth(int depth) {
  constexpr int kDeepestTree = 20;  // as in SQLite itself
  if (depth > kDeepestTree) throw damaged("a table's pages form a loop");
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
void visit_cells(const Pages& pages, const FileHeader& header, PageNumber number, int depth,
                 const std::function<void(const TreeCell&)>& visit) {
  check_depth(depth);
  const TreePage page{pages, header, number};
  for (std::size_t i = 0; page.is_leaf() && i < page.cells(); ++i) visit(page.cell(i));
  for (std::size_t i = 0; !page.is_leaf() && i <= page.cells(); ++i)
    visit_cells(pages, header, page.child(i), depth + 1, visit);
}

std::string to_utf8(std::string_view bytes, TextEncoding encoding) {
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto unit = number_at<std::uint16_t>(bytes, 2 * i);
    units[i] = encoding == TextEncoding::utf16_big ? unit : boost::endian::endian_reverse(unit);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw damaged("a text is not valid UTF-16");
  }
}

}  // namespace

Error damaged(std::string_view why) {
  return Error{{.failed = "the database is damaged",
                .cause = std::string{why},
                .remedy =
                    "Check it with PRAGMA integrity_check. Once it is mended or restored, start "
                    "the extract again: it sends what differs."}};
}

FileHeader FileHeader::read(const Pages& pages) {
  std::string buffer;
  const std::string_view page = pages.read(1, buffer);
  const auto encoding = std::max(number_at<std::uint32_t>(page, 56), 1U);  // 0 while it is empty
  const std::size_t usable = page.size() - number_at<std::uint8_t>(page, 20);
  if (!page.starts_with("SQLite format 3") || encoding > 3 || usable < 480) {
    throw damaged("its header makes no sense");
  }
  return {usable, number_at<std::uint32_t>(page, 40), static_cast<TextEncoding>(encoding)};
}

TreePage::TreePage(const Pages& pages, const FileHeader& header, PageNumber number)
    : bytes_{pages.read(number, buffer_).substr(0, header.usable_size)},
      start_{number == 1 ? kFileHeaderSize : 0},
      kind_{number_at<std::uint8_t>(bytes_, start_)},
      cells_{number_at<std::uint16_t>(bytes_, start_ + 3)} {
  const unsigned interior_kind = kind_ & ~kLeaf;
  if (interior_kind != 2 && interior_kind != 5)
    throw damaged("a table leads to a page of another kind");
}

std::string_view TreePage::cell_bytes(std::size_t place) const {
  std::string_view rest = bytes_;
  take(rest, number_at<std::uint16_t>(bytes_, start_ + (is_leaf() ? 8 : 12) + 2 * place));
  return rest;
}

PageNumber TreePage::child(std::size_t place) const {
  return place == cells_ ? number_at<PageNumber>(bytes_, start_ + 8)
                         : number_at<PageNumber>(cell_bytes(place), 0);
}

TreeCell TreePage::cell(std::size_t place) const {
  std::string_view bytes = cell_bytes(place);
  if (!is_leaf()) take(bytes, kPageNumberSize);
  TreeCell cell{.size = take_varint(bytes)};
  const bool has_rowid = (kind_ & kHasRowids) != 0;
  if (has_rowid) cell.rowid = static_cast<std::int64_t>(take_varint(bytes));

  // The file format's rule for how much of a record stays on its page.
  const std::size_t usable = bytes_.size();
  const std::size_t most = has_rowid ? usable - 35 : (usable - 12) * 64 / 255 - 23;
  if (cell.size <= most) {
    cell.local = take(bytes, cell.size);
    return cell;
  }
  const std::size_t least = (usable - 12) * 32 / 255 - 23;
  const std::size_t remainder = least + (cell.size - least) % (usable - kPageNumberSize);
  cell.local = take(bytes, remainder <= most ? remainder : least);
  cell.overflow = number_at<PageNumber>(bytes, 0);
  if (cell.size > INT32_MAX) throw damaged("a row is larger than SQLite allows");
  return cell;
}

void for_each_cell(const Pages& pages, const FileHeader& header, PageNumber root,
                   const std::function<void(const TreeCell&)>& visit) {
  visit_cells(pages, header, root, 0, visit);
}

void for_last_cell(const Pages& pages, const FileHeader& header, PageNumber root,
                   const std::function<void(const TreeCell&)>& visit) {
  for (int depth = 0;; check_depth(++depth)) {
    const TreePage page{pages, header, root};
    if (page.is_leaf() && page.cells() > 0) visit(page.cell(page.cells() - 1));
    if (page.is_leaf()) return;
    root = page.child(page.cells());
  }
}

void check_range(const Pages& pages, PageNumber page) {
  if (page == 0 || page > pages.page_count())
    throw damaged("a table leads to a page that is not there");
}

PageNumber next_overflow(const Pages& pages, PageNumber page) {
  std::string buffer;
  return number_at<PageNumber>(pages.read(page, buffer), 0);
}

std::uint64_t overflow_pages(const TreeCell& cell, const FileHeader& header) {
  const std::size_t per_page = header.usable_size - kPageNumberSize;
  return (cell.size - cell.local.size() + per_page - 1) / per_page;
}

std::span<const Dynamic> RecordReader::read(const TreeCell& cell) {
  std::string_view body = whole_record(cell);
  std::string_view types = body;
  const std::uint64_t header_size = take_varint(types);
  const std::size_t size_of_size = body.size() - types.size();
  types = take(body, header_size);
  take(types, size_of_size);

  values_.clear();
  // Texts must not move once they are pointed at. Two bytes of UTF-16 make at most three of UTF-8.
  recycle(texts_);
  if (header_.encoding != TextEncoding::utf8) texts_.reserve(body.size() * 3 / 2);
  while (!types.empty()) values_.push_back(read_value(take_varint(types), body));
  return values_;
}

std::string_view RecordReader::whole_record(const TreeCell& cell) {
  if (cell.size == cell.local.size()) return cell.local;
  recycle(record_);
  record_ = cell.local;
  std::string buffer;
  for (PageNumber page = cell.overflow; record_.size() < cell.size;) {
    const std::string_view bytes = pages_.read(page, buffer).substr(0, header_.usable_size);
    record_ += bytes.substr(kPageNumberSize, cell.size - record_.size());
    page = number_at<PageNumber>(bytes, 0);
  }
  return record_;
}

Dynamic RecordReader::read_value(std::uint64_t type, std::string_view& body) {
  constexpr std::array<std::size_t, 7> kIntegerSizes{0, 1, 2, 3, 4, 6, 8};
  if (type == 0) return {};
  if (type < kIntegerSizes.size()) return signed_number(take(body, kIntegerSizes.at(type)));
  if (type == 7) return std::bit_cast<double>(signed_number(take(body, 8)));
  if (type < 10) return static_cast<std::int64_t>(type - 8);
  if (type < 12) throw damaged("a value is of a reserved kind");
  const std::string_view bytes = take(body, (type - 12) / 2);
  if (type % 2 == 0) return Blob{bytes};
  if (header_.encoding == TextEncoding::utf8) return bytes;
  const std::size_t start = texts_.size();
  texts_ += to_utf8(bytes, header_.encoding);
  return std::string_view{texts_}.substr(start);
}

}  // namespace trailspan::sqlite
