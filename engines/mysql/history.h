// Keeps the catalog in step with the binlog, so that each row is read by the definition that its
// table had then, and says what each statement has done.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engines/mysql/catalog.h"
#include "engines/mysql/charsets.h"
#include "engines/mysql/definition.h"
#include "engines/mysql/events.h"
#include "engines/mysql/statement.h"

namespace trailspan::mysql {

class Scratch;

class History {
 public:
  History(const SourceOptions& options, CatalogId id, Charsets& charsets);

  // Null for what is no table of the source's database. Throws if a wanted one is unknown.
  // Definitions last until the next follow().
  const Definition* find(const TableName& name);
  // What a table of versions should be like. Null for any other, and at a site that has none.
  const Definition* find_versions(const TableName& name);
  // The tables with a foreign key to that one.
  std::vector<const Definition*> children(const TableName& parent);
  [[nodiscard]] bool is_wanted(const TableName& name) const;

  // Throws for a statement that may have written rows without logging them.
  std::vector<Record> follow(const Query& query);
  // Durably.
  CatalogId save();

 private:
  [[nodiscard]] bool is_ours(const TableName& name) const;
  [[nodiscard]] TableName folded(TableName name) const;
  const Definition* find_known(const TableName& name);
  [[nodiscard]] Error lost(const TableName& name, std::string cause) const;
  void require_no_write(const Query& query, std::span<const Word> words) const;

  void create(const Statement& statement, const Query& query);
  void alter(const Statement& statement, const Query& query);
  std::optional<std::string> replay_with_rename(const TableName& name, const Alteration& alteration,
                                                const Query& query);
  void change(const TableName& name, const std::string& sql, const Alteration& alteration,
              const Query& query);
  void rename(const TableName& from, const TableName& to);
  void drop(const TableName& name);
  void set_database(const Statement& statement, const Query& query);
  void note_object(const Statement& statement);

  // Runs `work` among copies of a table and its children, and learns what has become of those.
  // False if we have lost track of `result`, which is the table that it makes or changes.
  bool replay(const std::string& original, const TableName& result,
              const std::function<void(Scratch&)>& work);
  void set(const std::string& table, std::optional<std::string> body);
  void report(DdlObject object);

  const SourceOptions& options_;
  Charsets& charsets_;
  Connection connection_{options_.address};  // its scratch database is its usual one
  bool folds_names_;
  Catalog catalog_;
  std::optional<CatalogId> id_;  // unless it has changed since
  std::map<std::string, Definition> parsed_;
  std::map<std::string, Definition> versions_;  // by their bodies and names
  std::vector<Record> records_;
};

}  // namespace trailspan::mysql
