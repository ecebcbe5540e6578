#include "matrix/cost_recorder.h"

#include "base/files.h"
#include "base/keys.h"
#include "measure/breakdown.h"
#include "measure/parts.h"
#include "measure/symbolizer.h"
#include "store/breakdowns.h"
#include "symbols/elf_file.h"

namespace samegrind {

std::string project_root(const Suite& suite) {
  return repository_around(suite.folder).value_or(suite.folder);
}

void CostRecorder::record(const Program& program, const RunFiles& files, Measurement& run) {
  const std::pair key(program.id(), run.digests.content);
  std::unique_lock lock(mutex_);
  if (!known_.contains(key)) {
    lock.unlock();
    Recorded measured;
    each_measurement(run.unit, files.profiles,
                     [&](const std::string& name, std::span<const Profile> profiles) {
                       measure(name, program, profiles, run, measured);
                     });
    lock.lock();
    known_.emplace(key, std::move(measured));
  }
  const Recorded& recorded = known_.at(key);
  run.costs = recorded.costs;
  run.uncounted = recorded.uncounted;
  run.newer_source = recorded.newer_source;

  // Our library in the child prevents that, but nothing is preloaded into a static executable.
  run.repeats_parent =
      (!program.for_totals || run.static_executable) && repeats_parent(files.profiles);
}

void CostRecorder::measure(const std::string& name, const Program& program,
                           std::span<const Profile> profiles, const Measurement& run,
                           Recorded& recorded) const {
  MeasuredCosts costs =
      measure_costs({profiles, run.own, metrics_recorded_for(program.all_limits(program.limits)),
                     root_, &symbolizer_});
  Toolchain& toolchain = costs.breakdown.toolchain;
  toolchain.complete_from(machine_);
  // Only digests, since a command may hold a secret.
  const auto add = [&](const std::string& fact, const Digest& digest) {
    toolchain.others[fact] = "#" + to_hex(digest, 12);
  };
  // What chooses a unit follows the others that there are.
  const Program& declared = program.whole ? *program.whole : program;
  Strings words = declared.command;
  words.insert(words.end(), declared.profiler_args.begin(), declared.profiler_args.end());
  for (const auto& [variable, value] : program.env) words.insert(words.end(), {variable, value});
  add("command", digest_of(replace_all(join(words, "\n"), root_, "")));
  for (const auto& [path, digest] : run.inputs->others) {
    if (path.starts_with(root_ + "/") && !is_executable(path) && symbolizer_.file(path) == nullptr)
      add("input " + path.substr(root_.size() + 1), digest);
  }
  std::optional<int64_t> built;
  for (const std::string& object : run.own.objects)
    built = std::max(built, modification_time(object));
  for (const auto& [path, lines] : costs.breakdown.sources) {
    if (built && modification_time(join_path(root_, path)) > built)
      recorded.newer_source = shown_path(join_path(root_, path));
  }
  recorded.costs.push_back(
      {name, std::move(costs.metrics), store_breakdown(run.root, costs.breakdown)});
  if (!costs.uncounted.empty()) recorded.uncounted = std::move(costs.uncounted);
}

}  // namespace samegrind
