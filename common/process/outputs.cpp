#include "common/process/outputs.h"

#include <fmt/core.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

#include "common/mapping/selector.h"
#include "common/protocol/trail_link.h"
#include "common/trail/boundary.h"
#include "common/trail/records.h"

namespace trailspan::process {
namespace {

constexpr std::size_t kMostMarkersHeld = 1000;

// Joins the parameter file's word on each trail with that of ADD EXTTRAIL, which it also implies.
std::vector<params::OutputTrail> linked_trails(const Group& group, const params::Settings& settings,
                                               home::Catalog& catalog) {
  std::vector<home::TrailLink> links = catalog.links();
  std::erase_if(links, [&](const home::TrailLink& each) { return each.writer != group.name; });
  const auto path_of = [](const auto& each) { return each.trail.name.canonical(); };
  for (const home::TrailLink& link : links) {
    if (std::ranges::count(settings.outputs, path_of(link), path_of) > 0) continue;
    throw Error{{.failed = fmt::format("the parameter file names trail {}",
                                       settings.outputs.front().trail.name.text()),
                 .cause = fmt::format("{} is linked to {}", group.title(), link.trail.name.text()),
                 .remedy = fmt::format("Correct the file, or run DELETE {} {}.",
                                       link.trail.remote ? "RMTTRAIL" : "EXTTRAIL",
                                       link.trail.name.text())}};
  }
  std::vector<params::OutputTrail> trails;
  for (const params::Output& output : settings.outputs) {
    params::OutputTrail& trail = trails.emplace_back(output.trail);
    const auto link = std::ranges::find(links, path_of(output), path_of);
    if (link == links.end() && !group.is_task)
      catalog.link({group.name, {trail.name, trail.remote}});
    if (link != links.end() && !trail.megabytes) trail.megabytes = link->trail.megabytes;
    trail.megabytes = trail.megabytes.value_or(params::kDefaultMegabytes);
  }
  return trails;
}

std::unique_ptr<protocol::Outlet> open_outlet(const Group& group, const params::Output& output,
                                              home::Catalog& catalog) {
  if (!output.host)
    return std::make_unique<protocol::LocalOutlet>(output.trail.name, group.is_task);
  return protocol::connect_outlet(
      *output.host, {group.name, output.trail.name, output.host->timeout, group.is_task}, catalog);
}

bool starts_encrypted(const Group& group, const params::Output& output) {
  return output.encrypts ? *output.encrypts
                         : group.kind == GroupKind::pump && ends_encrypted(group.input);
}

bool is_about_table(const Record& record) {
  return table_of(record) != nullptr || trail::definition_of(record) != nullptr ||
         std::holds_alternative<Ddl>(record) || std::holds_alternative<SequenceValue>(record);
}

}  // namespace

void roll_trails_over(const Group& group, const params::Settings& settings,
                      home::Catalog& catalog) {
  for (const params::Output& output : settings.outputs) {
    const auto outlet = open_outlet(group, output, catalog);
    const std::optional<trail::Tail> tail = outlet->store().recover();
    if (!tail) continue;
    trail::Writer writer{outlet->store(),
                         {.name = output.trail.name.text(),
                          .producer = tail->producer,
                          .encrypts = starts_encrypted(group, output)}};
    writer.roll_over();
    writer.sync();
  }
}

// One trail. Its selector hands it what the trail takes.
class Outputs::Lane final : public RecordSink {
 public:
  Lane(Outputs& outputs, const params::Output& named, params::OutputTrail linked)
      : output{named},
        trail{std::move(linked)},
        outlet{open_outlet(outputs.worker_.group, named, outputs.worker_.catalog)},
        outputs_{outputs} {}

  void write(const Record& record) override { outputs_.take_selected(*this, record); }

  void append(const Record& record) {
    if (is_ahead) {
      const auto* commit = std::get_if<Commit>(&record);
      is_ahead = commit == nullptr || commit->position != writer->durable().source();
      return;
    }
    writer->write(record);
    if (const auto* change = std::get_if<Change>(&record)) {
      statistics_.count(line_for(*change->table), change->operation);
    } else if (const auto* answer = std::get_if<Answer>(&record)) {
      if (answer->kind == Answer::Kind::rows && outputs_.worker_.group.is_task)
        statistics_.count(line_for(*answer->table), Operation::insert, answer->number);
    } else if (const auto* truncate = std::get_if<Truncate>(&record)) {
      statistics_.count_truncate(
          statistics_.line(truncate->table, truncate->table, trail.name.text()));
    }
  }

  const params::Output& output;
  const std::string label = output.label();
  params::OutputTrail trail;
  std::unique_ptr<protocol::Outlet> outlet;
  std::optional<trail::Writer> writer;
  mapping::Selector selector{output.tables, *this};
  bool is_ahead = false;

 private:
  Statistics::Line line_for(const Table& table) {
    const auto [entry, added] = lines_.try_emplace(&table);
    if (added) entry->second = statistics_.line(table.name, table.name, trail.name.text());
    return entry->second;
  }

  Outputs& outputs_;
  Statistics& statistics_ = outputs_.worker_.monitor.statistics();
  boost::unordered_flat_map<const Table*, Statistics::Line> lines_;
};

Outputs::Outputs(const Worker& worker) : worker_{worker} {
  const std::vector<params::OutputTrail> trails =
      linked_trails(worker.group, worker.settings, worker.catalog);
  for (std::size_t i = 0; i < trails.size(); ++i)
    lanes_.push_back(std::make_unique<Lane>(*this, worker.settings.outputs[i], trails[i]));
}

Outputs::~Outputs() = default;

std::vector<SourcePosition> Outputs::tails() {
  std::vector<SourcePosition> tails;
  for (const auto& lane : lanes_) {
    if (auto tail = lane->outlet->store().recover()) tails.push_back(std::move(tail->source));
  }
  return tails;
}

void Outputs::open(trail::ProducerId producer, const SourcePosition& from) {
  std::vector<WrittenTrail> written = worker_.monitor.status().checkpoint.written;
  for (const auto& lane : lanes_) {
    // Trails of one name, in several homes, are told apart by their order.
    const auto last =
        std::ranges::find(written, lane->trail.name.canonical(),
                          [](const WrittenTrail& each) { return each.trail.name.canonical(); });
    lane->writer.emplace(
        lane->outlet->store(),
        trail::Writer::Options{
            .name = lane->trail.name.text(),
            .producer = producer,
            .file_size = lane->trail.megabytes.value() * kMegabyte,
            .start = from,
            .written = last != written.end() ? std::optional{last->end} : std::nullopt,
            .encrypts = starts_encrypted(worker_.group, lane->output)});
    if (last != written.end()) written.erase(last);
    lane->is_ahead = lane->writer->durable().source() != from;
  }
  report();
}

bool Outputs::are_level() const {
  return std::ranges::none_of(lanes_, [](const auto& lane) { return lane->is_ahead; });
}

bool Outputs::follow_move(const SourcePosition& position) {
  if (!worker_.stored_group().is_moved) return false;
  for (const auto& lane : lanes_) lane->is_ahead = false;
  write(Commit{position});
  sync();
  worker_.catalog.clear_move(worker_.group.name);
  return true;
}

void Outputs::write(const Record& record) {
  for (const auto& lane : lanes_) lane->selector.write(record);
  if (detour_ == nullptr) note(record);
}

// A label is a Gap that names no table.
void Outputs::take_selected(Lane& lane, const Record& record) {
  if (detour_ == nullptr) {
    lane.append(record);
  } else if (is_about_table(record)) {
    if (std::exchange(diverted_for_, &lane) != &lane) detour_->write(Gap{.reason = lane.label});
    detour_->write(record);
  } else if (&lane == lanes_.front().get()) {
    diverted_for_ = nullptr;
    detour_->write(record);
  }
}

void Outputs::deliver(const Record& record) {
  if (const auto* gap = std::get_if<Gap>(&record); gap != nullptr && gap->table == TableName{}) {
    delivered_for_ = gap->reason;
    return;
  }
  for (const auto& lane : lanes_) {
    if (!is_about_table(record) || lane->label == delivered_for_) lane->append(record);
  }
  note(record);
}

void Outputs::note(const Record& record) {
  if (const auto* begin = std::get_if<Begin>(&record)) {
    open_.note(*begin);
    in_transaction_ = true;
  } else if (const auto* marker = std::get_if<Marker>(&record)) {
    open_.note(*marker);
    if (markers_.size() < kMostMarkersHeld) markers_.push_back(*marker);
  } else if (std::holds_alternative<Commit>(record) && std::exchange(in_transaction_, false)) {
    if (!open_.csn.empty()) {
      if (!open_.heartbeat) open_.heartbeat = committed_.heartbeat;
      committed_ = std::exchange(open_, {});
    }
    worker_.monitor.statistics().commit();
  }
}

void Outputs::keep_encrypted() {
  for (const auto& lane : lanes_) {
    if (lane->output.encrypts.value_or(true)) lane->writer->encrypt();
  }
}

bool Outputs::has_unsynced_commit() const {
  return std::ranges::any_of(lanes_,
                             [](const auto& lane) { return lane->writer->has_unsynced_commit(); });
}

const trail::DurablePosition& Outputs::sync() {
  for (const auto& lane : lanes_) lane->writer->sync();
  report();
  for (const Marker marker : std::exchange(markers_, {}))
    worker_.monitor.report_applied(marker, {});
  return durable();
}

void Outputs::show_open_part() {
  for (const auto& lane : lanes_) lane->writer->show_open_part();
}

const trail::DurablePosition& Outputs::durable() const {
  const auto earliest =
      std::ranges::min_element(lanes_, {}, [](const auto& lane) { return lane->is_ahead; });
  return (*earliest)->writer->durable();
}

std::vector<UpstreamRequest> Outputs::take_requests() {
  const Orders orders = worker_.monitor.take_orders();
  std::vector<UpstreamRequest> requests{orders.markers.begin(), orders.markers.end()};
  for (const auto& lane : lanes_) {
    if (orders.rolls_over && lane->writer) lane->writer->roll_over();
    for (UpstreamRequest& each : lane->outlet->take_requests())
      requests.push_back(lane->selector.for_source(std::move(each)));
  }
  return requests;
}

std::vector<int> Outputs::descriptors(std::vector<int> others) const {
  others.push_back(worker_.monitor.descriptor());
  for (const auto& lane : lanes_) others.push_back(lane->outlet->descriptor());
  return others;
}

void Outputs::report() {
  for (const auto& lane : lanes_)
    committed_.written.push_back({lane->trail, lane->writer->durable().trail()});
  // A pump's source is a trail, and its position there is what holds back purging.
  if (worker_.group.kind == GroupKind::pump)
    committed_.read = committed_.reached = trail::Position::from_bytes(durable().source().bytes);
  worker_.monitor.report(std::exchange(committed_, {}));
}

}  // namespace trailspan::process
