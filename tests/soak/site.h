// A database on a server of its own, which the soak can harm. A new engine adds a class in
// site.cpp.
#pragma once

#include <memory>
#include <string>

#include "tests/support/database.h"
#include "tests/support/proxy.h"

namespace trailspan::test {

class Site {
 public:
  virtual ~Site() = default;

  virtual Database& database() = 0;
  // For Trailspan, by way of the link.
  virtual std::string url() { return database().url(); }
  // Null if there is no network between.
  virtual Proxy* link() { return nullptr; }

  // Each returns once it is up again.
  virtual void crash() = 0;
  virtual void back_up() = 0;
  virtual void restore() = 0;
};

std::unique_ptr<Site> make_site(const std::string& engine);

}  // namespace trailspan::test
