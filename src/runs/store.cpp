#include "runs/store.h"

#include <algorithm>

#include "base/files.h"
#include "base/keys.h"
#include "engine/libraries.h"
#include "runs/results/breakdowns.h"
#include "runs/retention.h"

namespace samegrind {
namespace {

/// Leaves out the runs whose files are gone, if a comparison might have to read them.
void require_evidence(std::vector<Sample*>& runs, const Policy& policy) {
  std::map<std::string, Duplicates> cells;
  std::erase_if(runs, [&](const Sample* run) {
    Duplicates& cell = cells[run->setting];
    if (!run->files.empty()) cell.add(*run, policy);
    return run->files.empty() && !run->is_left_out() && !Duplicates(cell).add(*run, policy);
  });
}

/// The cases that have an error in their runs, or between them.
std::set<std::string> failing_cases(const JournalContent& journal) {
  std::set<std::string> keys;
  for (const Sample& run : journal.runs) {
    if (run.sampling == Sampling::none &&
        (has_error(run.findings) || (run.attribution && has_error(*run.attribution))))
      keys.insert(run.key_of_case());
  }
  for (const auto& [key, record] : journal.cases) {
    const std::vector<Findings>& cells = record.verdict.cells;
    if (has_error(record.verdict.comparison) || std::ranges::any_of(cells, has_error))
      keys.insert(key);
  }
  return keys;
}

}  // namespace

Store::Store(const Plan& plan, const Tree& tree, const Profiler& profiler, Executor& executor,
             const std::string& out, Reuse reuse, const PlanRecord& record, JournalContent start)
    : plan_(plan),
      reuse_(reuse),
      results_(out, reuse == Reuse::results ? ResultsFolder::Earlier::resume
                                            : ResultsFolder::Earlier::remove),
      identity_(plan, tree.path(), profiler, executor) {
  const std::string journal = results_.path_of(results_file::journal);
  JournalContent stored = salvage_journal(journal, plan.suite().secrets);
  const std::set<std::string> failed = failing_cases(stored);
  if (!tree.commit().empty() && executor.cache().is_on())
    cached_.emplace(executor.cache(), tree.commit(), plan.suite().secrets);
  if (reuse == Reuse::cache && cached_) {
    for (const auto& [key, sample] : cached_->samples())
      stored.runs.emplace_back(sample).inputs =
          std::make_shared<const RunInputs>(identity_.located(*sample.inputs));
  }
  for (Sample& sample : stored.runs) {
    earlier_folders_.insert(sample.folder);
    sample.is_reused = false;
    Sample& place = earlier_[sample.key];
    place = std::move(sample);
  }
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    const std::string key = plan.cases()[i].subject->key();
    if (failed.contains(key)) lost_failures_.insert(key);
    take_over(i, find_value(stored.cases, key));
  }

  std::set<std::string> folders;
  std::set<std::string> breakdowns;
  size_t repeats = 0;
  for (const auto& [key, sample] : earlier_) {
    if (reuse == Reuse::cache || (!sample.is_reused && sample.sampling == Sampling::none)) continue;
    if (!sample.files.empty()) folders.insert(sample.folder);
    for (const MeasuredCost& cost : sample.costs) breakdowns.insert(cost.breakdown);
    repeats += sample.is_reused ? 1 : 0;
    start.runs.push_back(sample);
  }
  results_.remove_runs_but(folders);
  remove_breakdowns_but(results_.path(), breakdowns);
  start.cases = verdicts_;
  for (const std::string& key : failing_cases(start)) lost_failures_.erase(key);
  if (start.header) {
    // With nothing left to run, these are the same runs again.
    if (stored.header && repeats == plan.runs_of_shard())
      start.header->provenance.started = stored.header->provenance.started;
    started_ = start.header->provenance.started;
  }
  journal_.emplace(journal, record, start);
}

Digest Store::key_of(const PlannedRun& run) const {
  return reuse_ == Reuse::cache ? identity_.key_of_job(run) : identity_.key_of_checked(run);
}

std::string Store::objection_to(const Sample& sample) {
  if (sample.was_killed || !sample.inputs) return "it was killed last time";
  if (sample.inputs->opened.contains(unwatched_input))
    return "without the tracer, nobody knows which files it read";
  if (const std::string file = identity_.changed_file(*sample.inputs, reuse_ == Reuse::cache);
      !file.empty())
    return plan_.suite().without_secrets(shown_path(file)) + " has changed";
  return sample.is_usable() && !has_breakdowns(sample) ? "its costs by line are gone" : "";
}

std::vector<Sample*> Store::repeats_that_stand(size_t subject) {
  std::vector<Sample*> runs;
  const size_t first = plan_.first_run_of(subject);
  for (size_t cell = first; cell < first + plan_.runs_of(subject); cell += plan_.repeats()) {
    std::vector<Sample*> repeats;
    bool is_outdated = false;
    for (size_t index = cell; index < cell + plan_.repeats(); ++index) {
      const auto it = earlier_.find(key_of(plan_.run(index)));
      if (it == earlier_.end()) continue;
      Sample& run = it->second;
      if (objection_to(run).empty()) {
        if (!has_its_files(run)) run.files.clear();
        repeats.push_back(&run);
      } else if (run.inputs &&
                 !identity_.changed_file(*run.inputs, reuse_ == Reuse::cache).empty()) {
        is_outdated = true;
      }
    }
    // One repeat may have made the file that another found, so they go together. So do those that
    // would meet new repeats with another cache of the loader.
    for (Sample* run : repeats) {
      if (!is_outdated && (repeats.size() == plan_.repeats() || !run->is_usable() ||
                           run->loader_cache == loader_cache_stamp()))
        runs.push_back(run);
    }
  }
  return runs;
}

void Store::take_over(size_t subject, const CaseRecord* verdict) {
  const PlannedCase& planned = plan_.cases()[subject];
  if (earlier_.empty() || !planned.subject->can_run()) return;
  std::vector<Sample*> runs = repeats_that_stand(subject);
  const auto is_judged = [&] {
    return verdict != nullptr && runs.size() == plan_.runs_of(subject) &&
           verdict->key == key_of_runs(planned, {runs.begin(), runs.end()});
  };
  if (reuse_ == Reuse::results && plan_.suite().keep == Keep::all) {
    std::erase_if(runs,
                  [](const Sample* run) { return run->files.empty() && !run->is_left_out(); });
  } else if (reuse_ == Reuse::results && (!is_judged() || plan_.spans_shards(subject))) {
    require_evidence(runs, planned.policy);
  }
  if (is_judged()) verdicts_[verdict->name] = *verdict;
  for (Sample* run : runs) run->is_reused = true;
}

std::optional<Sample> Store::find(const PlannedRun& run) {
  const Sample* found = find_value(earlier_, key_of(run));
  if (found == nullptr ||
      !(run.further == Sampling::none ? found->is_reused : objection_to(*found).empty()))
    return find_in_twin(run);
  // An optional run that was not made may be asked for now.
  if (found->is_left_out() && found->profiles.empty()) return std::nullopt;
  if (reuse_ == Reuse::results) pass_on(run, *found);
  return *found;
}

void Store::share_with(Store& twin) {
  twin_ = &twin;
  if (!twin.shared_) twin.shared_.emplace();
}

std::optional<Sample> Store::find_in_twin(const PlannedRun& run) {
  if (twin_ == nullptr) return std::nullopt;
  std::unique_lock lock(twin_->mutex_);
  const Sample* found = find_value(twin_->shared_.value(), identity_.key_of_job(run));
  if (found == nullptr) return std::nullopt;
  const Sample portable = *found;
  lock.unlock();
  Sample here = portable;
  here.inputs = std::make_shared<const RunInputs>(identity_.located(*here.inputs));
  if (!objection_to(here).empty()) return std::nullopt;
  if (cached_) cached_->add(portable);
  return here;
}

std::string Store::why_missing(const PlannedRun& run) {
  if (reuse_ == Reuse::nothing) return "only --resume reuses the checkout's runs";
  const Sample* found = find_value(earlier_, key_of(run));
  if (found == nullptr)
    return earlier_folders_.contains(plan_.folder_of(run))
               ? "its keys, its environment, its checks, the machine or samegrind have changed"
               : "it is not stored";
  if (std::string objection = objection_to(*found); !objection.empty()) return objection;
  if (found->is_left_out()) return "`auto` left it out last time";
  return reuse_ == Reuse::results && found->files.empty() ? "its profile is gone, and may be needed"
                                                          : "another repeat has to be run again";
}

void Store::add(const PlannedRun& run, Sample& sample) {
  sample.key = key_of(run);
  journal().add(sample);
  pass_on(run, sample);
}

void Store::pass_on(const PlannedRun& run, const Sample& sample) {
  const auto is_broken = [](const Finding& finding) { return finding.check <= Check::format; };
  if ((!cached_ && !shared_) || !sample.is_usable() ||
      std::ranges::any_of(sample.findings, is_broken))
    return;
  Sample costs = plan_.stand_in(run, results_);
  std::tie(costs.state, costs.engine, costs.costs, costs.sampling, costs.needs_pins,
           costs.repeats_parent, costs.loader_cache) =
      std::tie(sample.state, sample.engine, sample.costs, sample.sampling, sample.needs_pins,
               sample.repeats_parent, sample.loader_cache);
  costs.inputs = std::make_shared<const RunInputs>(identity_.portable(*sample.inputs));
  costs.key = identity_.key_of_job(run);
  if (cached_) cached_->add(costs);
  const std::lock_guard lock(mutex_);
  if (shared_ && run.further == Sampling::none) (*shared_)[costs.key] = std::move(costs);
}

const CaseVerdict* Store::earlier_verdict(const Case& subject) const {
  const CaseRecord* record = find_value(verdicts_, subject.key());
  return record != nullptr ? &record->verdict : nullptr;
}

}  // namespace samegrind
