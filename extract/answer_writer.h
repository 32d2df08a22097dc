// Writes what a snapshot says into the trail, as transactions of their own.
#pragma once

#include <set>

#include "common/model/record.h"
#include "snapshot/reader.h"

namespace trailspan {

class AnswerWriter {
 public:
  explicit AnswerWriter(RecordSink& output) : output_{output} {}

  void write(Answer answer);
  void announce(const snapshot::Reader& reader, Ticket ticket);
  // Writes the answers that are ready, up to a few megabytes. Returns the last one's kind.
  std::optional<Answer::Kind> drain(snapshot::Reader& reader);
  // Does nothing unless something was written.
  void commit(const SourcePosition& position);

 private:
  RecordSink& output_;
  bool in_transaction_ = false;
  std::set<Table> tables_;  // the trail's writer knows a table by its address
};

}  // namespace trailspan
