// The primitives of every binary format that we read or write. Fixed-width integers are
// big-endian; a varint has seven bits per byte, lowest first; a blob is a varint length and bytes.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/endian/conversion.hpp>

namespace trailspan {

class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_{&out} {}

  template <std::integral T>
  ByteWriter& fixed(T value) {
    std::array<unsigned char, sizeof(T)> bytes{};
    boost::endian::endian_store<T, sizeof(T), boost::endian::order::big>(bytes.data(), value);
    out_->append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return *this;
  }

  template <typename T>
    requires std::is_enum_v<T>
  ByteWriter& fixed(T value) {
    return fixed(static_cast<std::underlying_type_t<T>>(value));
  }

  ByteWriter& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) out_->push_back(static_cast<char>(value | 0x80U));
    out_->push_back(static_cast<char>(value));
    return *this;
  }

  ByteWriter& raw(std::string_view bytes) {
    out_->append(bytes);
    return *this;
  }

  ByteWriter& blob(std::string_view bytes) { return varint(bytes.size()).raw(bytes); }
  ByteWriter& texts(const std::vector<std::string>& all) {
    varint(all.size());
    for (const std::string& each : all) blob(each);
    return *this;
  }
  ByteWriter& flag(bool value) { return fixed<std::uint8_t>(value ? 1 : 0); }

 private:
  std::string* out_;
};

// Every read is checked against the end of the input, and throws Error past it.
class ByteReader {
 public:
  // `subject` names the input in errors, as in "a trail record".
  ByteReader(std::string_view bytes, const char* subject) : rest_{bytes}, subject_{subject} {}

  template <std::integral T>
  T fixed() {
    return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(
        reinterpret_cast<const unsigned char*>(raw(sizeof(T)).data()));
  }

  template <typename T>
    requires std::is_enum_v<T>
  T fixed() {
    return static_cast<T>(fixed<std::underlying_type_t<T>>());
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    malformed("a number is too long");
  }

  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) malformed("it ends too early");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::string_view blob() { return raw(varint()); }
  std::string text() { return std::string{blob()}; }
  std::vector<std::string> texts();
  bool flag() { return fixed<std::uint8_t>() != 0; }
  std::string_view zero_terminated();

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[noreturn]] void malformed(std::string_view why) const;

 private:
  std::string_view rest_;
  const char* subject_;
};

// Throws unless something stored has the format that this release writes.
void require_format(std::int64_t found, std::int64_t known, const char* subject);

inline constexpr std::size_t kKilobyte = 1024;
inline constexpr std::size_t kMegabyte = 1024 * kKilobyte;

// Empties a reused buffer, and gives back the memory that one huge value made it take.
void recycle(std::string& buffer);

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

// From the kernel's generator, so fit for secrets.
std::string random_bytes(std::size_t size);
std::uint64_t random_number();

}  // namespace trailspan
