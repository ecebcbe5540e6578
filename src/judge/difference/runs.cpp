#include "judge/difference/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/files.h"
#include "engine/collect.h"
#include "engine/own_code.h"
#include "judge/difference/functions.h"

namespace samegrind {
namespace {

/// Gives the files in `b` the paths that they have in `a`, since shards may have been built in
/// other folders. Of several files of one name, the one whose path ends most alike is meant.
void use_paths_of(const std::vector<Profile>& a, std::vector<Profile>& b) {
  std::map<std::string_view, std::set<std::string>> paths;
  for (const Profile& profile : a) {
    for (const std::string& name : profile.names) {
      if (name.starts_with('/')) paths[file_name(name)].insert(name);
    }
  }
  for (Profile& profile : b) {
    for (std::string& name : profile.names) {
      const auto known = name.starts_with('/') ? paths.find(file_name(name)) : paths.end();
      if (known == paths.end() || known->second.contains(name)) continue;
      const auto likeness = [&](const std::string& other) {
        return std::mismatch(name.rbegin(), name.rend(), other.rbegin(), other.rend()).first;
      };
      name = *std::max_element(known->second.begin(), known->second.end(),
                               [&](auto& x, auto& y) { return likeness(x) < likeness(y); });
    }
  }
}

/// Sums the changed addresses by source line, in the order of the code.
void use_source_lines(FunctionDifference& found, const Locator& locate) {
  const auto place = [&](LineDifference& line) {
    std::optional<CodePlace> located;
    // A library may have been profiled with its symbols alone.
    if ((found.own || line.place.source.line == 0) && locate && line.address != 0)
      located = locate(found.function.object, line.address);
    line.address = 0;
    if (located) line.place = *located;
    if (line.place.source.line == 0) line.place = {};
    if (!located && line.place.source.line != 0)
      line.place.source.file = normal_path(line.place.source.file);
  };
  if (found.library_call) place(found.library_call->line);
  std::map<SourceLine, size_t> positions;
  for (LineDifference& line : std::exchange(found.lines, {})) {
    place(line);
    if (line.place.source.line == 0) continue;
    const size_t at = positions.try_emplace(line.place.source, found.lines.size()).first->second;
    if (at == found.lines.size()) found.lines.push_back({.place = line.place});
    found.lines[at].cost.before += line.cost.before;
    found.lines[at].cost.after += line.cost.after;
  }
  // Lines whose addresses changed only among themselves say the least.
  std::stable_partition(found.lines.begin(), found.lines.end(),
                        [](const LineDifference& line) { return line.cost.changed(); });
}

/// The part of a long line around where it differs.
std::string_view around(std::string_view line, size_t column) {
  constexpr size_t context = 50;
  return line.substr(std::min(column - std::min(column, context), line.size()), 2 * context);
}

}  // namespace

Difference difference_between(const Sample& a, const Sample& b, Scope scope,
                              const Locator& locate) {
  const std::vector<Profile> profiles_a = stored_profiles(a);
  std::vector<Profile> profiles_b = stored_profiles(b);
  if (a.root != b.root) use_paths_of(profiles_a, profiles_b);
  const OwnCode own = a.own.joined_with(b.own);
  const ObjectFilter is_own = filter_of(own);
  const auto tally = [&](const std::vector<Profile>& profiles) {
    if (scope != Scope::process)
      return restricted_to(tally_of(profiles, first_event(profiles_a), is_own), is_own);
    return whole_tally_of(profiles, counted_events(profiles_a));
  };
  Difference difference =
      difference_of(tally(profiles_a), tally(profiles_b),
                    {.costs = scope != Scope::own_calls, .library_calls = scope == Scope::process},
                    functions_in(own));

  // A finding is stored whole, and a large program can differ in thousands of functions.
  constexpr size_t consequences_in_full = 20;
  size_t consequences = 0;
  for (FunctionDifference& found : difference.functions) {
    if (!found.is_origin() && ++consequences > consequences_in_full) {
      found.lines = {};
      found.calls = {};
    }
    use_source_lines(found, locate);
  }
  return difference;
}

Strings printed_difference(const Sample& a, const Sample& b, Stream stream) {
  const char* name = stream == Stream::output ? run_file::output : run_file::errors;
  const std::string first = stored_file(a, name);
  const std::string second = stored_file(b, name);
  if (first == second) {
    return {fmt::format("They differ after the first {} MiB, which is all that is kept.",
                        first.size() >> 20U)};
  }
  const auto differing =
      std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first;
  const std::string_view equal(first.begin(), differing);
  const size_t line_start = equal.rfind('\n') + 1;
  const auto shown = [&](std::string_view text) {
    if (line_start == text.size()) return std::string_view("(no such line)");
    text.remove_prefix(line_start);
    return around(text.substr(0, text.find('\n')), equal.size() - line_start);
  };
  return {fmt::format("line {}:", std::count(equal.begin(), equal.end(), '\n') + 1),
          fmt::format("- {}", shown(first)), fmt::format("+ {}", shown(second))};
}

}  // namespace samegrind
