#include "runs/measurer.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

#include "base/process/interrupt.h"
#include "engine/run_check.h"
#include "runs/provenance.h"
#include "runs/retention.h"

namespace samegrind {

Measurer::Measurer(const Plan& plan, const Profiler& profiler, Store& store, Executor& executor,
                   Listener listener, Inspect inspect, RunBounds bounds)
    : plan_(plan),
      profiler_(profiler),
      store_(store),
      executor_(executor),
      listener_(std::move(listener)),
      inspect_(std::move(inspect)),
      bounds_(std::move(bounds)),
      costs_(plan.suite(), machine_with(profiler), executor.symbolizer()),
      durations_(plan, executor.cache()) {}

bool Measurer::measure(const std::vector<PlannedRun>& runs, const Take& take) {
  std::vector<std::pair<size_t, Sample>> ready;
  std::vector<size_t> order;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!plan_.cases()[runs[i].subject].subject->can_run()) {
      store_.journal().add(ready.emplace_back(i, plan_.stand_in(runs[i], store_.results())).second);
    } else if (std::optional<Sample> stored = store_.find(runs[i])) {
      ready.emplace_back(i, std::move(*stored));
    } else {
      order.push_back(i);
      if (listener_.explanation)
        listener_.explanation(
            fmt::format("runs {}: {}", plan_.label_of(runs[i]), store_.why_missing(runs[i])));
    }
  }
  tbb::parallel_for(size_t{0}, ready.size(),
                    [&](size_t i) { take(ready[i].first, std::move(ready[i].second)); });

  put_in_order(runs, order);
  if (!warm_up(runs, order)) return false;
  const auto describe = [&](size_t i) -> std::optional<Job> {
    const PlannedRun& run = runs[order[i]];
    if (bounds_.is_wanted && run.further == Sampling::none) {
      const auto [known, is_new] = wanted_.try_emplace(run.subject);
      if (is_new) known->second = bounds_.is_wanted(*plan_.cases()[run.subject].subject);
      if (!known->second) {
        Sample skipped = plan_.stand_in(run, store_.results());
        skipped.state = SampleState::skipped;
        take(order[i], std::move(skipped));
        return std::nullopt;
      }
    }
    Job job = plan_.describe(run, profiler_, store_.results());
    job.timeout = std::min(job.timeout, bounds_.longest);
    job.watches_files = !job.skips_children();
    if (job.watches_files) job.fork_point = store_.identity().fork_point_of(run.subject);
    // With so many real failures, a start for each further one would only delay the verdict.
    constexpr size_t many_failures = 32;
    job.doubts_fork = failures_ < many_failures;
    return job;
  };
  std::atomic<size_t> made = 0;
  const auto use = [&](size_t i, Sample sample, const RunFiles& files) {
    complete(runs[order[i]], files, sample);
    // A scheduler signals every process of a job, so a failure may be the interrupt's own work.
    if (interrupt_signal() != 0 && !sample.is_usable()) return;
    if (sample.state == SampleState::failed) ++failures_;
    store_.add(runs[order[i]], sample);
    if (sample.sampling != Sampling::none)
      listener_.progress({"more runs for the totals", made++, order.size(), sample.label()});
    take(order[i], std::move(sample));
  };
  return executor_.measure({order.size(), describe, use}) && interrupt_signal() == 0;
}

bool Measurer::finish() {
  executor_.switch_fixture(nullptr);
  executor_.end_held_starts();
  if (interrupt_signal() == 0) durations_.store();
  return store_.save();
}

void Measurer::put_in_order(const std::vector<PlannedRun>& runs, std::vector<size_t>& order) const {
  // One at a time, the order gains nothing, and programs may rely on it.
  const bool overlaps = executor_.jobs() > 1;
  if (overlaps) durations_.put_longest_first(runs, order);
  // Runs of one fixture stand together, so that it is set up once. Those that must take turns would
  // fill the executor's window and leave cores idle, so their lanes are mixed; but only a few at a
  // time, so that cases still finish early and their files can go.
  struct Lane {
    size_t group = 0;
    size_t runs = 0;
  };
  std::map<const Fixture*, size_t> fixtures;
  std::map<std::string, Lane> lanes;
  // So do those that are forked from one start, two repeats at a time, so that few starts are held.
  std::map<std::tuple<std::string_view, std::string_view, size_t, const void*, size_t, unsigned,
                      unsigned>,
           size_t>
      starts;
  std::map<size_t, std::array<size_t, 4>> turns;
  for (const size_t index : order) {
    const Case& subject = *plan_.cases()[runs[index].subject].subject;
    const std::string name = overlaps ? join(subject.lanes(), "\n") : "";
    Lane& lane =
        lanes.try_emplace(name, Lane{lanes.size() / (size_t{2} * executor_.jobs())}).first->second;
    const PlannedRun& run = runs[index];
    const PlannedCase& planned = plan_.cases()[run.subject];
    const std::tuple shared(std::string_view(planned.program->executable),
                            std::string_view(planned.program->cwd), subject.command.size(),
                            planned.environments.get(), run.setting, run.memory_layout,
                            run.repeat / 2);
    const size_t start = store_.identity().fork_point_of(run.subject) != ForkPoint::none
                             ? starts.try_emplace(shared, starts.size() + 1).first->second
                             : 0;
    turns[index] = {
        fixtures.try_emplace(subject.program->fixture.get(), fixtures.size()).first->second, start,
        lane.group, name.empty() ? 0 : lane.runs++};
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return turns[a] < turns[b]; });
}

/// The pin `file-state`: a run that does not count comes first, so that each that does finds what a
/// run leaves behind.
bool Measurer::warm_up(const std::vector<PlannedRun>& runs, const std::vector<size_t>& order) {
  std::vector<PlannedRun> firsts;
  for (const size_t index : order) {
    if (plan_.cases()[runs[index].subject].program->pins.has(Source::file_state) &&
        warmed_up_.insert(runs[index].subject).second)
      firsts.push_back(runs[index]);
  }
  const auto describe = [&](size_t i) {
    return plan_.describe(firsts[i], profiler_, store_.results());
  };
  const auto discard = [&](size_t /*index*/, const Sample& run, const RunFiles& /*files*/) {
    store_.results().remove_run(run.folder);
  };
  return executor_.measure({firsts.size(), describe, discard});
}

void Measurer::complete(const PlannedRun& planned, const RunFiles& files, Sample& sample) {
  const PlannedCase& subject = plan_.cases()[planned.subject];
  const bool is_inspected = inspect_ && planned.further == Sampling::none;
  sample.sampling = planned.further;
  sample.inputs = std::make_shared<const RunInputs>(
      store_.identity().inputs_of(planned.subject, files, sample.root));
  if (is_inspected) {
    durations_.note(planned.subject, sample.ending);
    inspect_(subject, files, sample);
  } else {
    sample.findings = with_levels(check_run(*subject.program, sample, files), subject.policy);
    if (has_error(sample.findings)) sample.state = SampleState::failed;
  }
  if (sample.is_usable()) costs_.record(*subject.subject, files, sample);
  is_inspected ? list_files(sample) : drop_files(sample, store_.results());
}

}  // namespace samegrind
