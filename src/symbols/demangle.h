#pragma once

#include <string>
#include <string_view>

namespace samegrind {

/// C++ and Rust names, as `addr2line -C` and Valgrind print them. Any other name stays as it is.
std::string demangle(std::string_view name);

/// `ns::Class::get(int) const` gives `get`.
std::string unqualified_name(std::string_view demangled);

}  // namespace samegrind
