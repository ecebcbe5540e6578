#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/phrases.h"
#include "judge/coverage.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

constexpr size_t most_named = 4;

/// For each program, the first setting under which it ran on each processor.
std::map<std::string, Strings> processor_settings(const Matrix& matrix) {
  std::map<std::string, Strings> settings;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Sample& run : matrix.runs) {
    if (run.is_usable() && seen.emplace(run.program, run.cpu).second)
      settings[run.program].push_back(run.setting);
  }
  return settings;
}

/// The settings under which the same of these functions ran, as one text for each group.
Strings groups_in(const std::vector<const CpuPath*>& paths, const Strings& settings) {
  std::vector<Strings> groups;
  for (const std::string& setting : settings) {
    const auto alike = std::ranges::find_if(groups, [&](const Strings& group) {
      return std::ranges::all_of(paths, [&](const CpuPath* path) {
        return is_among(setting, path->settings) == is_among(group[0], path->settings);
      });
    });
    (alike != groups.end() ? *alike : groups.emplace_back()).push_back(setting);
  }
  Strings texts;
  for (const Strings& group : groups) texts.push_back(list_of(group));
  return texts;
}

Strings notices_on_paths(const std::vector<CpuPath>& paths, const Strings& settings) {
  std::map<std::vector<size_t>, Strings> own;
  std::map<std::string, std::vector<const CpuPath*>> others;
  Strings never;
  Strings beyond;
  for (const CpuPath& path : paths) {
    if (path.settings.empty()) {
      (names_avx_512(path.function) ? beyond : never).push_back(path.function);
    } else if (path.own && !is_unnamed(path.function)) {
      std::vector<size_t> indexes;
      for (size_t i = 0; i < settings.size(); ++i) {
        if (is_among(settings[i], path.settings)) indexes.push_back(i);
      }
      own[indexes].push_back(path.function);
    } else {
      others[path.object].push_back(&path);
    }
  }
  Strings notices;
  for (auto& [indexes, functions] : own) {
    Strings names;
    for (const size_t index : indexes) names.push_back(settings[index]);
    std::stable_partition(functions.begin(), functions.end(),
                          [](const std::string& name) { return names_processor(name, true); });
    notices.push_back(
        fmt::format("{} ran only under {}", list_of(functions, most_named), list_of(names)));
  }
  for (const auto& [object, functions] : others) {
    const Strings groups = groups_in(functions, settings);
    notices.push_back(fmt::format("{} took {}: under {}", object, count_of(groups.size(), "path"),
                                  join(groups, "; under ")));
  }
  if (notices.empty()) notices.emplace_back("it ran the same functions on every CPU model");
  if (!never.empty())
    notices.push_back("no setting ran, and so none tested, " + list_of(never, most_named));
  notices.push_back(
      beyond.empty()
          ? "no CPU model has AVX-512, which the profiler lacks, so any code for that is untested"
          : "no setting can run AVX-512, which the profiler lacks, so none tested " +
                list_of(beyond, most_named));
  return notices;
}

}  // namespace

void add_cpu_paths(const std::vector<CpuPath>& of_cases, Report& report) {
  Matrix& matrix = report.matrix.value();
  std::map<std::string, std::map<std::pair<std::string, std::string>, CpuPath>> joined;
  for (const CpuPath& path : of_cases) {
    Strings& known =
        joined[path.program].try_emplace({path.object, path.function}, path).first->second.settings;
    known.insert(known.end(), path.settings.begin(), path.settings.end());
  }
  std::set<std::string> askers;
  for (const Sample& run : matrix.runs) {
    if (run.asks_cpu) askers.insert(run.program);
  }
  for (const auto& [program, settings] : processor_settings(matrix)) {
    std::vector<CpuPath> paths;
    for (const auto& entry : joined[program]) {
      CpuPath path = entry.second;
      path.settings = settings;
      std::erase_if(path.settings, [&](const std::string& name) {
        return !is_among(name, entry.second.settings);
      });
      if (path.settings != settings) paths.push_back(std::move(path));
    }
    // A shard may have only some of the settings, and an interrupted run only some of the verdicts.
    const bool is_whole = matrix.shard.empty() && report.complete;
    if (settings.size() < 2 || (paths.empty() && (!askers.contains(program) || !is_whole)))
      continue;
    for (const std::string& notice : notices_on_paths(paths, settings))
      report.notes.push_back(note(notice, program));
    matrix.cpu_paths.insert(matrix.cpu_paths.end(), paths.begin(), paths.end());
  }
}

}  // namespace samegrind
