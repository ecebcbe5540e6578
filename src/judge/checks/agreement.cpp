#include "judge/checks/agreement.h"

#include <algorithm>

#include "base/files.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// Callgrind stays in a function when it jumps into the middle of its own cold piece, or back.
/// Demanglers differ in their blanks, and some keep the hash at the end of a Rust name.
std::string core_of(std::string_view name) {
  name = without_version(name);
  if (is_cold_piece(name))
    name = name.substr(0, std::min(name.rfind(" [clone .cold"), name.rfind(".cold")));
  constexpr size_t hash_size = std::string_view("::h0123456789abcdef").size();
  if (name.size() > hash_size && name.substr(name.size() - hash_size).starts_with("::h"))
    name.remove_suffix(hash_size);
  return join(split(name, " "), "");
}

std::string_view without_leading_dots(std::string_view path) {
  while (path.starts_with("../")) path.remove_prefix(3);
  return path;
}

}  // namespace

bool names_owner(std::string_view name, const AddressFacts& facts) {
  if (facts.names == nullptr) return false;
  const std::string wanted = core_of(name);
  return std::any_of(facts.names->begin(), facts.names->end(), [&](const std::string& alias) {
    if (name == "(below main)") {
      return alias == "_start" || alias.starts_with("__libc_start_") ||
             alias.starts_with("generic_start_main");
    }
    return alias == name || core_of(alias) == wanted;
  });
}

bool names_inlined(std::string_view name, const AddressFacts& facts) {
  if (name.empty()) return facts.inlined[1].empty();
  return std::find(facts.inlined.begin(), facts.inlined.end(), name) != facts.inlined.end();
}

bool same_source_file(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const std::string first = normal_path(a);
  const std::string second = normal_path(b);
  const auto ends_with = [](const std::string& path, std::string_view tail) {
    return path == tail || path.ends_with("/" + std::string(without_leading_dots(tail)));
  };
  return ends_with(first, second) || ends_with(second, first);
}

}  // namespace samegrind
