#include "engines/mysql/decoder.h"

#include <fmt/format.h>

#include "engines/mysql/versions.h"

namespace trailspan::mysql {

Decoder::Decoder(const SourceOptions& options, Position start, std::string site)
    : rules_{options.tables},
      position_{std::move(start)},
      site_{std::move(site)},
      charsets_{options.address},
      history_{options, position_.catalog, charsets_} {
  if (rules_.two_way_site != 0) versions_.emplace();
}

bool Decoder::count(const Transaction& transaction, const Place& end) {
  if (position_.repeats_until > 0 && end.file_number() > position_.repeats_until)
    position_.repeats_until = 0;
  position_.is_nameless = transaction.gtid.empty();
  if (position_.repeats_until > 0 && position_.is_nameless) {
    throw Error{{.failed = fmt::format("cannot follow the failover past offset {} of {}",
                                       transaction.start, end.file),
                 .cause = "the transaction there has no GTID or a tagged one, and may be a repeat",
                 .remedy = fmt::format("To go on, {}", kStartAgain)}};
  }
  if (position_.repeats_until > 0 && position_.captured.contains(transaction.gtid)) return false;
  position_.captured.add(transaction.gtid);
  return true;
}

void Decoder::begin(Transaction& transaction, const std::string& file) {
  open_ = &transaction;
  start_.file = file;
  start_.offset = transaction.start;
  tag_.clear();
}

bool Decoder::step(RecordSink& sink) {
  sink_ = &sink;
  const std::optional<Event> event = open_->events.next();
  if (!event && versions_) versions_->finish(emit_);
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
    error.add_context("CSN " + start_.csn(position_.shift));
    throw;
  }
  return true;
}

void Decoder::take(const Note& note) {
  if (note.kind == Note::Kind::marker) {
    write(Marker{note.number});
  } else if (note.kind == Note::Kind::tag) {
    tag_ = note.tag;
  } else if (note.kind == Note::Kind::shift) {
    if (parse_number(note.tag) == position_.stamp.server)
      position_.shift = std::max(position_.shift, note.number);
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
  const auto* const change = std::get_if<Change>(&record);
  versions_&& change != nullptr ? pair(*change) : pass_on(record);
}

void Decoder::pair(const Change& change) {
  const Table& table = *change.table;
  const auto owner = [](const TableName& versions) {
    return static_cast<VersionPairer::Owner>(checksum(versions.name));
  };
  if (table.name.schema == mapping::kOwnSchema) {
    if (change.operation != Operation::remove)
      versions_->release(owner(table.name), table, change.after, emit_);
  } else if (table.key.empty()) {
    pass_on(change);
  } else {
    versions_->hold(owner(versions_of(table.name)), change);
  }
}

void Decoder::pass_on(const Record& record) {
  if (!std::exchange(has_begun_, true)) {
    sink_->write(Begin{.csn = start_.csn(position_.shift),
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
