#pragma once

#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace samegrind {

class GzipError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The same bytes, inflated if they begin as gzip does. Reading throws a `GzipError` for damage,
/// after it has given all that came before, and a `LimitError` for a stream that expands absurdly.
ByteSource inflated(ByteSource source);

std::string gzipped(std::string_view bytes);

}  // namespace samegrind
