// A read-only web server on loopback, on a thread of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace trailspan::net {

struct Document {
  std::string_view type{};
  std::string body{};
};

class HttpServer {
 public:
  // Nothing if there is no such path. It is called for one request at a time.
  using Serve = std::function<std::optional<Document>(std::string_view path)>;

  HttpServer(std::uint16_t port, Serve serve);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  class Loop;

  std::uint16_t port_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace trailspan::net
