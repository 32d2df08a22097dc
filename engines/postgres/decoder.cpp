#include "engines/postgres/decoder.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailspan::postgres {
namespace {

Relation read_relation(ByteReader& in) {
  Relation relation{.id = in.fixed<Oid>(),
                    .name = {std::string{in.zero_terminated()}, std::string{in.zero_terminated()}},
                    .full_identity = in.fixed<char>() == 'f'};
  for (auto left = in.fixed<std::uint16_t>(); left > 0; --left) {
    const bool in_identity = in.flag();
    relation.attributes.push_back({.name = std::string{in.zero_terminated()},
                                   .type = in.fixed<Oid>(),
                                   .modifier = in.fixed<std::int32_t>(),
                                   .in_identity = in_identity});
  }
  return relation;
}

Cell read_cell(ByteReader& in, std::size_t prefix) {
  switch (in.fixed<char>()) {
    case 'n':
      return Cell::null();
    case 'u':  // a large value that the update left alone
      return {};
    case 't':
    case 'b': {
      const std::string_view value = in.raw(in.fixed<std::uint32_t>());
      if (value.size() < prefix) in.malformed("a value is too short");
      return Cell{value.substr(prefix)};
    }
    default:
      in.malformed("a value is of an unknown kind");
  }
}

// The text of the new row of one of our own tables, which is its last column.
std::string_view read_own_row(ByteReader& in) {
  Cell cell;
  while (!in.empty()) {
    in.fixed<char>();
    for (auto left = in.fixed<std::uint16_t>(); left > 0; --left) cell = read_cell(in, 0);
  }
  return cell.value();
}

}  // namespace

void Decoder::restart(Lsn confirmed) {
  awaiting_proof_ = position_.last_commit.lsn >= confirmed;
  replaying_ = false;
}

bool Decoder::decode(std::string_view message, RecordSink& sink) {
  ByteReader in{message, "a pgoutput message"};
  const char kind = in.fixed<char>();
  switch (kind) {
    case 'R':
      return tables_.announce(read_relation(in));
    case 'Y':  // a type's name; the catalog tells us more
      break;
    case 'B':
      begin(in);
      break;
    case 'O':
      in.fixed<Lsn>();
      if (open_ && !replaying_) open_->origin = in.zero_terminated();
      break;
    case 'C':
      commit(in, sink);
      break;
    case 'I':
      change(Operation::insert, in, sink);
      break;
    case 'U':
      change(Operation::update, in, sink);
      break;
    case 'D':
      change(Operation::remove, in, sink);
      break;
    case 'T':
      truncate(in, sink);
      break;
    case 'M':
      marker(in, sink);
      break;
    default:
      in.malformed(fmt::format("its kind '{}' is unknown", kind));
  }
  return true;
}

void Decoder::reach(Lsn lsn, RecordSink& sink) {
  if (open_ || replaying_ || !can_reach(lsn)) return;
  if (awaiting_proof_ && lsn <= position_.lsn) return;
  if (awaiting_proof_) throw forked();
  position_.lsn = std::max(position_.lsn, lsn);
  is_position_unsent_ = false;
  sink.write(Commit{position_.encode()});
}

void Decoder::begin(ByteReader& in) {
  const CommitStamp stamp{in.fixed<Lsn>(), in.fixed<std::int64_t>()};
  const CommitStamp& last = position_.last_commit;
  commit_time_ = kEpoch + Duration{stamp.time};
  replaying_ = stamp.lsn < position_.lsn;
  if (replaying_) {
    if (stamp == last) awaiting_proof_ = false;
    if (stamp != last && last.lsn != Lsn{} && stamp.lsn >= last.lsn) throw forked();
    return;
  }
  if (awaiting_proof_ || (open_ && open_->commit != stamp)) throw forked();
  if (!open_) open_ = {.commit = stamp, .id = in.fixed<std::uint32_t>()};
  open_->seen = 0;
}

void Decoder::commit(ByteReader& in, RecordSink& sink) {
  if (std::exchange(replaying_, false)) return;
  if (!open_) in.malformed("a commit has no beginning");
  versions_.finish(emitter(sink));
  in.flag();
  in.fixed<Lsn>();
  position_.lsn = in.fixed<Lsn>();  // where the commit record ends
  position_.last_commit = open_->commit;
  // Or each site's replicat would answer the other's checkpoint with one of its own, without end.
  is_position_unsent_ = open_->is_replicated && !open_->begun;
  open_.reset();
  if (!is_position_unsent_) sink.write(Commit{position_.encode()});
}

void Decoder::change(Operation operation, ByteReader& in, RecordSink& sink) {
  if (!is_new(in)) return;
  const Oid relation = in.fixed<Oid>();
  Layout& layout = tables_.layout(relation);
  if (layout.table == nullptr) return own_change(layout.own, operation, in, sink);
  if (open_.value().is_left_out) return tables_.rules().replicated.note_left_out();
  if (std::exchange(layout.is_unused, false) && layout.own == OwnTable::none) {
    for (const Record& record :
         ddl_.before_rows(relation, *layout.table, tables_.definition(relation), open_.value().id))
      emit(record, sink);
  }
  Change change{.operation = operation, .table = layout.table};
  while (!in.empty()) {
    const char image = in.fixed<char>();  // the New row, the Old one, or the old Key
    if (image == 'N') {
      change.after = read_row(in, layout, false, after_);
    } else {
      change.before = read_row(in, layout, image == 'K', before_);
    }
  }
  const VersionPairer::Owner owner{layout.versions_of};
  if (layout.versions_of == 0) {
    emit(change, sink);
  } else if (layout.own == OwnTable::none) {
    versions_.hold(owner, change);
  } else if (operation != Operation::remove) {
    versions_.release(owner, *layout.table, change.after, emitter(sink));
  }
}

void Decoder::own_change(OwnTable table, Operation operation, ByteReader& in, RecordSink& sink) {
  Transaction& transaction = open_.value();
  transaction.is_replicated = transaction.is_replicated || table == OwnTable::checkpoints;
  if (table == OwnTable::checkpoints && operation != Operation::remove) {
    transaction.origin = read_own_row(in);
    transaction.is_left_out = !tables_.rules().replicated.takes(transaction.origin);
  }
  if (operation != Operation::insert) return;
  if (table == OwnTable::definitions) {
    for (const Gap& gap : tables_.redefine(parse_definition(read_own_row(in)))) emit(gap, sink);
  } else if (table == OwnTable::ddl) {
    versions_.finish(emitter(sink));
    for (const Record& record : ddl_.read(read_own_row(in))) emit(record, sink);
  }
}

Row Decoder::read_row(ByteReader& in, const Layout& layout, bool key_only, std::string& buffer) {
  if (in.fixed<std::uint16_t>() != layout.places.size()) {
    in.malformed("a row does not fit its table");
  }
  cells_.assign(layout.table->columns.size(), Cell{});
  for (const auto& [column, prefix] : layout.places) {
    const Cell cell = read_cell(in, prefix);
    // In an old key, pgoutput writes NULL for the columns that it does not know.
    if (!key_only || layout.table->columns[column].old_value_logged) cells_[column] = cell;
  }
  return encode_row(cells_, buffer);
}

void Decoder::truncate(ByteReader& in, RecordSink& sink) {
  if (!is_new(in)) return;
  auto left = in.fixed<std::uint32_t>();
  in.flag();  // CASCADE has been expanded into the list
  std::vector<Oid> relations;
  for (; left > 0; --left) {
    const Oid relation = in.fixed<Oid>();
    const Layout& layout = tables_.layout(relation);
    if (layout.versions_of == 0 || layout.table == nullptr) {
      relations.push_back(relation);
    } else if (tables_.rules().selects_truncate(layout.table->name)) {
      versions_.release_truncated(VersionPairer::Owner{layout.versions_of}, *layout.table,
                                  emitter(sink));
    }
  }
  for (const Truncate& each : tables_.truncates(relations)) emit(each, sink);
}

void Decoder::marker(ByteReader& in, RecordSink& sink) {
  const bool transactional = in.flag();
  in.fixed<Lsn>();
  if (!transactional || in.zero_terminated() != kMarkerPrefix || !is_new(in)) return;
  if (const auto number = parse_number(in.raw(in.fixed<std::uint32_t>()))) {
    if (Marker{*number} == sequences_until_) {
      for (const SequenceValue& each : std::exchange(sequences_, {})) emit(each, sink);
    }
    emit(Marker{*number}, sink);
  }
}

// Counts one message of a transaction. False if the sink has had it.
bool Decoder::is_new(const ByteReader& in) {
  if (replaying_) return false;
  if (!open_) in.malformed("a change lies outside any transaction");
  if (++open_->seen <= open_->handled) return false;
  ++open_->handled;
  return true;
}

void Decoder::emit(const Record& record, RecordSink& sink) {
  if (open_.value().is_left_out) return;
  if (Transaction& transaction = open_.value(); !std::exchange(transaction.begun, true)) {
    const fmt::format_int id{transaction.id};
    sink.write(Begin{.csn = to_text(transaction.commit.lsn),
                     .commit_time = commit_time_,
                     .transaction_id = {id.data(), id.size()},
                     .origin = transaction.origin,
                     .site = site_});
  }
  sink.write(record);
}

VersionPairer::Emit Decoder::emitter(RecordSink& sink) {
  return [this, &sink](const Change& change) { emit(change, sink); };
}

Error Decoder::forked() const {
  return broken_history(server_, fmt::format("its log before {} is not the one that was captured, "
                                             "so it was restored from a backup",
                                             to_text(position_.lsn)));
}

}  // namespace trailspan::postgres
