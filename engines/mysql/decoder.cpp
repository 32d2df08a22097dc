#include "engines/mysql/decoder.h"

#include <fmt/format.h>

namespace trailspan::mysql {

Decoder::Decoder(const SourceOptions& options, Position start, std::string site)
    : rules_{options.tables},
      position_{std::move(start)},
      site_{std::move(site)},
      charsets_{options.address},
      history_{options, position_.catalog, charsets_} {}

void Decoder::begin(Transaction& transaction, const std::string& file) {
  open_ = &transaction;
  start_.file = file;
  start_.offset = transaction.start;
  tag_.clear();
}

bool Decoder::step(RecordSink& sink) {
  sink_ = &sink;
  const std::optional<Event> event = open_->events.next();
  if (!event) return false;
  try {
    if (Query::is_in(event->type)) {
      take(Query::parse(*event));
    } else if (event->type == EventType::table_map) {
      rows_.map(*event);
    } else {
      rows_.decode(*event, *this);
    }
  } catch (Error& error) {
    error.add_context("CSN " + start_.csn());
    throw;
  }
  return true;
}

void Decoder::take(const Note& note) {
  if (note.kind == Note::Kind::marker) {
    write(Marker{note.number});
  } else if (note.kind == Note::Kind::tag) {
    tag_ = note.tag;
  } else if (note.tag.empty()) {
    position_.announced.erase(note.number);
  } else {
    position_.announced[note.number] = note.tag;
  }
}

void Decoder::take(const Query& query) {
  if (auto announced = position_.announced.extract(query.session)) tag_ = announced.mapped();
  rows_.forget_maps();
  for (const Record& record : history_.follow(query)) write(record);
}

void Decoder::write(const Record& record) {
  if (!rules_.replicated.takes(tag_)) return rules_.replicated.note_left_out();
  if (!std::exchange(has_begun_, true)) {
    sink_->write(Begin{.csn = start_.csn(),
                       .commit_time = open_->time,
                       .transaction_id = open_->gtid,
                       .origin = tag_,
                       .site = site_});
  }
  sink_->write(record);
}

void Decoder::reach(const Binlog& binlog, RecordSink& sink) {
  is_reported_ = is_reported_ && position_.place == binlog.place();
  position_.place = binlog.place();
  position_.stamp = binlog.stamp();
  if (std::exchange(has_begun_, false)) report_position(sink);
}

void Decoder::report_position(RecordSink& sink) {
  if (std::exchange(is_reported_, true)) return;
  position_.catalog = history_.save();
  sink.write(Commit{position_.encode()});
}

}  // namespace trailspan::mysql
