// SQLite's file format: pages, b-tree cells and records. Every offset is checked, so a damaged
// database gives an Error.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"
#include "common/model/dynamic.h"

namespace trailspan::sqlite {

using PageNumber = std::uint32_t;  // from 1

// One state of a database.
class Pages {
 public:
  virtual ~Pages() = default;
  [[nodiscard]] virtual std::size_t page_size() const = 0;
  [[nodiscard]] virtual PageNumber page_count() const = 0;
  // The result may point into `buffer`.
  virtual std::string_view read(PageNumber page, std::string& buffer) const = 0;
};

Error damaged(std::string_view why);

enum class TextEncoding : std::uint8_t { utf8 = 1, utf16_little = 2, utf16_big = 3 };

// From the first 100 bytes of the file.
struct FileHeader {
  std::size_t usable_size = 0;  // of a page, less what an extension reserves
  std::uint32_t schema_cookie = 0;
  TextEncoding encoding = TextEncoding::utf8;

  static FileHeader read(const Pages& pages);
};

struct TreeCell {
  std::int64_t rowid = 0;
  std::uint64_t size = 0;    // of the whole record
  std::string_view local{};  // the part of it on this page
  PageNumber overflow = 0;   // where the rest begins
};

class TreePage {
 public:
  TreePage(const Pages& pages, const FileHeader& header, PageNumber number);
  TreePage(const TreePage&) = delete;  // it may point into its own buffer
  TreePage& operator=(const TreePage&) = delete;

  [[nodiscard]] std::size_t cells() const { return cells_; }
  [[nodiscard]] bool is_leaf() const { return (kind_ & kLeaf) != 0; }
  // A table with rowids keeps its rows in leaves. One without has them in every page.
  [[nodiscard]] bool holds_rows() const { return is_leaf() || (kind_ & kHasRowids) == 0; }
  // An interior page has one more child than cells.
  [[nodiscard]] PageNumber child(std::size_t place) const;
  [[nodiscard]] TreeCell cell(std::size_t place) const;

 private:
  static constexpr unsigned kHasRowids = 1;
  static constexpr unsigned kLeaf = 8;

  [[nodiscard]] std::string_view cell_bytes(std::size_t place) const;

  std::string buffer_;
  std::string_view bytes_;
  std::size_t start_;  // page 1 begins with the file's header
  unsigned kind_;
  std::size_t cells_;
};

// For a table with rowids: its rows in their order, and only the last one.
void for_each_cell(const Pages& pages, const FileHeader& header, PageNumber root,
                   const std::function<void(const TreeCell&)>& visit);
void for_last_cell(const Pages& pages, const FileHeader& header, PageNumber root,
                   const std::function<void(const TreeCell&)>& visit);

// Throws unless the page is one of these.
void check_range(const Pages& pages, PageNumber page);

// The page that follows an overflow page; 0 after the last.
PageNumber next_overflow(const Pages& pages, PageNumber page);
// How many overflow pages a cell has.
std::uint64_t overflow_pages(const TreeCell& cell, const FileHeader& header);

// Reads the values of records, one record at a time. Text comes out as UTF-8.
class RecordReader {
 public:
  RecordReader(const Pages& pages, const FileHeader& header) : pages_{pages}, header_{header} {}
  // Valid until the next call, and while the cell's page lives.
  std::span<const Dynamic> read(const TreeCell& cell);

 private:
  std::string_view whole_record(const TreeCell& cell);
  Dynamic read_value(std::uint64_t type, std::string_view& body);

  const Pages& pages_;
  FileHeader header_;
  std::string record_;
  std::string texts_;
  std::vector<Dynamic> values_;
};

}  // namespace trailspan::sqlite
