#include "runner/retention.h"

#include <algorithm>

#include "base/files.h"

namespace samegrind {
namespace {

/// A misattributed address is so in every run that reaches it, and is said of the first.
bool fails_by_itself(const RunResult& run) {
  return std::any_of(run.findings.begin(), run.findings.end(), [](const Finding& finding) {
    return finding.level == Level::error && finding.check != Check::attribution;
  });
}

}  // namespace

std::optional<unsigned> Duplicates::add(const RunResult& run, const Policy& policy) {
  if (!run.observation || fails_by_itself(run)) return std::nullopt;
  const Observation& seen = *run.observation;
  const bool order_matters = policy.level_of(Check::dump_order) == Level::error;
  Hasher hasher;
  hasher.add(seen.pid_lengths);
  for (const Digest& digest : {seen.content, seen.own_costs, seen.output, seen.errors,
                               order_matters ? seen.layout : Digest{}})
    hasher.add(to_hex(digest, 32));
  const auto [first, is_new] = firsts_.try_emplace(hasher.finish(), seen.repeat);
  if (is_new) return std::nullopt;
  return seen.repeat < first->second ? std::exchange(first->second, seen.repeat) : seen.repeat;
}

void drop_files(RunResult& run, const ResultsFolder& results) {
  results.remove_run(run.summary.folder);
  run.files.clear();
}

void drop_unwanted_files(Keep keep, std::span<RunResult> runs, const ProgramResult& result,
                         const ResultsFolder& results) {
  if (keep == Keep::all) return;
  // The empty name stands for all settings.
  std::set<std::string> failing;
  const auto note = [&](const Findings& findings) {
    for (const Finding& finding : findings) {
      if (finding.level != Level::error) continue;
      failing.insert(finding.setting);
      if (!finding.reference_setting.empty()) failing.insert(finding.reference_setting);
    }
  };
  for (const RunResult& run : runs) note(run.findings);
  for (const Findings& cell : result.cells) note(cell);
  note(result.comparison);
  note(result.golden);
  for (RunResult& run : runs) {
    if (keep == Keep::none || !(failing.contains("") || failing.contains(run.summary.setting)))
      drop_files(run, results);
  }
}

bool has_its_files(const RunResult& run, const std::string& results_folder) {
  const std::string folder = join_path(results_folder, run.summary.folder);
  return std::all_of(run.files.begin(), run.files.end(), [&](const auto& file) {
    const std::string path = join_path(folder, file.first);
    return is_file(path) && digest_of_file(path) == file.second;
  });
}

}  // namespace samegrind
