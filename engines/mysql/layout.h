// How the rows of one table map are stored, checked against the table's definition.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/charsets.h"
#include "engines/mysql/definition.h"
#include "engines/mysql/stored_values.h"

namespace trailspan::mysql {

// One bit for each column, the first in the lowest place.
struct Bitmap {
  std::string_view bytes{};

  [[nodiscard]] bool has(std::size_t place) const {
    return (bytes[place / 8] >> place % 8 & 1) != 0;
  }
  static Bitmap read(ByteReader& in, std::size_t count) { return {in.raw((count + 7) / 8)}; }
};

// A row as it is stored, with a cell for each column of the map.
using StoredRow = std::vector<Cell>;

class Layout {
 public:
  // `map` is what follows the table's name. Throws unless the two agree.
  Layout(const Definition& definition, ByteReader map, Charsets& charsets);

  [[nodiscard]] const Definition& definition() const { return *definition_; }
  [[nodiscard]] std::size_t size() const { return storages_.size(); }

  void read(ByteReader& in, Bitmap present, StoredRow& row) const;
  // What precedes the new row of a partial update: the columns that hold only a difference.
  [[nodiscard]] ColumnList read_partial(ByteReader& in) const;
  // False for a row of the table's history.
  [[nodiscard]] bool is_current(const StoredRow& row) const;

  // Each appends the model's cell.
  void append(std::string& row, std::size_t column, Cell stored) const;
  void append_default(std::string& row, std::size_t column) const;
  void append_patched(std::string& row, std::size_t column, Cell old, Cell diffs) const;

 private:
  void read_metadata(ByteReader& map);
  [[nodiscard]] std::string_view label(std::size_t column, std::size_t number) const;
  [[nodiscard]] std::string_view labels_text(std::size_t column, std::string_view stored) const;
  [[nodiscard]] Error mismatch(std::string cause) const;
  [[nodiscard]] Error unlogged(std::size_t column, std::string cause, const char* setting) const;

  const Definition* definition_;
  Charsets* charsets_;
  std::vector<Storage> storages_;
  std::map<std::size_t, std::vector<std::string>> labels_;  // by column, if the map has them
  mutable std::string buffer_;
};

}  // namespace trailspan::mysql
