#include "symbols/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace samegrind {

std::string demangle(std::string_view name) {
  std::string mangled(name);
  // Without this test a C function named `f` would come back as the type `float`.
  if (!name.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : mangled;
}

}  // namespace samegrind
