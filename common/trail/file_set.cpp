#include "common/trail/file_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/trail/head.h"

namespace trailspan::trail {
namespace {

constexpr std::size_t kDigits = 9;
// Past the file's first eight bytes, its header's frame header and the trail's id.
constexpr std::size_t kStoredNumberAt = 8 + kFrameHeaderSize + sizeof(TrailId);

// Opens one file whatever name is asked for, because a FrameScanner works out the name by itself.
class OneFile final : public FileSystem {
 public:
  OneFile(FileSystem& files, Path path) : files_{files}, path_{std::move(path)} {}

  std::unique_ptr<File> open(const Path& /*path*/, OpenMode mode) override {
    return files_.open(path_, mode);
  }
  void remove(const Path& path) override { files_.remove(path); }
  std::vector<std::string> list(const Path& folder) override { return files_.list(folder); }
  void sync_folder(const Path& folder) override { files_.sync_folder(folder); }

 private:
  FileSystem& files_;
  Path path_;
};

Error nothing_at(const Path& path) {
  return Error{{.failed = fmt::format("cannot read {}", absolute(path).lexically_normal().string()),
                .cause = "there is no such trail or file",
                .remedy = "Name a trail, such as ./dirdat/aa, or a file, such as "
                          "./dirdat/aa000000000."}};
}

std::vector<Path> expand(FileSystem& files, std::span<const std::string> typed) {
  std::vector<Path> paths;
  for (const Path each : typed) {
    const std::size_t before = paths.size();
    if (is_regular_file(each)) {
      paths.push_back(each);
    } else if (const std::string pattern = each.filename(); has_wildcard(pattern)) {
      const Path folder = each.has_parent_path() ? each.parent_path() : ".";
      for (const std::string& name : files.list(folder)) {
        if (!name.starts_with('.') && wildcard_match(pattern, name)) paths.push_back(folder / name);
      }
    }
    if (paths.size() == before) throw nothing_at(each);
  }
  std::ranges::sort(paths);
  return paths;
}

std::optional<FileNumber> number_in_name(const Path& path) {
  const std::string name = path.filename();
  if (name.size() <= kDigits) return std::nullopt;
  return parse_number(name.substr(name.size() - kDigits));
}

// Nothing unless the header is sound, which proves the number.
std::optional<FileNumber> number_in_header(FileSystem& files, const Path& path) {
  std::string bytes(sizeof(FileNumber), '\0');
  if (const auto file = files.open(path, OpenMode::read)) file->read_at(kStoredNumberAt, bytes);
  const auto number = ByteReader{bytes, "a trail file's header"}.fixed<FileNumber>();
  OneFile one{files, path};
  if (!FrameScanner{one, Name{path}, number}.read_header()) return std::nullopt;
  return number;
}

Name trail_of(const Path& file) {
  const std::string text = file;
  return Name{text.substr(0, text.size() - kDigits)};
}

}  // namespace

Name name_without_star(std::string typed) {
  if (typed.ends_with('*')) typed.pop_back();
  return Name{typed};
}

FileSet::FileSet(FileSystem& files, std::span<const std::string> typed) : files_{&files} {
  ENSURE(!typed.empty());
  const std::string_view word = typed.front();
  if (typed.size() == 1 && !has_wildcard(word.substr(0, word.size() - 1)) && !word.ends_with('?') &&
      !is_regular_file(Path{word})) {
    trail_ = name_without_star(typed.front());
  }
  if (trail_.text().empty() || trail_.list(files).empty()) choose(expand(files, typed));
  for (const FileNumber number : numbers()) {
    if (const auto header = scan(number).read_header()) {
      id_ = header->trail;
      return;
    }
  }
}

void FileSet::choose(const std::vector<Path>& paths) {
  const Path& start = paths.front();
  const std::optional<FileNumber> named = number_in_name(start);
  if (const auto stored = number_in_header(*files_, start);
      stored && stored != named && paths.size() == 1) {
    trail_ = Name{start};
    renamed_ = start;
    first_ = last_ = *stored;
    return;
  }
  if (!named) {
    throw Error{{.failed = fmt::format("cannot read {}", start.string()),
                 .cause = "it is not a Trailspan trail file",
                 .remedy = "If it is one with a damaged header, give it back its own name, which "
                           "ends with nine digits."}};
  }
  trail_ = trail_of(start);
  first_ = *named;
  last_ = first_ + static_cast<FileNumber>(paths.size() - 1);
  FileNumber expected = first_;
  for (const Path& each : paths) {
    const Path wanted = trail_.file(expected++);
    if (each.lexically_normal() == wanted.lexically_normal()) continue;
    throw Error{{.failed = "these are not consecutive files of one trail",
                 .cause = fmt::format("{} stands where {} should", each.string(), wanted.string()),
                 .remedy = "Name one trail, or files of it with none left out between them."}};
  }
}

FileSet FileSet::between(FileNumber first, FileNumber last) const {
  FileSet others = *this;
  if (renamed_) return others;
  others.first_ = first;
  others.last_ = last;
  return others;
}

std::vector<FileNumber> FileSet::numbers() const {
  std::vector<FileNumber> numbers = renamed_ ? std::vector{first_} : trail_.list(*files_);
  std::erase_if(numbers, [&](FileNumber number) { return !covers(number); });
  if (numbers.empty()) throw nothing_at(path(first_));
  return numbers;
}

Path FileSet::path(FileNumber number) const {
  return renamed_ && number == first_ ? *renamed_ : trail_.file(number);
}

std::unique_ptr<File> FileSet::open(FileNumber number) const {
  return files_->open(path(number), OpenMode::read);
}

std::uint64_t FileSet::size(FileNumber number) const {
  std::error_code error;
  const std::uint64_t bytes = file_size(path(number), error);
  if (error) throw file_error("read", path(number), error.value());
  return bytes;
}

FrameScanner FileSet::scan(FileNumber number) const {
  OneFile one{*files_, path(number)};
  return {one, trail_, number};
}

std::optional<Location> FileSet::durable_end() const {
  const std::optional<Head> head = read_head(*files_, trail_);
  if (!head || head->end.trail != id_) return std::nullopt;
  return head->end.location;
}

}  // namespace trailspan::trail
