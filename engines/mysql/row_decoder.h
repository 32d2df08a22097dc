// Turns table maps and events of rows into changes.
#pragma once

#include <map>
#include <set>
#include <string>

#include "engines/mysql/cascades.h"
#include "engines/mysql/notes.h"

namespace trailspan::mysql {

class RowDecoder {
 public:
  using TakeNote = std::function<void(const Note&)>;

  RowDecoder(History& history, Charsets& charsets, TakeNote take_note);

  void map(const Event& event);
  void decode(const Event& event, RecordSink& sink);
  // After any DDL.
  void forget_maps() { maps_.clear(); }

 private:
  struct Header;
  struct Mapped {
    std::string event{};
    std::optional<Layout> layout{};  // none if its rows mean nothing to us
    std::optional<Cascades> cascades{};
    bool is_wanted = false;
    std::map<std::string, const Table*, std::less<>> tables{};  // by the columns of their old rows
  };

  void decode_rows(ByteReader& in, EventType type, const Header& header, Mapped& mapped,
                   RecordSink& sink);
  ColumnList read_row(ByteReader& in, EventType type, const Header& header, const Layout& layout);
  void write(const Table& table, const Layout& layout, bool was_there, bool is_there,
             const ColumnList& partial, RecordSink& sink);
  const Table& table_for(Mapped& mapped, Bitmap old_columns);
  Row encode_before(const Layout& layout);
  Row encode_after(const Layout& layout, bool is_new, const ColumnList& partial);

  History& history_;
  Charsets& charsets_;
  TakeNote take_note_;
  Definition notes_;
  std::map<std::uint64_t, Mapped> maps_;
  std::set<Table> tables_;
  StoredRow before_;
  StoredRow after_;
  std::string before_bytes_;
  std::string after_bytes_;
};

}  // namespace trailspan::mysql
