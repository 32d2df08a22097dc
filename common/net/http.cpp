#include "common/net/http.h"

#include <fmt/core.h>

#include <deque>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/time.h"

namespace trailspan::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;

constexpr Duration kTimeout = 10s;
constexpr std::size_t kMostCallers = 64;

// Beast refuses a header over 8 kB, and a body.
struct Exchange {
  beast::tcp_stream stream;
  beast::flat_buffer buffer{};
  http::request<http::empty_body> request{};
  http::response<http::string_body> response{};
};

// Another site's script could otherwise read us, once its name is made to mean this host.
bool names_this_host(std::string_view host) {
  const std::string name = to_lower(host.substr(0, host.find(':', host.find(']') + 1)));
  return name == "localhost" || name == "127.0.0.1" || name == "[::1]" || name.empty();
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(std::uint16_t port, Serve serve)
      : serve_{std::move(serve)}, acceptor_{io_, {asio::ip::address_v4::loopback(), port}} {
    accept();
    thread_ = std::jthread{[this] { io_.run(); }};
  }
  ~Loop() { io_.stop(); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

 private:
  void accept() {  // NOLINT(misc-no-recursion): each call only starts a wait.
    acceptor_.async_accept([this](beast::error_code failure, tcp::socket socket) {
      if (!failure) read(std::make_shared<Exchange>(beast::tcp_stream{std::move(socket)}));
      accept();
    });
  }

  void read(const std::shared_ptr<Exchange>& exchange) {
    // The oldest makes room, so silent callers cannot keep others out.
    std::erase_if(callers_, [](const auto& each) { return each.expired(); });
    if (callers_.size() >= kMostCallers) {
      callers_.front().lock()->stream.close();
      callers_.pop_front();
    }
    callers_.push_back(exchange);
    exchange->stream.expires_after(kTimeout);
    http::async_read(exchange->stream, exchange->buffer, exchange->request,
                     [this, exchange](beast::error_code failure, std::size_t /*size*/) {
                       if (failure) return;
                       answer(*exchange);
                       exchange->stream.expires_after(kTimeout);
                       http::async_write(exchange->stream, exchange->response,
                                         [exchange](beast::error_code, std::size_t) {});
                     });
  }

  std::pair<http::status, Document> look_up(const http::request<http::empty_body>& request) {
    constexpr std::string_view kText = "text/plain; charset=utf-8";
    if (request.method() != http::verb::get && request.method() != http::verb::head)
      return {http::status::method_not_allowed, {kText, "Nothing can be changed here.\n"}};
    if (!names_this_host(request[http::field::host]))
      return {http::status::forbidden, {kText, "Ask for this page as localhost.\n"}};
    try {
      const std::string_view target = request.target();
      if (auto found = serve_(target.substr(0, target.find('?'))))
        return {http::status::ok, std::move(*found)};
      return {http::status::not_found, {kText, "There is no such page.\n"}};
    } catch (const std::exception&) {
      return {http::status::service_unavailable, {kText, "The home cannot be read.\n"}};
    }
  }

  void answer(Exchange& exchange) {
    auto [status, document] = look_up(exchange.request);
    http::response<http::string_body>& response = exchange.response;
    response.result(status);
    response.keep_alive(false);
    response.set(http::field::content_type, document.type);
    response.set(http::field::allow, "GET, HEAD");
    response.set(http::field::cache_control, "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    response.set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
    response.content_length(document.body.size());
    if (exchange.request.method() != http::verb::head) response.body() = std::move(document.body);
  }

  Serve serve_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::deque<std::weak_ptr<Exchange>> callers_;
  std::jthread thread_;
};

HttpServer::HttpServer(std::uint16_t port, Serve serve) : port_{port} {
  try {
    loop_ = std::make_unique<Loop>(port, std::move(serve));
  } catch (const boost::system::system_error& error) {
    throw Error{
        {.failed = fmt::format("cannot listen on port {}", port),
         .cause = error.code().message(),
         .remedy = "Stop the program that has it, or set another HTTPPORT in dirprm/mgr.prm."}};
  }
}

HttpServer::~HttpServer() = default;

}  // namespace trailspan::net
