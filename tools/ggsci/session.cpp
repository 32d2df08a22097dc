#include "tools/ggsci/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "common/base/terminal.h"
#include "common/home/catalog.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "tools/ggsci/line_editor.h"
#include "tools/ggsci/shell.h"

namespace trailspan::ggsci {
namespace {

constexpr std::size_t kLongestCommand = 64 * kKilobyte;
constexpr std::size_t kLargestScript = 4 * kMegabyte;
constexpr int kDeepestNesting = 16;

bool lacks_password(params::Cursor& in) {
  if (!in.accept_phrase("ALTER CREDENTIALSTORE") || !(in.accept("ADD") || in.accept("REPLACE")))
    return false;
  for (; !in.at_end(); in.take()) {
    if (in.accept("PASSWORD") || in.accept("NOPASSWORD")) return false;
  }
  return true;
}

// The rest of the line is the shell's, whose quotes and comments are not ours.
std::optional<std::string> shell_command(std::string_view line) {
  line = trim(line);
  const std::string word = to_upper(line.substr(0, line.find_first_of(" \t")));
  if (word != "SHELL" && word != "SH") return std::nullopt;
  return std::string{line.substr(word.size())};
}

}  // namespace

void Session::converse() {
  // Scripts look for MANAGER, EXTRACT and REPLICAT in the output, so the banner has none of them.
  prompts_ << fmt::format("\nTrailspan Command Interpreter\nVersion {}\n", version());
  std::optional<LineEditor> editor;
  if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0)
    editor.emplace([this] { return known_words(); });
  while (true) {
    prompts_ << '\n' << (editor ? "" : prompt()) << std::flush;
    std::optional<std::string> line = editor ? editor->read(prompt()) : std::string{};
    if (!editor && !std::getline(in_, *line)) line.reset();
    // A terminal echoes the end of the line itself. An answer must start on a line of its own.
    if (!editor || !line) prompts_ << '\n';
    if (!line || !run(*line)) return;
  }
}

std::string Session::prompt() const {
  const std::string& login = client_.login_label();
  return fmt::format("GGSCI ({}{}{}) {}> ", net::host_name(), login.empty() ? "" : " as ",
                     printable(login), history_.size() + 1);
}

// NOLINTBEGIN(misc-no-recursion): OBEY's nesting is bounded.
bool Session::run(const std::string& line) {
  try {
    if (line.size() > kLongestCommand) {
      throw Error{{.failed = fmt::format("a command is longer than {} bytes", kLongestCommand),
                   .remedy = "Check that this is the right input."}};
    }
    history_.push_back(without_passwords(trim(line)));
    dispatch(line);
  } catch (const std::exception& failure) {
    process::print_error(client_.errors(), failure);
    failed_ = true;
  }
  out_.flush();
  return !has_ended_;
}

void Session::dispatch(const std::string& line) {
  if (const auto command = shell_command(line)) {
    if (exists(home_)) current_path(home_);
    out_.flush();
    run_in_shell(*command);
    return;
  }
  params::Cursor in{line};
  has_ended_ = in.next_statement() && (in.accept("EXIT") || in.accept("QUIT"));
  if (has_ended_ || !in.next_statement()) return;

  if (in.accept_phrase("CREATE SUBDIRS")) {
    in.expect_end();
    create_subfolders();
  } else if (in.accept("OBEY")) {
    const Path file = in.text("a file of commands");
    in.expect_end();
    obey(file);
  } else if (in.accept("HISTORY")) {
    show_history(in);
  } else if (home::enter(home_);
             in.accept_phrase("START MANAGER") || in.accept_phrase("START MGR")) {
    in.expect_end();
    client_.start_manager();
  } else if (in.accept_phrase("STOP MANAGER!") || in.accept_phrase("STOP MGR!")) {
    client_.stop_manager();
  } else if (in.accept_phrase("STOP MANAGER") || in.accept_phrase("STOP MGR")) {
    stop_manager(in);
  } else if (in.accept_phrase("EDIT PARAMS") || in.accept_phrase("EDIT PARAM")) {
    edit_file(home::read_parameter_file_name(in));
  } else if (!client_.send(lacks_password(in)
                               ? fmt::format("{}\nPASSWORD {}", line,
                                             quote_text(read_secret("Password: ", in_, out_)))
                               : line)) {
    failed_ = true;
  }
}

void Session::obey(const Path& file) {
  const std::string failed = fmt::format("cannot obey {}", file.string());
  const std::optional<std::string> text = read_file(home_ / file, kLargestScript);
  if (!text)
    throw Error{{.failed = failed,
                 .cause = "it is missing",
                 .remedy = "A relative path starts at the home."}};
  if (nesting_ == kDeepestNesting) {
    has_ended_ = true;  // or a file that obeys itself twice would run 65,536 times
    throw Error{{.failed = failed,
                 .cause = fmt::format("{} files obey one another", kDeepestNesting),
                 .remedy = "Check that none obeys itself."}};
  }
  ++nesting_;
  for (const std::string& line : params::file_lines(*text)) {
    if (trim(line).empty()) continue;
    prompts_ << '\n' << prompt() << printable(without_passwords(trim(line))) << '\n';
    if (!run(line)) break;
  }
  --nesting_;
}
// NOLINTEND(misc-no-recursion)

void Session::create_subfolders() {
  out_ << fmt::format("Creating subdirectories under {}\n\n", printable(home_.string()));
  for (const home::Subfolder& folder : home::kSubfolders) {
    out_ << fmt::format("{:<24}{}: {}\n", folder.purpose, folder.name,
                        home::create(home_, folder) ? "created" : "already exists");
  }
}

void Session::stop_manager(params::Cursor& in) {
  std::string answer = in.accept("!") ? "y" : "";
  in.expect_end();
  if (answer.empty()) {
    out_ << "Groups go on running, but nothing will restart them or receive trails.\n"
            "Are you sure you want to stop the manager (y/n)? "
         << std::flush;
    std::getline(in_, answer);
    out_ << '\n';
  }
  answer = to_lower(trim(answer));
  if (answer != "y" && answer != "yes")
    throw Error{
        {.failed = "the manager was not stopped", .remedy = "Answer y, or end the command with !"}};
  client_.stop_manager();
}

void Session::show_history(params::Cursor& in) {
  const std::size_t count = in.at_end() ? 10 : in.number("a count", {1, 1'000'000});
  in.expect_end();
  for (std::size_t i = history_.size() - std::min(count, history_.size()); i < history_.size();
       ++i) {
    out_ << fmt::format("{}: {}\n", i + 1, printable(history_[i]));
  }
}

// The keywords that HELP shows, and the groups' names. None outside a home.
std::vector<std::string> Session::known_words() {
  std::set<std::string> words;
  try {
    home::enter(home_);
    std::stringstream help;
    process::Client{help}.send("HELP");
    for (std::string word; help >> word;) {
      std::erase_if(word, [](unsigned char c) { return std::ispunct(c) != 0; });
      if (word.size() > 1 && word == to_upper(word)) words.insert(word);
    }
    for (const Group& group : home::Catalog{}.groups()) words.insert(group.name.text());
  } catch (const Error&) {
    return {};
  }
  return {words.begin(), words.end()};
}

}  // namespace trailspan::ggsci
