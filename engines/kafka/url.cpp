#include "engines/kafka/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/base/error.h"
#include "common/base/take_until.h"

namespace trailspan::kafka {
namespace {

class Parser {
 public:
  explicit Parser(const DatabaseAddress& address) : address_{address.with_password_apart()} {}

  Url parse() {
    const std::string text = address_.after_scheme();
    std::string_view rest = text;
    if (!rest.starts_with("//")) throw refusal("it names no broker");
    rest.remove_prefix(2);
    std::string_view brokers = take_until(rest, "?");
    if (brokers.find('@') != std::string_view::npos) {
      const std::string user = percent_decoded(take_until(brokers, "@"));
      if (address_.user.empty()) address_.user = user;
    }
    if (brokers.ends_with('/')) brokers.remove_suffix(1);
    if (brokers.empty()) throw refusal("it names no broker");
    if (brokers.find('/') != std::string_view::npos) throw refusal("it has a path");
    url_.name = fmt::format("Kafka at {}", brokers);
    url_.settings["bootstrap.servers"] = brokers;
    while (!rest.empty()) {
      std::string_view value = take_until(rest, "&");
      const std::string name = percent_decoded(take_until(value, "="));
      set(name, percent_decoded(value));
    }
    set_secret();
    try {
      std::ignore = url_.style.topic_for({"schema", "table"});
    } catch (const fmt::format_error&) {
      throw refusal("a topic may hold only {prefix}, {schema} and {table} in braces");
    }
    return url_;
  }

 private:
  [[nodiscard]] Error refusal(std::string cause) const {
    return Error{
        {.failed = "cannot use the kafka: URL",
         .cause = std::move(cause),
         .remedy = "Write kafka://host:port?setting=value&setting=value; see docs/kafka.md."}};
  }

  // Whether it is the first of the two.
  [[nodiscard]] bool choose(const std::string& name, std::string_view value, std::string_view one,
                            std::string_view other) const {
    if (!equal_ignoring_case(value, one) && !equal_ignoring_case(value, other))
      throw refusal(fmt::format("{} must be {} or {}", name, one, other));
    return equal_ignoring_case(value, one);
  }

  void set(const std::string& name, const std::string& value) {
    Style& style = url_.style;
    if (name == "topic") {
      style.topic = value;
    } else if (name == "topic.prefix") {
      style.prefix = value;
    } else if (name == "schemas.enable") {
      style.has_schemas = choose(name, value, "true", "false");
    } else if (name == "tombstones.on.delete") {
      style.has_tombstones = choose(name, value, "true", "false");
    } else if (name == "decimal.handling.mode") {
      style.spells_decimals = choose(name, value, "string", "precise");
    } else if (name.ends_with("password") || name.ends_with("secret") || name == "ssl.key.pem") {
      throw refusal(fmt::format(
          "{} would be shown with it. Give that as the password of a USERIDALIAS", name));
    } else {
      url_.settings[name] = value;
    }
  }

  // The one password is for whatever the settings say needs one.
  void set_secret() {
    auto& settings = url_.settings;
    if (address_.password.empty()) return;
    if (settings.contains("sasl.oauthbearer.client.id")) {
      settings["sasl.oauthbearer.client.secret"] = address_.password;
    } else if (settings.contains("ssl.keystore.location")) {
      settings["ssl.keystore.password"] = address_.password;
    } else if (settings.contains("ssl.key.location") && !settings.contains("sasl.mechanism")) {
      settings["ssl.key.password"] = address_.password;
    } else {
      settings.try_emplace("sasl.username", address_.user);
      settings["sasl.password"] = address_.password;
      settings.try_emplace("security.protocol", "sasl_ssl");
      if (!settings.contains("sasl.mechanisms")) settings.try_emplace("sasl.mechanism", "PLAIN");
    }
  }

  DatabaseAddress address_;
  Url url_;
};

}  // namespace

std::string Style::topic_for(const TableName& table) const {
  std::string name = fmt::format(fmt::runtime(topic), fmt::arg("prefix", prefix),
                                 fmt::arg("schema", table.schema), fmt::arg("table", table.name));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return name;
}

Url Url::parse(const DatabaseAddress& address) { return Parser{address}.parse(); }

}  // namespace trailspan::kafka
