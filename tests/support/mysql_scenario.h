// Two empty databases and a pipeline that has yet to be added, for MariaDB and then for MySQL.
#pragma once

#include <fmt/format.h>

#include "tests/support/checks.h"
#include "tests/support/mysql.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {

struct MysqlScenario {
  [[nodiscard]] bool is_mariadb() const { return flavour == "mariadb"; }

  void follow_ddl(const std::string& more = "") {
    pipeline.options().tables = "DDL\nTABLE app.*;\n" + more;
    pipeline.options().maps = "DDL\nMAP app.*, TARGET app.*;";
  }

  // Starts groups that are expected to abend sooner or later, and returns what INFO then says.
  std::string start_until_abend(const std::string& group) {
    std::ignore = home.ggsci("START ER *");
    return home.await_abend(group);
  }

  std::string flavour = GENERATE(from_range(mysql_flavours()));
  Catch::ScopedMessage title{
      Catch::MessageBuilder{"", CATCH_INTERNAL_LINEINFO, Catch::ResultWas::Info} << flavour};
  MysqlServer& source_server = shared_source_server(flavour);
  MysqlServer& target_server = shared_target_server(flavour);
  std::shared_ptr<MysqlDatabase> source = source_server.create_database();
  std::shared_ptr<MysqlDatabase> target = target_server.create_database();
  Pipeline pipeline{*source, *target};
  Home& home = pipeline.source_home();
};

// A server's global variable, for as long as this lasts.
class GlobalSetting {
 public:
  GlobalSetting(MysqlServer& server, std::string name, const std::string& value)
      : admin_{server.admin()}, name_{std::move(name)} {
    admin_.execute(fmt::format("SET @old_{0} = @@global.{0}; SET GLOBAL {0} = {1}", name_, value));
  }
  ~GlobalSetting() {
    CHECK_NOTHROW(admin_.execute(fmt::format("SET GLOBAL {0} = @old_{0}", name_)));
  }
  GlobalSetting(const GlobalSetting&) = delete;
  GlobalSetting& operator=(const GlobalSetting&) = delete;

 private:
  Database& admin_;
  std::string name_;
};

}  // namespace trailspan::test
