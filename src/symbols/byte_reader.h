#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace samegrind {

/// Damage in DWARF. Whoever knows the file turns it into an input error.
class DwarfError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads little-endian DWARF data, and throws rather than pass its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] size_t size() const { return rest_.size(); }

  [[nodiscard]] const char* position() const { return rest_.data(); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw DwarfError("a unit or a line table ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t byte() { return static_cast<uint8_t>(take(1)[0]); }

  uint64_t fixed(uint64_t size) {
    uint64_t value = 0;
    if (size > sizeof value) throw DwarfError("a line table has a number of more than 8 bytes");
    std::memcpy(&value, take(size).data(), size);
    return value;
  }

  uint64_t unsigned_leb() { return leb(false); }
  /// In two's complement, ready to be added.
  uint64_t signed_leb() { return leb(true); }

  std::string_view c_string() {
    const std::string_view text = take(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (uint64_t shift = 0;;) {
      const uint8_t next = byte();
      if (shift < 64) value |= uint64_t{next & 0x7FU} << shift;
      shift += 7;
      if ((next & 0x80U) != 0) continue;
      if (is_signed && shift < 64 && (next & 0x40U) != 0) value |= ~uint64_t{0} << shift;
      return value;
    }
  }

  std::string_view rest_;
};

}  // namespace samegrind
