#include "engine/valgrind/patterns.h"

#include <algorithm>
#include <set>

namespace samegrind {

namespace {

/// The tree is sound as far as wildcards go, and for the first plain character after them.
std::string beginning_of(const std::string& pattern) {
  return pattern.substr(0, pattern.find_first_not_of("*?") + 1);
}

std::string distinct_pattern(const std::string& pattern, std::set<std::string>& taken) {
  const bool is_open = pattern.starts_with('*');
  const std::string rest = pattern.substr(is_open ? 1 : 0);
  for (size_t lost = 0; lost < std::min(rest.size(), rest.find_first_of("*?")); ++lost) {
    // One `?` at the very start is safe. Any other could read past a name's end, and crash.
    Strings leads = {"*", "?*"};
    if (lost == 0) leads = {is_open ? "*" : ""};
    if (lost == 1 && !is_open) leads = {"?"};
    for (const std::string& lead : leads) {
      if (taken.insert(beginning_of(lead + rest.substr(lost))).second)
        return lead + rest.substr(lost);
    }
  }
  return pattern;
}

}  // namespace

Strings with_distinct_patterns(const Strings& options) {
  Strings distinct;
  std::set<std::string> taken;
  for (const std::string& option : options) {
    const size_t start = option.find('=') + 1;
    distinct.push_back(option.substr(0, start) + distinct_pattern(option.substr(start), taken));
  }
  return distinct;
}

}  // namespace samegrind
