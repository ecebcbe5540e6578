#pragma once

#include <string>
#include <string_view>

namespace samegrind {

/// The name as it is if it is not a mangled one.
std::string demangle(std::string_view name);

}  // namespace samegrind
