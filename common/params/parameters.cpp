#include "common/params/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/params/parameter_parts.h"
#include "common/params/table_statements.h"

namespace trailspan::params {

std::span<const Parameter> parameters() {
  static const std::vector<Parameter> kAll = [] {
    std::vector<Parameter> all;
    for (const auto part :
         {group_parameters(), writer_parameters(), table_parameters(), two_site_parameters(),
          ddl_parameters(), manager_parameters(), inert_parameters()})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }();
  return kAll;
}

void note_no_effect(const Cursor& in, Settings& settings, std::string_view why) {
  settings.notices.push_back(fmt::format("{}: {} has no effect: {}.", place_of(in.previous()),
                                         to_upper(in.previous().text), why));
}

void skip_tuning(Cursor& in, Settings& settings, std::initializer_list<std::string_view> plain,
                 std::initializer_list<std::string_view> with_value,
                 std::initializer_list<std::string_view> secret) {
  const auto accept = [&](std::string_view name) { return in.accept(name); };
  while (true) {
    const bool is_hidden = in.peek().text.starts_with('_');
    if (is_hidden) in.take();
    const bool has_secret = !is_hidden && std::ranges::any_of(secret, accept);
    const bool has_value = !is_hidden && !has_secret && std::ranges::any_of(with_value, accept);
    if (!is_hidden && !has_secret && !has_value && std::ranges::none_of(plain, accept)) return;
    note_no_effect(in, settings, "there is nothing of the kind to tune");
    if (is(in.peek(), "(")) {
      in.enclosed();
    } else if (has_secret) {
      in.secret("a password");
    } else if (has_value || (is_hidden && parse_number(in.peek().text))) {
      in.text("a value");
    }
  }
}

}  // namespace trailspan::params
