#include "tests/bench/kafka.h"

#include <fmt/format.h>

#include <fstream>
#include <list>

#include "tests/bench/figures.h"
#include "tests/bench/workloads.h"
#include "tests/support/kafka.h"

namespace trailspan::test {
namespace {

const std::string kTable = "public.events";

// The mock keeps only the end of a topic, so that is repeated.
void write_messages(const Path& path, const std::vector<KafkaMessage>& sample,
                    std::uint64_t count) {
  std::ofstream file{path};
  for (std::uint64_t i = 0; i < count; ++i)
    file << sample[i % sample.size()].key << '\t' << sample[i % sample.size()].value << '\n';
}

void race(PostgresServer& server, const Workload& workload, const char* setting) {
  const auto source = server.create_database();
  workload.prepare(*source);
  std::array<Kafka, kRounds> clusters;
  std::list<Pipeline> pipelines;
  for (const Kafka& kafka : clusters) {
    pipelines
        .emplace_back(*source, *source,
                      PipelineOptions{.target_url = "'" + kafka.url(setting) + "'"})
        .add();
  }
  workload.write_backlog(*source);
  source->execute("VACUUM ANALYZE");
  source->execute("CHECKPOINT");

  const TemporaryFolder folder;
  const Path file = folder.path() / "messages";
  std::array<std::vector<double>, 2> rates;
  for (const Kafka& kafka : clusters) {
    const auto time = [&](std::size_t contestant, const std::function<void()>& work) {
      const std::uint64_t before = contestant == 0 ? 0 : kafka.count(kTable);
      const Instant began = now();
      work();
      rates.at(contestant)
          .push_back(static_cast<double>(workload.changes) / 1000 / seconds(now() - began));
      if (kafka.count(kTable) - before != workload.changes)
        throw std::runtime_error{"messages are missing"};
    };
    time(0, [&] {
      pipelines.front().start();
      pipelines.front().wait_until_caught_up();
    });
    pipelines.pop_front();
    if (!exists(file)) write_messages(file, kafka.read(kTable), workload.changes);
    output_of({"sync", file});
    time(1, [&] {
      output_of({"kcat", "-P", "-b", kafka.brokers(), "-t", kafka.topic(kTable), "-K", "\t", "-X",
                 "enable.idempotence=true", "-X", "partitioner=murmur2_random", "-l", file});
    });
  }
  server.drop_database(source->name());
  fmt::print(
      "kafka   {:<21}{:.2f}x   Trailspan {:.0f} ({:.0f})   kcat {:.0f} ({:.0f})   thousand "
      "messages/s of {} bytes\n",
      setting, percentile(rates[0], 0.5) / percentile(rates[1], 0.5), percentile(rates[0], 0.5),
      fmt::join(rates[0], " "), percentile(rates[1], 0.5), fmt::join(rates[1], " "),
      file_size(file) / workload.changes);
}

}  // namespace

void measure_kafka(PostgresServer& server) {
  for (const char* setting : {"schemas.enable=true", "schemas.enable=false"})
    race(server, *std::ranges::find(workloads(), "insert", &Workload::name), setting);
}

}  // namespace trailspan::test
