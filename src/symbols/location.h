// The symbolizer's answers. Their strings live as long as the `Binary`; what is unknown is empty or
// 0.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/index.h"

namespace samegrind {

struct Frame {
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t discriminator = 0;
  bool operator==(const Frame&) const = default;
};

struct Location {
  /// The innermost inlined call first, the function that owns the address last. Never empty.
  std::vector<Frame> frames;
  /// The address has no line, so its frame has that of the function's declaration.
  bool from_declaration = false;
  bool operator==(const Location&) const = default;
};

/// One of the names of the function at an address, and where the function of that name is declared.
struct Alias {
  std::string_view name;
  Declaration declaration;
};

}  // namespace samegrind
