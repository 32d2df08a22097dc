// The power fails at each write and sync of a trail in turn, here or at the far end of a link.
#include <random>
#include <thread>

#include "common/protocol/messages.h"
#include "common/trail/reader.h"
#include "tests/support/checks.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/receiving_store.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {
namespace {

constexpr int kTransactions = 6;

struct Outage {
  // From where the trail ends. Some transactions span frames and files.
  void write(trail::Store& store) {
    trail::Writer writer{store,
                         {.producer = trail::ProducerId{1}, .file_size = 600, .start = {"0"}}};
    int number = std::stoi(writer.durable().source().bytes);
    REQUIRE(number >= acknowledged);
    for (acknowledged = number; ++number <= kTransactions;) {
      const std::string name = std::to_string(number);
      const std::string note(number == 3 ? 300 * kKilobyte : 100, 'x');
      std::string row;
      writer.write(Begin{.csn = name});
      for (int left = 2; left > 0; --left) {
        writer.write(Change{.table = &SampleTrail::orders(),
                            .after = encode_row(std::array{Cell{name}, Cell{note}}, row)});
      }
      writer.write(Commit{{name}});
      if (number != 4) acknowledged = std::stoi(writer.sync().source().bytes);
    }
  }

  void write_over_link() {
    auto [near, far] = socket_pair();
    const std::jthread receiver{[this, socket = std::move(far)]() mutable {
      net::Channel link = net::Channel::local(std::move(socket), "the writer", 60s);
      try {
        const auto request = protocol::OpenTrail::decode(protocol::payload_of(link.receive()));
        ReceivingStore outlet{files, request.trail};
        protocol::receive_trail(link, request, outlet, [] {});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the writer sees the link close.
      }
    }};
    const auto outlet =
        protocol::open_outlet(net::Channel::local(std::move(near), "the receiver", 60s), {},
                              {GroupName{"PMP"}, name, 60s});
    write(outlet->store());
  }

  // False if the disk has cut it short.
  bool attempt(bool is_remote) {
    try {
      if (is_remote) {
        write_over_link();
      } else {
        trail::LocalStore store{files, name};
        write(store);
      }
      return true;
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Contains("the power is off") || Contains("cannot sync") ||
                                     Contains("no contact with the receiver"));
      return false;
    }
  }

  // One digit for each row that a reader is shown.
  std::string read() {
    std::string seen;
    const auto head = trail::read_head(files, name);
    if (!head) return seen;
    trail::Reader reader{files, name, {head->end.trail}};
    std::array<Cell, 2> cells;
    while (const auto record = reader.next()) {
      if (!std::holds_alternative<Change>(*record)) continue;
      decode_row(std::get<Change>(*record).after, cells);
      seen += cells[0].value();
    }
    return seen;
  }

  TemporaryFolder folder;
  trail::Name name{folder.path() / "aa"};
  FaultyDisk files;
  int acknowledged = 0;
};

TEST_CASE("a power loss at any step takes back nothing that was acknowledged or read") {
  const bool is_remote = GENERATE(false, true);
  const bool fails_sync_first = GENERATE(false, true);
  std::mt19937 random{Catch::rngSeed()};
  std::uint64_t step = 0;
  for (bool is_through = false; !is_through; ++step) {
    CAPTURE(is_remote, fails_sync_first, step, Catch::rngSeed());
    Outage outage;
    FaultyDisk& files = outage.files;
    (fails_sync_first ? files.syncs_left : files.calls_left) = step;
    is_through = outage.attempt(is_remote);
    // The next writer finds the page cache as the failure has left it, and is cut short too.
    files.syncs_left = UINT64_MAX;
    files.calls_left = fails_sync_first ? random() % 10 : 0;
    outage.attempt(is_remote);
    const std::string seen = outage.read();
    outage.acknowledged = std::max(outage.acknowledged, static_cast<int>(seen.size() / 2));

    files.lose_power([&] { return random() % 2 == 0; });
    files.calls_left = UINT64_MAX;
    REQUIRE(outage.attempt(is_remote));
    REQUIRE(outage.read() == "112233445566");
  }
  CHECK(step > 10);
}

}  // namespace
}  // namespace trailspan::test
