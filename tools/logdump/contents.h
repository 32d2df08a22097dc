// What a record holds, in the terms that both the text and the JSON display use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/expression/user_tokens.h"
#include "common/model/record.h"

namespace trailspan::logdump {

struct Note {
  std::string_view name;
  std::string value;
};

struct Contents {
  const Table* table = nullptr;  // of the rows
  Row before{};
  Row after{};
  std::vector<Row> loaded{};  // by an Answer
  std::vector<Note> notes{};
  std::vector<expression::UserToken> tokens{};
};

Contents contents_of(const Record& record);

// One for each column of the table.
std::vector<Cell> cells_of(Row row, const Table& table);

}  // namespace trailspan::logdump
