#pragma once

#include <string>
#include <string_view>

#include <boost/beast/core/detail/base64.hpp>

namespace trailspan {

inline void append_base64(std::string& out, std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  const std::size_t start = out.size();
  out.resize(start + base64::encoded_size(bytes.size()));
  base64::encode(&out[start], bytes.data(), bytes.size());
}

}  // namespace trailspan
