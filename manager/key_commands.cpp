// Commands for the master keys that encrypt trails.
#include <fmt/core.h>

#include "common/base/text.h"
#include "common/cipher/wallet.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

void create_key(Command& command) {
  const cipher::MasterKey key = cipher::add_master_key();
  command.print(fmt::format(
      "Master key {} added. Back {}/ up, and copy it to each home that receives these trails.",
      to_text(key.id), cipher::kWallet));
}

}  // namespace

void create_wallet(Command& command) {
  command.in.expect_end();
  command.print(cipher::create_wallet() ? "Created wallet." : "The wallet already exists.");
}

void open_wallet(Command& command) {
  command.in.expect_end();
  command.print(fmt::format("The wallet needs no opening. It holds {}.",
                            counted(cipher::master_keys().size(), "master key")));
}

void add_master_key(Command& command) {
  command.in.expect_end();
  if (!cipher::master_keys().empty())
    throw Error{{.failed = "this home already has a master key",
                 .remedy = "RENEW MASTERKEY adds a newer one."}};
  create_key(command);
}

void renew_master_key(Command& command) {
  command.in.expect_end();
  create_key(command);
}

void info_master_key(Command& command) {
  command.in.expect_end();
  const std::vector<cipher::MasterKey> keys = cipher::master_keys();
  Listing listing{command, "keys"};
  if (!keys.empty()) listing.add_text("Key         Creation Date          Status");
  for (const cipher::MasterKey& key : keys) {
    const bool is_current = &key == &keys.back();
    listing.add(
        {fmt::format("{:<12}{:<23}{}", to_text(key.id), format_time(key.created),
                     is_current ? "Current" : "Available")},
        {{"id", to_text(key.id)}, {"created", to_json(key.created)}, {"is_current", is_current}});
  }
  listing.finish("This home has no master key.");
}

}  // namespace trailspan::manager
