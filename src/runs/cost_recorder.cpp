#include "runs/cost_recorder.h"

#include "base/files.h"
#include "engine/breakdown.h"
#include "engine/own_code.h"
#include "engine/parts.h"
#include "engine/symbolizer.h"
#include "profile/canonical.h"
#include "runs/results/breakdowns.h"

namespace samegrind {

namespace {

/// The user's own programs among those that went on to start another.
OwnCode launchers_in(std::span<const Profile> profiles, Symbolizer& symbolizer) {
  OwnCode own;
  for (const std::string& object : objects_in(profiles)) {
    if (!is_machine(owner_of({.object = object})) && symbolizer.is_program(object))
      own.objects.push_back(object);
  }
  return own;
}

}  // namespace

std::string project_root(const Suite& suite) {
  return repository_around(suite.folder).value_or(suite.folder);
}

void CostRecorder::record(const Case& subject, const RunFiles& files, Sample& run) {
  Hasher content;
  content.add(run.digests.content);
  for (const Profile& profile : files.before_exec) content.add(content_digest(profile));
  for (const Profile& profile : files.profiles) {
    const Totals totals = totals_of(profile);
    for (size_t i = 0; i < totals.events.size(); ++i)
      content.add(is_price(totals.events[i]) ? static_cast<uint64_t>(totals.costs[i]) : 0);
  }
  const std::pair key(subject.key(), content.finish());
  std::unique_lock lock(mutex_);
  if (!known_.contains(key)) {
    lock.unlock();
    Recorded measured;
    std::vector<Profile> all;
    OwnCode own = run.own;
    if (!files.before_exec.empty()) {
      all = files.profiles;
      all.insert(all.end(), files.before_exec.begin(), files.before_exec.end());
      own = own.joined_with(launchers_in(files.before_exec, symbolizer_));
    }
    each_measurement(subject, all.empty() ? files.profiles : all,
                     [&](const std::string& name, std::span<const Profile> profiles) {
                       measure(name, subject, profiles, own, run, measured);
                     });
    lock.lock();
    known_.emplace(key, std::move(measured));
  }
  const Recorded& recorded = known_.at(key);
  run.costs = recorded.costs;
  run.uncounted = recorded.uncounted;
  run.newer_source = recorded.newer_source;
}

void CostRecorder::measure(const std::string& name, const Case& subject,
                           std::span<const Profile> profiles, const OwnCode& own, const Sample& run,
                           Recorded& recorded) const {
  const Program& program = *subject.program;
  MeasuredCosts costs =
      measure_costs({profiles, own, metrics_recorded_for(program.all_limits(program.limits)), root_,
                     &symbolizer_, &lines_});
  Toolchain& toolchain = costs.breakdown.toolchain;
  toolchain.complete_from(machine_);
  // Only digests, since a command may hold a secret.
  const auto add = [&](const std::string& fact, const Digest& digest) {
    toolchain.others[fact] = "#" + to_hex(digest, 12);
  };
  // Not the case's own command: what chooses a test follows the others that there are.
  Strings words = program.command;
  words.insert(words.end(), program.profiler_args.begin(), program.profiler_args.end());
  for (const auto& [variable, value] : program.env) {
    if (variable != python_checkout_variable) words.insert(words.end(), {variable, value});
  }
  add("command", digest_of(replace_all(join(words, "\n"), root_, "")));
  for (const auto& [path, digest] : run.inputs->others) {
    if (path.starts_with(root_ + "/") && !is_executable(path) && symbolizer_.file(path) == nullptr)
      add("input " + suite_.without_secrets(path.substr(root_.size() + 1)), digest);
  }
  std::optional<int64_t> built;
  for (const std::string& object : own.objects) built = std::max(built, modification_time(object));
  for (const auto& [path, lines] : costs.breakdown.sources) {
    if (built && modification_time(join_path(root_, path)) > built)
      recorded.newer_source = shown_path(join_path(root_, path));
  }
  recorded.costs.push_back(
      {name, std::move(costs.metrics), store_breakdown(run.root, std::move(costs.breakdown))});
  if (!costs.uncounted.empty()) recorded.uncounted = std::move(costs.uncounted);
}

}  // namespace samegrind
