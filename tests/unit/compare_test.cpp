#include <fmt/core.h>

#include "common/cipher/cipher.h"
#include "common/model/csn.h"
#include "common/model/database_address.h"
#include "snapshot/canonical.h"
#include "tests/support/checks.h"

namespace trailspan::test {
namespace {

using snapshot::Form;

bool same(Form form, std::string_view a, std::string_view b) {
  std::array<std::string, 2> spelt;
  snapshot::append_canonical(spelt[0], {.type = ValueType::text}, Cell{a}, form);
  snapshot::append_canonical(spelt[1], {.type = ValueType::text}, Cell{b}, form);
  return spelt[0] == spelt[1];
}

TEST_CASE("spellings of one value agree, and no others do") {
  const auto [form, value, equal, other] =
      GENERATE(table<Form, const char*, const char*, const char*>({
          {Form::number, "1.50", "15e-1", "1.5000000000000000000001"},
          {Form::number, "100000000000000000000000", "1e+23", "1e22"},
          {Form::number, "-0.001", "-1e-3", "0.001"},
          {Form::number, "0", "0.00", ""},
          {Form::number, "-Infinity", "-inf", "inf"},
          {Form::number, "12", "12.", "12 apples"},
          {Form::moment, "2030-01-02 00:00:00", "2030-01-02", "2030-01-02 00:00:00.000001"},
          {Form::moment, "2030-01-02 01:04:05.25+00", "2030-01-02T03:34:05.250+02:30",
           "2030-01-02T03:34:05.250-02:30"},
          {Form::moment, "0044-03-15", "0044-03-15T00:00Z", "0044-03-15 BC"},
          {Form::time, "12:30:00", "12:30", "12:30:01"},
          {Form::boolean, "t", "1", "0"},
          {Form::padded, "ab  ", "ab", " ab"},
          {Form::uuid, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC999C0B4EF8BB6D6BB9BD380A11",
           "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"},
          {Form::json, R"({"a": [1, 2.0], "b": null})", R"({"b":null,"a":[1,2]})",
           R"({"a": [2, 1], "b": null})"},
      }));
  CAPTURE(value);
  CHECK(same(form, value, equal));
  CHECK(!same(form, value, other));
  CHECK(!same(Form::raw, value, equal));
}

TEST_CASE("CSNs are ordered by their numbers, however they are written") {
  CHECK(is_later_csn("00000001/0000000A", "0/ffffffff"));
  CHECK(is_later_csn("0000000000000010", "9"));
  CHECK(!is_later_csn("00000000/016B3748", "0/16b3748"));
  CHECK(!is_later_csn("0/F", "0/10"));
  CHECK(!is_csn(""));
  CHECK(!is_csn("0/xyz"));
}

TEST_CASE("a password is taken out of a URL, wherever it stands") {
  const auto [typed, url, password] = GENERATE(table<std::string, std::string, std::string>({
      {"postgresql://u:p%40%3a@h:1/db", "postgresql://u@h:1/db", "p@:"},
      {"postgresql://u@h:1/db?password=p&sslmode=require", "postgresql://u@h:1/db?sslmode=require",
       "p"},
      {"postgresql://h:1/db?user=a@b&password=p", "postgresql://h:1/db?user=a@b", "p"},
      {"postgresql://h/db?password=p", "postgresql://h/db", "p"},
      {"postgresql://u@h:1/db", "postgresql://u@h:1/db", ""},
  }));
  CHECK(DatabaseAddress{typed}.with_password_apart() == DatabaseAddress{url, "", password});
}

TEST_CASE("sealed bytes open only whole, and only with their key") {
  const std::string key(cipher::kKeySize, 'k');
  const std::string sealed = cipher::seal(key, "swordfish");
  CHECK(cipher::unseal(key, sealed) == "swordfish");
  CHECK(cipher::unseal(key, cipher::seal(key, "")) == "");
  CHECK(cipher::seal(key, "swordfish") != sealed);
  CHECK(!cipher::unseal(std::string(cipher::kKeySize, 'x'), sealed));
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] ^= 1;
    CHECK(!cipher::unseal(key, changed));
    CHECK(!cipher::unseal(key, sealed.substr(0, i)));
  }
}

}  // namespace
}  // namespace trailspan::test
