// Trails, and the messages between processes.
#include <sys/socket.h>

#include "common/mapping/lineage.h"
#include "common/model/value_text.h"
#include "common/process/statistics.h"
#include "common/protocol/command.h"
#include "common/trail/browser.h"
#include "common/trail/reader.h"
#include "engines/api/outline.h"
#include "snapshot/digest.h"
#include "tests/fuzz/targets.h"
#include "tests/support/receiving_store.h"
#include "tests/support/sample_trail.h"
#include "tools/logdump/contents.h"
#include "undo/request.h"

namespace trailspan::test {
namespace {

using protocol::Kind;

const trail::Name& scratch_trail() {
  static const TemporaryFolder kFolder;
  static const trail::Name kName{kFolder.path() / "aa"};
  trail::remove_trail(disk(), kName);
  return kName;
}

void look_into(const Record& record) {
  logdump::Contents contents = logdump::contents_of(record);
  contents.loaded.insert(contents.loaded.end(), {contents.before, contents.after});
  for (const Row row : contents.loaded) {
    if (contents.table == nullptr) break;
    const std::vector<Cell> cells = logdump::cells_of(row, *contents.table);
    for (std::size_t i = 0; i < cells.size(); ++i) describe(contents.table->columns[i], cells[i]);
  }
  if (const auto* ddl = std::get_if<Ddl>(&record)) {
    for (const DdlObject& object : ddl->objects) Outline::decode(object.place().outline);
  }
}

// The input is frames, each a kind and a blob, which get their checksums here. What is left when
// that no longer holds is taken as it is.
void parse_trail(std::string_view input) {
  constexpr trail::TrailId kId{1};
  std::string file = trail::encode_file_start({kId}, 0);
  trail::Head head{{kId}};
  ByteReader in{input, "the input"};
  while (!in.empty() && in.rest().front() != '\0') {
    const auto kind = in.fixed<trail::FrameKind>();
    const std::string_view payload = in.blob();
    const trail::Frame frame = trail::append_frame_header(file, kind, payload, {0, file.size()});
    file += payload;
    if (kind == trail::FrameKind::commit)
      head = {{kId, frame.end, frame.checksum}, frame.start.offset};
  }
  const trail::Name& name = scratch_trail();
  write_text(name.file(0), file.append(in.rest()));
  write_head(*disk().open(name.head_file(), OpenMode::write), head);

  if (checksum(input) % 16 == 0) {  // closing a reader takes the kernel long
    trail::Reader reader{disk(), name, {kId}};
    while (const auto record = reader.next()) look_into(*record);
  }
  trail::Browser browser{{disk(), name}};
  for (const auto direction : {trail::Direction::forward, trail::Direction::reverse}) {
    while (const trail::Entry* entry = browser.step(direction)) {
      browser.transaction_of(*entry);
      look_into(entry->record);
    }
  }
  trail::LocalStore{disk(), name}.recover();
}

Inputs make_trails() {
  using enum ValueType;
  Table table{.name = {"s", "t"}, .key = {0}};
  std::string row;
  for (const auto& [type, size] : {std::pair{boolean, 1U},
                                   {int16, 2},
                                   {int32, 4},
                                   {int64, 8},
                                   {float32, 4},
                                   {float64, 8},
                                   {decimal, 8},
                                   {text, 1},
                                   {bytes, 1},
                                   {date, 4},
                                   {time, 8},
                                   {timestamp, 8},
                                   {instant, 8},
                                   {interval, 16},
                                   {uuid, 16}}) {
    table.columns.push_back({.name = "c", .type = type, .encoding = Encoding::binary});
    Cell{std::string(size, '\0')}.encode(ByteWriter{row});
  }
  Outline outline{table};
  outline.details.resize(table.columns.size());
  const DdlObject created{
      .type = "TABLE", .after = DdlPlace{table.name, {}, outline.encode()}, .steps = {{"CREATE"}}};

  Inputs inputs;
  for (const Record& record : std::initializer_list<Record>{
           Change{Operation::update, &table, {row}, {row}, {}, Version{7}},
           Truncate{table.name, "p"}, Gap{table.name, "why"}, Ddl{"e", {"s"}, {created}},
           SequenceValue{table.name, 5}, Marker{9},
           Answer{Answer::Kind::rows, {}, &table, 1, row}}) {
    SampleTrail sample;
    sample.begin();
    sample.write(record);
    sample.commit();
    sample.add_orders(1);
    sample.sync();
    trail::FrameScanner scanner{disk(), sample.name(), 0};
    scanner.read_header();
    ByteWriter out{inputs.emplace_back()};
    while (const auto frame = scanner.next()) out.fixed(frame->kind).blob(frame->payload);
  }
  return inputs;
}

// All that a writer sends after its greeting. The link ends with it.
void receive(std::string_view stream) {
  auto [near, far] = socket_pair();
  send(near.get(), stream.data(), stream.size(), MSG_DONTWAIT);
  shutdown(near.get(), SHUT_WR);
  net::Channel link = net::Channel::local(std::move(far), "the writer", 100ms);
  const trail::Name& name = scratch_trail();
  ReceivingStore outlet{disk(), name};
  try {
    protocol::receive_trail(link, {.trail = name, .timeout = 100ms}, outlet, [] {});
  } catch (const Error& error) {
    if (error.explanation().cause != "it closed the connection") throw;
  }
}

// The first byte chooses what the rest is.
void parse_message(std::string_view input) {
  constexpr auto kParsers = std::to_array<void (*)(std::string_view)>({
      receive,
      [](std::string_view bytes) { protocol::OpenTrail::decode({bytes, "it"}); },
      [](std::string_view bytes) { protocol::decode_request(bytes); },
      [](std::string_view bytes) { protocol::CommandRequest::decode({bytes, "it"}); },
      [](std::string_view bytes) { undo::Request::decode({bytes, "it"}); },
      [](std::string_view bytes) { Status::decode(bytes); },
      [](std::string_view bytes) { mapping::Lineage::decode(bytes); },
      [](std::string_view bytes) { process::Tally{}.decode(bytes); },
      [](std::string_view bytes) { protocol::expect(Kind::done, {0, std::string{bytes}}); },
      [](std::string_view bytes) {
        ByteReader in{bytes, "it"};
        const auto scope = snapshot::Scope::decode(in.blob(), SampleTrail::orders());
        snapshot::Digest::decode(in.rest(), scope);
      },
  });
  if (!input.empty())
    kParsers.at(static_cast<unsigned char>(input.front()) % kParsers.size())(input.substr(1));
}

Inputs make_messages() {
  std::string head;
  trail::Head{}.encode(ByteWriter{head});
  std::string stream;
  for (const auto& [kind, payload] : {std::pair{Kind::start_file, std::string(4, '\0')},
                                      {Kind::data, "bytes"},
                                      {Kind::sync, head},
                                      {Kind::ping, ""}})
    ByteWriter{stream}.fixed(static_cast<std::uint32_t>(payload.size())).fixed(kind).raw(payload);
  Inputs inputs{stream,
                protocol::OpenTrail{GroupName{"PMP"}, trail::Name{"./dirdat/bb"}}.encode(),
                protocol::encode_request(AskSnapshot{{}, {{Question::Kind::rows, {"s", "t"}}}}),
                protocol::CommandRequest{"INFO ALL"}.encode(),
                undo::Request{GroupName{"EXT"}}.encode(),
                Status{}.encode(),
                mapping::Lineage{}.encode()};
  char number = 0;
  for (std::string& input : inputs) input.insert(input.begin(), number++);
  return inputs;
}

}  // namespace

const FuzzTarget kTrailFuzz{"trail", parse_trail, make_trails};
const FuzzTarget kWireFuzz{"wire", parse_message, make_messages};

}  // namespace trailspan::test
