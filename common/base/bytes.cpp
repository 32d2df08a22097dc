#include "common/base/bytes.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <boost/algorithm/hex.hpp>

#include "common/base/error.h"

namespace trailspan {

std::vector<std::string> ByteReader::texts() {
  std::vector<std::string> all;
  for (auto left = varint(); left > 0; --left) all.push_back(text());
  return all;
}

std::string_view ByteReader::zero_terminated() {
  const std::string_view text = raw(rest_.find('\0'));
  raw(1);
  return text;
}

void ByteReader::malformed(std::string_view why) const {
  throw Error{{.failed = fmt::format("cannot read {}", subject_),
               .cause = std::string{why},
               .remedy = "It is damaged, or a newer release wrote it; restore it or upgrade."}};
}

void require_format(std::int64_t found, std::int64_t known, const char* subject) {
  if (found != known) ByteReader{{}, subject}.malformed("its format is unknown");
}

void recycle(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > 4 * kMegabyte) buffer.shrink_to_fit();
}

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(hex));
  return hex;
}

std::string from_hex(std::string_view hex) { return boost::algorithm::unhex(std::string{hex}); }

std::string random_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  ENSURE(getentropy(bytes.data(), bytes.size()) == 0);
  return bytes;
}

std::uint64_t random_number() {
  return ByteReader{random_bytes(8), "random bytes"}.fixed<std::uint64_t>();
}

}  // namespace trailspan
