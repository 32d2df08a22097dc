#include "engines/mysql/obstacles.h"

#include <fmt/format.h>

#include <algorithm>

#include "engines/mysql/position.h"
#include "engines/mysql/versions.h"

namespace trailspan::mysql {
namespace {

std::string from_like(std::string_view pattern) {
  std::string wildcards;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\' && i + 1 < pattern.size()) {
      wildcards += pattern[++i];
    } else {
      wildcards += pattern[i] == '%' ? '*' : pattern[i];
    }
  }
  return wildcards;
}

}  // namespace

Grants::Grants(Connection& connection)
    : server_{connection.name()}, user_{connection.execute("SELECT current_user()").text()} {
  const std::size_t at = user_.rfind('@');
  user_ = quote_text(user_.substr(0, at)) + "@" + quote_text(user_.substr(at + 1));
  for (const auto& row : connection.execute("SHOW GRANTS").rows) {
    const std::vector<Word> words = split_words(row[0]);
    const auto on = std::ranges::find_if(words, [](const Word& word) { return word.is("ON"); });
    if (on == words.end() || !words.front().is("GRANT")) continue;
    const TableName object = Words{{on + 1, words.end()}}.table_name("");
    for (Words in{{words.begin() + 1, on}}; !in.empty();)
      all_.push_back({spell(in.item().rest()), from_like(object.schema), object.name});
  }
}

std::optional<Error> Grants::find_lack(std::initializer_list<const char*> privileges,
                                       const TableName& object) const {
  std::vector<std::string> lacking;
  for (const char* privilege : privileges) {
    const auto gives_it = [&](const Grant& grant) {
      return (grant.privilege == privilege || grant.privilege == "ALL PRIVILEGES") &&
             wildcard_match(grant.database, object.schema) &&
             (grant.table == "*" || grant.table == object.name);
    };
    if (std::ranges::none_of(all_, gives_it)) lacking.emplace_back(privilege);
  }
  if (lacking.empty()) return std::nullopt;
  const std::string scope = object.schema.empty() ? "*" : "`" + object.schema + "`";
  return Error{
      {.failed = fmt::format("cannot use {}", server_),
       .cause = "this user lacks privileges",
       .remedy = fmt::format("Run GRANT {} ON {}.* TO {}.", join(lacking, ", "), scope, user_)}};
}

void require_row_logging(Connection& connection) {
  const auto refuse = [&](std::string cause, std::string remedy) {
    throw Error{{.failed = fmt::format("cannot capture from {}", connection.name()),
                 .cause = std::move(cause),
                 .remedy = std::move(remedy)}};
  };
  const Result settings = connection.execute("SELECT @@log_bin, @@global.binlog_format");
  if (settings.number() == 0) {
    refuse("it keeps no binlog",
           "Put log_bin and binlog_format = ROW into its configuration, then restart it.");
  }
  if (const std::string& format = settings.rows[0][1]; format != "ROW") {
    refuse(fmt::format("binlog_format is {}, and capture needs ROW", format),
           "Run SET GLOBAL binlog_format = ROW, put that into its configuration too, and have the "
           "application connect again.");
  }
  const std::vector<std::string> status = binlog_status(connection);
  const auto lists = [](const std::string& list, const std::string& database) {
    return ("," + list + ",").find("," + database + ",") != std::string::npos;
  };
  for (const std::string& database : {connection.database(), std::string{mapping::kOwnSchema}}) {
    if (status[2].empty() ? lists(status[3], database) : !lists(status[2], database)) {
      refuse(fmt::format("binlog_do_db or binlog_ignore_db keeps database {} out of the binlog",
                         database),
             "Change that setting, then restart the server.");
    }
  }
}

void require_known_name(Connection& connection, const mapping::TablePattern& wanted) {
  const std::string failed = fmt::format("cannot capture {}", wanted.spelling());
  if (!wanted.schema.matches(connection.database())) {
    throw Error{{.failed = failed,
                 .cause = fmt::format("an extract reads only its own {}", connection.name()),
                 .remedy = "Correct the name, or add an extract for that other database."}};
  }
  const auto is_meant = [&](const auto& row) { return wanted.table.matches(row[0]); };
  if (wanted.is_wildcard() || std::ranges::any_of(connection.execute("SHOW TABLES").rows, is_meant))
    return;
  throw Error{{.failed = failed,
               .cause = fmt::format("{} has no such table", connection.name()),
               .remedy = "Correct the name, or create it."}};
}

void require_known_names(Connection& connection, const mapping::Rules& rules) {
  for (const mapping::Rule& rule : rules.included) {
    try {
      require_known_name(connection, rule.source);
    } catch (Error& error) {
      error.add_context(rule.place);
      throw;
    }
  }
}

void require_transactions(const Definition& table) {
  if (table.has_transactions()) return;
  const std::string name = table.table().name.text();
  throw Error{
      {.failed = fmt::format("cannot replicate table {}", name),
       .cause = fmt::format("its engine {} has no transactions", table.storage),
       .remedy = fmt::format("Run ALTER TABLE {} ENGINE = InnoDB, or leave it out.", name)}};
}

std::vector<Error> find_source_obstacles(Connection& connection, const mapping::Rules& rules) {
  std::vector<Error> found;
  const auto attempt = [&](auto check) {
    try {
      check();
    } catch (const Error& error) {
      found.push_back(error);
    }
  };
  attempt([&] { require_row_logging(connection); });
  if (rules.two_way_site != 0)
    attempt([&] { require_own_numbers(connection, rules.two_way_site); });
  const Grants grants{connection};
  for (const std::optional<Error>& lack :
       {grants.find_lack({"REPLICATION SLAVE"}, {}),
        connection.is_mariadb() ? std::nullopt : grants.find_lack({"RELOAD", "PROCESS"}, {}),
        grants.find_lack({"SELECT"}, {connection.database()}),
        rules.two_way_site == 0 ? std::nullopt
                                : grants.find_lack({"TRIGGER"}, {connection.database()}),
        grants.find_lack(
            {"SELECT", "INSERT", "DELETE", "CREATE", "ALTER", "DROP", "INDEX", "REFERENCES"},
            {"trailspan%"})}) {
    if (lack) found.push_back(*lack);
  }
  for (const auto& [table, body] : Catalog::read(connection, rules).tables) {
    if (body.empty()) continue;
    const Definition definition = Definition::parse({connection.database(), table}, "", body);
    attempt([&] { require_transactions(definition); });
    if (rules.two_way_site != 0) attempt([&] { require_no_cascade(definition); });
  }
  return found;
}

}  // namespace trailspan::mysql
