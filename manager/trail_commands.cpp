// Commands that link trails to their writers.
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

const char* word_for(bool remote) { return remote ? "RMTTRAIL" : "EXTTRAIL"; }

// Without a name, all of them.
std::vector<home::TrailLink> find_links(const Command& command, const std::string& typed,
                                        bool remote) {
  std::vector<home::TrailLink> links = command.catalog.links();
  std::erase_if(links, [&](const home::TrailLink& each) {
    return each.trail.remote != remote || (typed != "*" && !covers(typed, each.trail.name));
  });
  if (!links.empty() || has_wildcard(typed)) return links;
  throw Error{{.failed = fmt::format("there is no {} {}", word_for(remote), typed),
               .remedy = fmt::format("INFO {} * lists them.", word_for(remote))}};
}

params::Option size_option(params::Cursor& in, std::optional<std::uint64_t>& megabytes) {
  return {"MEGABYTES", [&] { megabytes = in.number("a size", params::kMegabytes); }};
}

// Of the trails that the command names, and perhaps EXTRACT narrows down.
std::vector<home::TrailLink> read_links(Command& command, bool remote,
                                        std::optional<std::uint64_t>& megabytes) {
  params::Cursor& in = command.in;
  std::vector<home::TrailLink> links =
      find_links(command, in.at_end() ? "*" : in.text("a trail"), remote);
  in.options({size_option(in, megabytes), {"EXTRACT", [&] {
                                             const GroupName writer = params::read_group_name(in);
                                             std::erase_if(links, [&](const home::TrailLink& each) {
                                               return each.writer != writer;
                                             });
                                           }}});
  in.expect_end();
  return links;
}

}  // namespace

void add_trail(Command& command) {
  const bool remote = is(command.in.previous(), "RMTTRAIL");
  params::Cursor& in = command.in;
  home::TrailLink link{.trail = {.name = in.trail_name(), .remote = remote}};
  in.options({{"EXTRACT", [&] { link.writer = params::read_group_name(in); }},
              size_option(in, link.trail.megabytes)});
  if (link.writer.text().empty()) throw in.unexpected("EXTRACT and its name");
  in.expect_end();
  std::ignore = command.find_groups({.replicats = false, .name = link.writer.text()});
  for (const auto& [owner, trail] : command.catalog.links()) {
    if (owner == link.writer || remote || trail.remote ||
        trail.name.canonical() != link.trail.name.canonical())
      continue;
    throw Error{
        {.failed = fmt::format("EXTRACT {} already writes {}", owner.text(), trail.name.text()),
         .remedy = "Each group writes trails of its own."}};
  }
  command.catalog.link(link);
  command.print(fmt::format("{} added.", word_for(remote)));
}

void alter_trail(Command& command) {
  const bool remote = is(command.in.previous(), "RMTTRAIL");
  std::optional<std::uint64_t> megabytes;
  std::vector<home::TrailLink> links = read_links(command, remote, megabytes);
  if (!megabytes) throw command.in.unexpected("MEGABYTES");
  for (home::TrailLink& link : links) {
    link.trail.megabytes = megabytes;
    command.catalog.link(link);
    command.print(fmt::format("{} {} altered, from the next start of EXTRACT {}.", word_for(remote),
                              link.trail.name.text(), link.writer.text()));
  }
}

void delete_trail(Command& command) {
  const bool remote = is(command.in.previous(), "RMTTRAIL");
  if (command.in.at_end()) throw command.in.unexpected("a trail");
  std::optional<std::uint64_t> ignored;
  for (const home::TrailLink& link : read_links(command, remote, ignored)) {
    const Group writer = command.stopped_group(command.supervisor.view(link.writer));
    command.catalog.unlink(link);
    command.print(fmt::format("Deleted {} {} of {}. Its files stay.", word_for(remote),
                              link.trail.name.text(), writer.title()));
  }
}

void info_trails(Command& command) {
  const bool remote = is(command.in.previous(), "RMTTRAIL");
  std::optional<std::uint64_t> ignored;
  Listing listing{command, "trails"};
  for (const home::TrailLink& link : read_links(command, remote, ignored)) {
    const Group writer = command.fresh_group(link.writer);
    for (const auto& [trail, end] : trails_of(command, writer)) {
      if (trail.name.canonical() != link.trail.name.canonical()) continue;
      boost::json::object item = to_json(WrittenTrail{trail, end});
      item["extract"] = writer.name.text();
      listing.add({"", "       Extract Trail: " + trail.name.text(),
                   "             Extract: " + writer.name.text(),
                   fmt::format("               Seqno: {}", end.location.file),
                   fmt::format("                 RBA: {}", end.location.offset),
                   fmt::format("           File Size: {}M", trail.megabytes.value())},
                  std::move(item));
    }
  }
  listing.finish("No trail matches.");
}

}  // namespace trailspan::manager
