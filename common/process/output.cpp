#include "common/process/output.h"

#include <fmt/core.h>

#include "common/protocol/trail_link.h"

namespace trailspan::process {
namespace {

constexpr std::uint64_t kDefaultMegabytes = 500;

// Joins the parameter file's word on the trail with that of ADD EXTTRAIL, which it also implies.
params::OutputTrail linked_trail(const Worker& worker) {
  params::OutputTrail trail = worker.settings.output.value();
  if (worker.group.is_task) return trail;
  for (const home::TrailLink& link : worker.catalog.links()) {
    if (link.writer != worker.group.name) continue;
    if (link.trail.name.canonical() != trail.name.canonical()) {
      throw Error{
          {.failed = fmt::format("the parameter file names trail {}", trail.name.text()),
           .cause = fmt::format("{} is linked to {}", worker.group.title(), link.trail.name.text()),
           .remedy = "Correct the file, or delete the group and add it anew."}};
    }
    if (!trail.megabytes) trail.megabytes = link.trail.megabytes;
    return trail;
  }
  worker.catalog.link({worker.group.name, {.name = trail.name, .remote = trail.remote}});
  return trail;
}

trail::Writer::Options writer_options(const Worker& worker, trail::ProducerId producer,
                                      SourcePosition start) {
  const params::OutputTrail trail = linked_trail(worker);
  return {.name = trail.name.text(),
          .producer = producer,
          .file_size = trail.megabytes.value_or(kDefaultMegabytes) * kMegabyte,
          .start = std::move(start),
          .written = worker.monitor.status().checkpoint.written};
}

}  // namespace

std::unique_ptr<protocol::Outlet> open_outlet(const Worker& worker) {
  const trail::Name trail = linked_trail(worker).name;
  const auto& remote = worker.settings.remote;
  if (!remote) return std::make_unique<protocol::LocalOutlet>(trail, worker.group.is_task);
  return protocol::connect_outlet(
      *remote, {worker.group.name, trail, remote->timeout, worker.group.is_task}, worker.catalog);
}

Output::Output(const Worker& worker, trail::Store& store, trail::ProducerId producer,
               SourcePosition start)
    : worker_{worker}, writer_{store, writer_options(worker, producer, std::move(start))} {
  report();
}

void Output::write(const Record& record) {
  writer_.write(record);
  Statistics& statistics = worker_.monitor.statistics();
  if (const auto* change = std::get_if<Change>(&record)) {
    statistics.count(line_for(*change->table), change->operation);
  } else if (const auto* answer = std::get_if<Answer>(&record)) {
    if (answer->kind == Answer::Kind::rows && worker_.group.is_task)
      statistics.count(line_for(*answer->table), Operation::insert, answer->number);
  } else if (const auto* begin = std::get_if<Begin>(&record)) {
    open_.note(*begin);
    in_transaction_ = true;
  } else if (const auto* truncate = std::get_if<Truncate>(&record)) {
    statistics.count_truncate(line_for(truncate->table));
  } else if (std::holds_alternative<Commit>(record) && std::exchange(in_transaction_, false)) {
    if (!open_.csn.empty()) committed_ = std::exchange(open_, {});
    statistics.commit();
  }
}

const trail::DurablePosition& Output::sync() {
  writer_.sync();
  report();
  return durable();
}

void Output::report() {
  committed_.written = durable().trail();
  // A pump's source is a trail, and its position there is what holds back purging.
  if (worker_.group.kind == GroupKind::pump) {
    committed_.read = trail::Position::from_bytes(durable().source().bytes);
  }
  worker_.monitor.report(committed_);
  committed_.csn.clear();
}

Statistics::Line Output::line_for(const Table& table) {
  const auto [entry, added] = lines_.try_emplace(&table);
  if (added) entry->second = line_for(table.name);
  return entry->second;
}

Statistics::Line Output::line_for(const TableName& table) {
  return worker_.monitor.statistics().line(table, table, false);
}

}  // namespace trailspan::process
