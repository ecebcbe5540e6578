#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace samegrind {

/// Fills some of a buffer and returns how many bytes that were; 0 only at the end.
using ByteSource = std::function<size_t(char* buffer, size_t size)>;

using ByteSink = std::function<void(std::string_view piece)>;

inline std::string all_of(const ByteSource& source) {
  constexpr size_t piece = 65536;
  std::string bytes;
  for (size_t count = 1; count > 0;) {
    const size_t size = bytes.size();
    bytes.resize(size + piece);
    count = source(bytes.data() + size, piece);
    bytes.resize(size + count);
  }
  return bytes;
}

/// The input may be sound, but it is past one of the limits in docs/reference/limits.md.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace samegrind
