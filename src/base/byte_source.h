#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>

namespace samegrind {

/// Fills some of a buffer and returns how many bytes that were; 0 only at the end.
using ByteSource = std::function<size_t(char* buffer, size_t size)>;

/// The input may be sound, but it is past one of the limits in docs/limits.md.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace samegrind
