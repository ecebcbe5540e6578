#include "runs/retention.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "engine/job.h"
#include "model/sameness.h"

namespace samegrind {

std::optional<unsigned> Duplicates::add(const Sample& run, const Policy& policy) {
  if (!run.is_usable() || has_error(run.findings)) return std::nullopt;
  const bool order_matters = policy.level_of(Check::dump_order) == Level::error;
  const auto [first, is_new] =
      firsts_.try_emplace(digest_for_every_rule(run, order_matters), run.repeat);
  if (is_new) return std::nullopt;
  return run.repeat < first->second ? std::exchange(first->second, run.repeat) : run.repeat;
}

void drop_files(Sample& run, const ResultsFolder& results) {
  results.remove_run(run.folder);
  run.files.clear();
}

void list_files(Sample& run) {
  for (const std::string& name : list_folder(join_path(run.root, run.folder))) {
    if (!run_file::is_ours(name) || name == run_file::tracer_log) continue;
    const std::string path = join_path(join_path(run.root, run.folder), name);
    if (is_file(path)) run.files[name] = digest_of_file(path);
  }
}

bool has_its_files(const Sample& run) {
  return std::ranges::all_of(run.files, [&](const auto& file) {
    const std::string path = join_path(join_path(run.root, run.folder), file.first);
    return is_file(path) && digest_of_file(path) == file.second;
  });
}

}  // namespace samegrind
