#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/files.h"

namespace samegrind {

class GzipError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The same bytes, inflated if they begin as gzip does. Reading throws a `GzipError` for damage,
/// after it has given all that came before, and a `LimitError` for a stream that expands absurdly.
/// That is past `always_allowed` bytes, and past 200 times its size.
ByteSource inflated(ByteSource source, uint64_t always_allowed = uint64_t{256} << 20U);

std::string gzipped(std::string_view bytes);
/// Compresses what `produce` gives, piece by piece.
void write_gzipped(const std::function<void(const ByteSink&)>& produce, const ByteSink& write);

}  // namespace samegrind
