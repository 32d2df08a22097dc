#include "common/params/two_site_parameters.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"
#include "common/params/parameter_parts.h"

namespace trailspan::params {
namespace {

constexpr std::size_t kLongestTag = 64;

void require_first(const Cursor& in, const Settings& settings) {
  if (settings.tables.included.empty()) return;
  throw in.error({.failed = "this holds for whole transactions, so it cannot differ between tables",
                  .remedy = "Put it before the first TABLE or MAP."});
}

template <bool kTaken>
void replicates(Cursor& in, Settings& settings) {
  mapping::Rules& rules = settings.tables;
  if (rules.replicated.are_taken.value_or(false) != kTaken) require_first(in, settings);
  if (kTaken && rules.two_way_site != 0) {
    throw in.error({.failed = "with TWOWAY, what replicats write would come back",
                    .remedy = "Remove GETREPLICATES. A cascade needs an extract of its own."});
  }
  rules.replicated.are_taken = kTaken;
}

// No log names its users. But the one that an extract logs in as is usually the replicats' too.
void exclude_user(Cursor& in, Settings& settings) {
  const std::string name = in.text("a user's name");
  const Login& login = settings.login;
  const std::string url = to_lower(login.database);
  const auto is_in_url = [&](char end) {
    return url.find("//" + to_lower(name) + end) != std::string::npos;
  };
  if (!equal_ignoring_case(name, login.user.substr(0, login.user.find('@'))) && !is_in_url('@') &&
      !is_in_url(':')) {
    throw in.error({.failed = fmt::format("the transactions of user {} cannot be left out", name),
                    .cause = "the log does not say whose they are",
                    .remedy = "Remove it. What replicats write is left out anyway."});
  }
  replicates<false>(in, settings);
  settings.notices.push_back(fmt::format(
      "{}: EXCLUDEUSER leaves out what replicats write, and nothing else of that user's.",
      Cursor::place(in.previous())));
}

void filter_table(Cursor& in, Settings& settings) {
  in.table_pattern();
  replicates<false>(in, settings);
}

std::string read_tag(Cursor& in) {
  std::string tag = to_upper(in.text("a tag"));
  if (!tag.empty() && tag.size() <= kLongestTag &&
      tag.find_first_not_of("0123456789ABCDEF") == std::string::npos)
    return tag;
  throw in.error(
      {.failed = fmt::format("'{}' is not a tag", in.previous().text),
       .remedy = fmt::format("Write up to {} hexadecimal digits, as in 0935.", kLongestTag)});
}

void exclude_tag(Cursor& in, Settings& settings) {
  settings.tables.replicated.excluded_tags.push_back(
      in.accept(mapping::kAnyTag) ? std::string{mapping::kAnyTag} : read_tag(in));
}

void keep_versions(Cursor& in, Settings& settings) {
  require_first(in, settings);
  in.expect("SITE");
  settings.tables.two_way_site = static_cast<int>(in.number("the site's number", {1, 2}));
  settings.switches.old_values.all_columns = true;
  // The first refuses.
  settings.tables.replicated.are_taken == true ? replicates<true>(in, settings)
                                               : replicates<false>(in, settings);
}

void go_by_versions(Cursor& in, Settings& settings) {
  require_first(in, settings);
  settings.switches.conflicts.is_two_way = true;
}

constexpr auto kParameters = std::to_array<Parameter>({
    {"GETREPLICATES", Role::extract, replicates<true>, "",
     "Whether an extract takes what replicats have written to its source, as a cascade needs. By "
     "default it does not, so that [two sites](two-sites.md) form no loop."},
    {"IGNOREREPLICATES", Role::extract, replicates<false>},
    {"EXCLUDETAG", kGroups, exclude_tag, "{tag | +}",
     "Leaves out the transactions of replicats with this SETTAG, or with any. An extract then "
     "takes those of the others. May be repeated."},
    {"TWOWAY", Role::extract, keep_versions, "SITE {1 | 2}",
     "Has triggers keep a version for each row of the extract's tables, and its source's sequences "
     "give out only odd (1) or even (2) numbers."},
    {"TWOWAY", Role::replicat, go_by_versions, "",
     "Of two versions of a row the later wins, unless its MAP has conflict rules of its own."},
});

}  // namespace

void read_own_tag(Cursor& in, Settings& settings) {
  settings.tag = in.accept("NULL") ? "" : read_tag(in);
}

void read_loop_options(Cursor& in, Settings& settings) {
  in.options({{"EXCLUDETAG", [&] { exclude_tag(in, settings); }},
              {"EXCLUDEUSER", [&] { exclude_user(in, settings); }},
              {"FILTERTABLE", [&] { filter_table(in, settings); }}});
  in.refuse({"EXCLUDETRANS", "EXCLUDEUSERID", "INCLUDETAG"});
}

std::span<const Parameter> two_site_parameters() { return kParameters; }

}  // namespace trailspan::params
