#include "tools/ggsci/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include "common/base/terminal.h"
#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/params/cursor.h"

namespace trailspan::ggsci {
namespace {

constexpr std::size_t kLongestCommand = 64 * kKilobyte;

bool lacks_password(params::Cursor& in) {
  if (!in.accept_phrase("ALTER CREDENTIALSTORE") || !(in.accept("ADD") || in.accept("REPLACE")))
    return false;
  for (; !in.at_end(); in.take()) {
    if (in.accept("PASSWORD") || in.accept("NOPASSWORD")) return false;
  }
  return true;
}

}  // namespace

void Session::converse() {
  // Scripts look for MANAGER, EXTRACT and REPLICAT in the output, so the banner has none of them.
  out_ << fmt::format("\nTrailspan Command Interpreter\nVersion {}\n", version());
  const bool at_terminal = isatty(STDIN_FILENO) != 0;
  std::string line;
  for (int number = 1;; ++number) {
    const std::string& login = client_.login_label();
    out_ << fmt::format("\nGGSCI ({}{}{}) {}> ", net::host_name(), login.empty() ? "" : " as ",
                        printable(login), number)
         << std::flush;
    const bool has_line = static_cast<bool>(std::getline(in_, line));
    // A terminal echoes the end of the line itself. An answer must start on a line of its own.
    if (!at_terminal || !has_line) out_ << '\n';
    if (!has_line || !run(line)) return;
  }
}

bool Session::run(const std::string& line) {
  try {
    if (line.size() > kLongestCommand) {
      throw Error{{.failed = fmt::format("a command is longer than {} bytes", kLongestCommand),
                   .remedy = "Check that this is the right input."}};
    }
    params::Cursor in{line};
    if (!in.next_statement()) return true;
    if (in.accept("EXIT") || in.accept("QUIT")) return false;
    if (in.accept_phrase("CREATE SUBDIRS")) {
      in.expect_end();
      create_subfolders();
      return true;
    }
    home::enter(home_);
    if (in.accept_phrase("START MANAGER") || in.accept_phrase("START MGR")) {
      in.expect_end();
      client_.start_manager();
    } else if (in.accept_phrase("STOP MANAGER!") || in.accept_phrase("STOP MGR!")) {
      client_.stop_manager();
    } else if (in.accept_phrase("STOP MANAGER") || in.accept_phrase("STOP MGR")) {
      const bool forced = in.accept("!");
      in.expect_end();
      if (!forced && !confirm("Groups go on running, but nothing will restart them or receive "
                              "trails.\nAre you sure you want to stop the manager (y/n)? ")) {
        throw Error{{.failed = "the manager was not stopped",
                     .remedy = "Answer y, or end the command with !"}};
      }
      client_.stop_manager();
    } else if (!client_.send(lacks_password(in)
                                 ? fmt::format("{}\nPASSWORD {}", line,
                                               quote_text(read_secret("Password: ", in_, out_)))
                                 : line)) {
      failed_ = true;
    }
  } catch (const std::exception& failure) {
    process::print_error(out_, failure);
    failed_ = true;
  }
  out_.flush();
  return true;
}

void Session::create_subfolders() {
  out_ << fmt::format("Creating subdirectories under {}\n\n", printable(home_.string()));
  for (const home::Subfolder& folder : home::kSubfolders) {
    out_ << fmt::format("{:<24}{}: {}\n", folder.purpose, folder.name,
                        home::create(home_, folder) ? "created" : "already exists");
  }
}

bool Session::confirm(std::string_view question) {
  out_ << question << std::flush;
  std::string answer;
  std::getline(in_, answer);
  out_ << '\n';
  answer = to_lower(trim(answer));
  return answer == "y" || answer == "yes";
}

}  // namespace trailspan::ggsci
