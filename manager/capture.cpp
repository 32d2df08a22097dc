#include "manager/capture.h"

#include "common/home/home.h"
#include "engines/registry.h"

namespace trailspan::manager {

std::unique_ptr<SourceSetup> logged_in_source(const Command& command) {
  const DatabaseAddress& database = command.logged_in_database();
  return engine_for(database).open_setup(database);
}

Capture::Capture(const Command& command, const GroupName& extract)
    : command_{command},
      extract_{extract},
      name_{CaptureName::of(extract.text(), command.catalog.home_id())} {
  const bool logged_in = !command.login.database.url.empty();
  if (logged_in || !std::filesystem::exists(home::parameter_file(extract.text()))) {
    source_ = logged_in_source(command);
    database_ = command.login.database;
  }
  try {
    params::Settings settings = home::load_parameters(extract.text(), params::Role::extract);
    tables_ = std::move(settings.tables);
    const DatabaseAddress database = home::locate_database(settings.login);
    auto own = engine_for(database).open_setup(database);
    if (source_ && source_->identity() == own->identity()) return;
    source_ = std::move(own);
    database_ = database;
  } catch (const Error&) {
    if (!logged_in) throw;  // otherwise START will tell what is wrong with the file
  }
}

void Capture::register_on_source() {
  engine_for(database_).check(tables_);
  source_->register_capture(name_, tables_, command_.printer());
  const std::optional<LogStart> start = earliest();
  command_.catalog.save(home::Registration{extract_, wall_clock(), start ? start->csn : ""});
}

bool Capture::unregister() {
  const bool was_registered = source_->unregister_capture(name_);
  command_.catalog.remove_registration(extract_);
  return was_registered;
}

void Capture::begin_now(Group& extract) {
  extract.is_moved = !extract.start.bytes.empty();
  extract.start = source_->position_now(name_, extract.status.checkpoint.csn);
}

std::unique_ptr<Fence> Capture::fence() {
  const auto open = engine_for(database_).open_fence;
  return open != nullptr ? open(database_, name_) : nullptr;
}

}  // namespace trailspan::manager
