#include "common/process/invocation.h"

#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/params/parser.h"

namespace trailspan::process {

Invocation Invocation::read(const Arguments& arguments) {
  if (const auto group = arguments.find("group"); group != arguments.end())
    return {GroupName{group->second.back()}};

  std::map<std::string, Path> files;
  if (const auto words = arguments.find("");
      words != arguments.end() && words->second.size() % 2 == 0) {
    for (auto word = words->second.begin(); word != words->second.end(); word += 2)
      files[to_lower(word[0])] = word[1];
  }
  const Path report = files["reportfile"];
  const Path parameters = files["paramfile"];
  if (parameters.empty() || files.size() > 2) {
    throw Error{{.failed = "no group was named",
                 .remedy = "Use START in ggsci, or give paramfile dirprm/NAME.prm."}};
  }
  const GroupName name{parameters.stem().string()};
  if (std::error_code missing;
      !equivalent(parameters, home::parameter_file(name.text()), missing)) {
    throw Error{
        {.failed = fmt::format("{} is not one of this home's parameter files", parameters.string()),
         .remedy = "Put it in dirprm, with the suffix .prm."}};
  }
  return {name, true, report};
}

Group Invocation::find_group(home::Catalog& catalog, GroupKind kind) const {
  if (is_from_shell && !catalog.find(name) &&
      home::load_parameters(name.text(), params::role_of(kind)).is_task) {
    catalog.add({.name = name,
                 .kind = kind,
                 .id = random_number(),
                 .input = params::task_trail(name),
                 .is_task = true});
  }
  if (auto group = catalog.find(name); group && group->kind == kind) return *group;
  throw Error{{.failed = fmt::format("this home has no group {} for this program", name.text()),
               .remedy = "Add it in ggsci, and start it there."}};
}

}  // namespace trailspan::process
