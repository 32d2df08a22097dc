#include "tools/reverse/new_trail.h"

#include <fmt/core.h>

#include "common/trail/local_store.h"
#include "common/trail/writer.h"

namespace trailspan::reverse {

void require_unused(FileSystem& files, const trail::Name& name) {
  // The shell turns `aa*` alone into files, of which the last would be taken for the output.
  if (name.list(files).empty() && !is_regular_file(Path{name.text()})) return;
  throw Error{{.failed = fmt::format("cannot write trail {}", name.text()),
               .cause = "files of that name exist",
               .remedy = "Choose another name, or remove them."}};
}

void write_trail(FileSystem& files, const trail::Name& name, std::uint64_t file_size,
                 undo::Reversal& reversal) {
  trail::LocalStore store{files, name};
  require_unused(files, name);  // now under the trail's lock
  try {
    // No other writer has this producer, so nobody resumes at these positions. But the head rests
    // only on a commit that has one.
    trail::Writer writer{store,
                         {.name = name.text(),
                          .producer = trail::ProducerId{random_number()},
                          .file_size = file_size,
                          .start = {"unfinished"},
                          .encrypts = reversal.is_encrypted()}};
    reversal.write_to(writer);
    writer.write(Commit{trail::kFinished});
    writer.sync();
  } catch (const std::exception&) {
    trail::remove_trail(files, name);
    throw;
  }
}

}  // namespace trailspan::reverse
