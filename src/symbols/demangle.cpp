#include "symbols/demangle.h"

// libiberty would declare basename() a second time, and differently.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"
#include "model/function_names.h"

namespace samegrind {

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z") && !name.starts_with("_R")) return std::string(name);
  const std::string mangled(without_version(name));
  const std::unique_ptr<char, void (*)(void*)> plain(
      cplus_demangle(mangled.c_str(), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI), std::free);
  return std::string(plain ? plain.get() : mangled).append(name.substr(mangled.size()));
}

std::string unqualified_name(std::string_view demangled) {
  std::string name = replace_all(demangled, "(anonymous namespace)", "");
  name.erase(std::min(name.find('('), name.size()));
  const size_t scope = name.substr(0, name.find('<')).find_last_of(": ");
  return scope == std::string::npos ? name : name.substr(scope + 1);
}

}  // namespace samegrind
