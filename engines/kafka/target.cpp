// Invariant: the ledger records nothing before the brokers have acknowledged all that was
// published. After a crash: what was published since its checkpoint is published again.
#include "engines/kafka/target.h"

#include <fmt/format.h>

#include "common/home/home.h"
#include "engines/kafka/publisher.h"

namespace trailspan::kafka {
namespace {

class KafkaTarget final : public Target {
 public:
  KafkaTarget(const Url& url, const Engine& ledger)
      : ledger_engine_{ledger}, producer_{url}, publisher_{producer_, url.style} {}

  Publisher* publisher() override { return &publisher_; }

  // Any name will do, and describe() sees to its topic.
  std::vector<TableName> find_tables(const TableName& name) override { return {name}; }

  TargetTable describe(const TableName& table) override {
    publisher_.topic(table);
    return {.takes_any_columns = true};
  }

  bool holds_rows(const TableName& table) override {
    return producer_.has_messages(publisher_.topic(table));
  }
  void forget_routes() override { publisher_.forget_routes(); }
  Dialect dialect() override { return {}; }

  std::optional<Claim> claim(const ClaimRequest& request) override {
    return ledger().claim(request);
  }
  void forget_checkpoint(const std::string& group, trail::TrailId trail) override {
    ledger().forget_checkpoint(group, trail);
  }
  std::vector<StoredCheckpoint> checkpoints() override { return ledger().checkpoints(); }
  std::vector<Instantiation> instantiations(const std::string& owner) override {
    return ledger().instantiations(owner);
  }
  void save(const std::string& owner, const Instantiation& instantiation) override {
    flushed().save(owner, instantiation);
  }
  std::vector<StoredDiscard> discards(const std::string& owner, std::int64_t after) override {
    return ledger().discards(owner, after);
  }
  void save(const std::string& owner, const StoredDiscard& discard) override {
    flushed().save(owner, discard);
  }
  std::uint64_t remove_discards(const std::string& owner, const DiscardFilter& filter) override {
    return flushed().remove_discards(owner, filter);
  }
  void commit(const trail::Position& position, std::string_view csn,
              Durability durability) override {
    flushed().commit(position, csn, durability);
  }
  void commit_set_up() override { flushed().commit_set_up(); }
  void roll_back() override { ledger().roll_back(); }

  // A topic has none of these.
  void set_tag(const std::string& /*tag*/) override {}
  void advance_sequences() override {}
  bool advance_sequence(const TableName& /*sequence*/, std::int64_t /*value*/) override {
    return true;
  }
  bool has_partition(const TableName& /*table*/, const std::string& /*partition*/) override {
    return false;
  }
  std::map<std::string, std::uint64_t> count_orphans(
      std::span<const TableName> /*tables*/) override {
    return {};
  }
  std::optional<Error> find_obstacle(const TableName& /*table*/) override { return std::nullopt; }
  std::vector<std::string> drop_indexes(const TableName& /*table*/) override { return {}; }
  std::string site() override { return {}; }

  std::optional<Rejection> apply(std::span<const RowSet> /*sets*/) override {
    return Rejection{.error = kNoRows};
  }
  std::optional<Rejection> alter(const std::string& /*sql*/) override {
    return Rejection{.error = kNoRows};
  }
  LockedRows lock(const Route& /*route*/, std::vector<RowChange> /*keys*/) override {
    throw Error{{.failed = kNoRows}};
  }
  void truncate(std::span<const Truncate> /*tables*/) override { throw Error{{.failed = kNoRows}}; }
  void run(std::span<const std::string> /*statements*/) override {
    throw Error{{.failed = kNoRows}};
  }

 private:
  static constexpr const char* kNoRows = "Kafka holds no tables";

  // Only when it is needed, since a pipeline is checked before it has a home.
  Target& ledger() {
    if (ledger_) return *ledger_;
    const Path file = home::state_folder() / "kafka.db";
    std::filesystem::create_directories(file.parent_path());
    if (!exists(file)) ledger_engine_.create_file(file);
    ledger_ = ledger_engine_.open_target(
        {fmt::format("{}:{}", ledger_engine_.schemes.front(), file.string())});
    return *ledger_;
  }

  // A write locks the home's other replicats out of the ledger, so we wait for the brokers first.
  Target& flushed() {
    producer_.flush();
    return ledger();
  }

  const Engine& ledger_engine_;
  std::unique_ptr<Target> ledger_;
  Producer producer_;
  TopicPublisher publisher_;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseAddress& address, const Engine& ledger) {
  return std::make_unique<KafkaTarget>(Url::parse(address), ledger);
}

}  // namespace trailspan::kafka
