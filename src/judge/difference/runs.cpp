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
#include "profile/tally.h"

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
      name = *std::ranges::max_element(known->second, {}, likeness);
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
    found.lines[at].cost += line.cost;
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

struct Entered {
  std::string object;
  bool own = false;
  uint64_t cost = 0;
  /// Of its first instruction.
  uint64_t address = 0;
  SourceLine source;
};

/// The file name of its object, since shards may have been built in other folders, and its own.
using PathKey = std::pair<std::string, std::string>;

/// Without symbols, the profiler does not see a jump to another function, and counts all variants
/// under their dispatcher's address. So such a function goes by its busiest instruction.
std::string telling_name(std::string_view name, const FunctionTally& function) {
  if (!is_unnamed(name)) return std::string(name);
  uint64_t address = 0;
  uint64_t most = 0;
  for (const auto& [site, costs] : function.sites) {
    if (costs[0] > most) std::tie(address, most) = std::pair(site.address, costs[0]);
  }
  return address == 0 ? std::string(name) : fmt::format("{:#018x}", address);
}

std::map<PathKey, Entered> functions_entered_by(const Sample& run) {
  std::map<PathKey, Entered> functions;
  const std::vector<Profile> profiles = stored_profiles(run);
  const Tally tally = tally_of(profiles, first_event(profiles), [](std::string_view object) {
    return !is_platform(owner_of({.object = object}));
  });
  // glibc's functions in a static executable have many names, but no source.
  const bool has_sources = std::ranges::any_of(tally.functions, [](const auto& entry) {
    return entry.first.name == "main" && entry.first.file != "???";
  });
  for (const auto& [key, function] : tally.functions) {
    const bool own = owner_of({.object = key.object}, run.own) == Owner::own;
    const bool is_libc = run.static_executable && has_sources && key.file == "???";
    // The last two are ways of asking.
    if (function.self[0] == 0 || is_libc || is_platform(owner_of(key)) ||
        starts_with_any(key.name, {"__cpu", "__get_cpuid"}) ||
        (key.file == "???" && contains(key.name, "_features")))
      continue;
    Entered& entered =
        functions[{std::string(file_name(key.object)), telling_name(key.name, function)}];
    entered = {std::string(key.object), own, entered.cost + function.self[0]};
    if (function.sites.empty()) continue;
    const Site first = function.sites.begin()->first;
    entered.address = first.address;
    if (first.line != 0) entered.source = {shown_path(normal_path(first.file)), first.line};
  }
  return functions;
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
  const auto differing = std::ranges::mismatch(first, second).in1;
  const std::string_view equal(first.begin(), differing);
  const size_t line_start = equal.rfind('\n') + 1;
  const auto shown = [&](std::string_view text) {
    if (line_start == text.size()) return std::string_view("(no such line)");
    text.remove_prefix(line_start);
    return around(text.substr(0, text.find('\n')), equal.size() - line_start);
  };
  return {fmt::format("line {}:", std::ranges::count(equal, '\n') + 1),
          fmt::format("- {}", shown(first)), fmt::format("+ {}", shown(second))};
}

std::optional<StackFrame> function_only_in(const Sample& run, const Sample& other,
                                           const Locator& locate) {
  std::map<PathKey, Entered> functions = functions_entered_by(run);
  for (const auto& [key, function] : functions_entered_by(other)) functions.erase(key);
  const auto rank = [](const auto& entry) {
    const auto& [key, function] = entry;
    return std::tuple(function.own,
                      owner_of({.file = function.source.file}) != Owner::standard_library,
                      !is_unnamed(key.second), function.cost);
  };
  const auto best = std::ranges::max_element(functions, {}, rank);
  if (best == functions.end()) return std::nullopt;
  const auto& [key, function] = *best;
  StackFrame frame{
      function.own && !is_unnamed(key.second) ? key.second : key.second + " in " + key.first,
      function.source};
  if (const auto place =
          function.own && locate ? locate(function.object, function.address) : std::nullopt)
    frame.source = place->source;
  return frame;
}

std::vector<CpuPath> cpu_paths_of(const Samples& runs, const std::vector<CpuVariant>& variants) {
  const auto has_other_cpu = [&](const Sample* run) { return run->cpu != runs[0]->cpu; };
  if (std::ranges::none_of(runs, has_other_cpu)) return {};
  std::map<PathKey, CpuPath> paths;
  std::set<std::pair<std::string, uint64_t>> entries;
  std::set<PathKey> unsteady;
  std::set<std::string> processors;
  for (const Samples& repeats : by_setting(runs)) {
    if (!processors.insert(repeats[0]->cpu).second) continue;
    std::set<Digest> seen;
    std::map<PathKey, size_t> counts;
    for (const Sample* run : repeats) {
      if (run->files.empty() || !seen.insert(run->digests.content).second) continue;
      for (const auto& [key, function] : functions_entered_by(*run)) {
        entries.emplace(key.first, function.address);
        CpuPath& path =
            paths.try_emplace(key, CpuPath{run->program, key.second, key.first, function.own})
                .first->second;
        if (counts[key]++ == 0) path.settings.push_back(run->setting);
      }
    }
    for (const auto& [key, count] : counts) {
      if (count < seen.size()) unsteady.insert(key);
    }
  }

  const auto has_run = [&](const CpuVariant& variant) {
    return paths.contains({variant.object, variant.name}) ||
           entries.contains({variant.object, variant.address});
  };
  std::set<std::string> families;
  std::set<std::string> names;
  for (const CpuVariant& variant : variants) {
    if (has_run(variant)) families.insert(variant.family);
    names.insert(variant.name);
  }
  std::vector<CpuPath> found;
  for (const auto& [key, path] : paths) {
    // Another case of the program may not have run this variant at all.
    if (names.contains(path.function) ||
        (path.settings.size() < processors.size() && !unsteady.contains(key)))
      found.push_back(path);
  }
  for (const CpuVariant& variant : variants) {
    if (!has_run(variant) && families.contains(variant.family) &&
        names_processor(variant.name, true))
      found.push_back({runs[0]->program, variant.name, variant.object, true});
  }
  return found;
}

}  // namespace samegrind
