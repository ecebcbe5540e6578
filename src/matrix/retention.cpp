#include "matrix/retention.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/files.h"
#include "checks/attribution.h"
#include "difference/sameness.h"
#include "matrix/judge.h"

namespace samegrind {

std::optional<unsigned> Duplicates::add(const Measurement& run, const Policy& policy) {
  if (!run.usable || has_error(run.findings)) return std::nullopt;
  const bool order_matters = policy.level_of(Check::dump_order) == Level::error;
  const auto [first, is_new] =
      firsts_.try_emplace(digest_for_every_rule(run, order_matters), run.repeat);
  if (is_new) return std::nullopt;
  return run.repeat < first->second ? std::exchange(first->second, run.repeat) : run.repeat;
}

void drop_files(Measurement& run, const ResultsFolder& results) {
  results.remove_run(run.folder);
  run.files.clear();
}

void drop_unwanted_files(Keep keep, std::span<Measurement> runs, const ProgramVerdict& verdict,
                         const ResultsFolder& results) {
  if (keep == Keep::all) return;
  Findings findings = findings_of(runs, verdict);
  drop_repeated_attribution(findings);
  // The empty name stands for all settings.
  std::set<std::string> failing;
  for (const Finding& finding : findings) {
    if (finding.level != Level::error) continue;
    failing.insert(finding.setting);
    if (!finding.reference_setting.empty()) failing.insert(finding.reference_setting);
  }
  for (Measurement& run : runs) {
    if (keep == Keep::none || !(failing.contains("") || failing.contains(run.setting)))
      drop_files(run, results);
  }
}

void list_files(Measurement& run) {
  for (const std::string& name : list_folder(join_path(run.root, run.folder))) {
    if (!run_file::is_ours(name) || name == run_file::tracer_log) continue;
    const std::string path = join_path(join_path(run.root, run.folder), name);
    if (is_file(path)) run.files[name] = digest_of_file(path);
  }
}

bool has_its_files(const Measurement& run) {
  return std::all_of(run.files.begin(), run.files.end(), [&](const auto& file) {
    const std::string path = join_path(join_path(run.root, run.folder), file.first);
    return is_file(path) && digest_of_file(path) == file.second;
  });
}

}  // namespace samegrind
