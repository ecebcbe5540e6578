#include "matrix/cost_recorder.h"

#include "base/files.h"
#include "base/keys.h"
#include "measure/breakdown.h"
#include "measure/symbolizer.h"
#include "store/breakdowns.h"
#include "symbols/elf_file.h"

namespace samegrind {

std::string project_root(const Suite& suite) {
  return repository_around(suite.folder).value_or(suite.folder);
}

void CostRecorder::record(const Program& program, const RunFiles& files, Measurement& run) {
  const std::pair key(program.name, run.digests.content);
  std::unique_lock lock(mutex_);
  if (!known_.contains(key)) {
    lock.unlock();
    Recorded measured = measure(program, files, run);
    lock.lock();
    known_.emplace(key, std::move(measured));
  }
  const Recorded& recorded = known_.at(key);
  run.units.at(0).metrics = recorded.metrics;
  run.units.at(0).breakdown = recorded.breakdown;
  run.uncounted = recorded.uncounted;
  // Our library in the child prevents that, but nothing is preloaded into a static executable.
  run.repeats_parent =
      (!program.for_totals || run.static_executable) && repeats_parent(files.profiles);
}

CostRecorder::Recorded CostRecorder::measure(const Program& program, const RunFiles& files,
                                             const Measurement& run) const {
  MeasuredCosts costs = measure_costs(
      {files.profiles, run.own, metrics_recorded_for(program.limits), root_, &symbolizer_});
  Toolchain& toolchain = costs.breakdown.toolchain;
  toolchain.complete_from(machine_);
  // Only digests, since a command may hold a secret.
  const auto add = [&](const std::string& fact, const Digest& digest) {
    toolchain.others[fact] = "#" + to_hex(digest, 12);
  };
  Strings words = program.command;
  words.insert(words.end(), program.profiler_args.begin(), program.profiler_args.end());
  for (const auto& [name, value] : program.env) words.insert(words.end(), {name, value});
  add("command", digest_of(replace_all(join(words, "\n"), root_, "")));
  for (const auto& [path, digest] : run.inputs->others) {
    if (path.starts_with(root_ + "/") && !is_executable(path) && symbolizer_.file(path) == nullptr)
      add("input " + path.substr(root_.size() + 1), digest);
  }
  return {std::move(costs.metrics), store_breakdown(run.root, costs.breakdown),
          std::move(costs.uncounted)};
}

}  // namespace samegrind
