#include "judge/difference/cpu_paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "engine/collect.h"
#include "engine/instructions.h"
#include "engine/own_code.h"
#include "model/function_names.h"
#include "profile/tally.h"

namespace samegrind {
namespace {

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
    return !is_runtime_code(object, "", "");
  });
  // glibc's functions in a static executable have many names, but no source.
  const bool has_sources = std::any_of(
      tally.functions.begin(), tally.functions.end(),
      [](const auto& entry) { return entry.first.name == "main" && entry.first.file != "???"; });
  for (const auto& [key, function] : tally.functions) {
    const bool own = run.own.has(key.object);
    const bool is_libc = run.static_executable && has_sources && key.file == "???";
    // The last three are ways of asking.
    if (function.self[0] == 0 || is_libc || is_runtime_code(key.object, key.name, key.file) ||
        key.name.starts_with("__cpu") || key.name.starts_with("__get_cpuid") ||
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

std::optional<StackFrame> function_only_in(const Sample& run, const Sample& other,
                                           const Locator& locate) {
  std::map<PathKey, Entered> functions = functions_entered_by(run);
  for (const auto& [key, function] : functions_entered_by(other)) functions.erase(key);
  const auto rank = [](const auto& entry) {
    const auto& [key, function] = entry;
    return std::tuple(function.own, !is_system_header(function.source.file),
                      !is_unnamed(key.second), function.cost);
  };
  const auto best =
      std::max_element(functions.begin(), functions.end(),
                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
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
  if (std::none_of(runs.begin(), runs.end(), has_other_cpu)) return {};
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
