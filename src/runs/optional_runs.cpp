#include "runs/optional_runs.h"

#include <algorithm>
#include <utility>

#include "base/keys.h"

namespace samegrind {
namespace {

bool needs_all_hwcaps(const PlannedCase& planned) {
  // A golden file of that level has what the loader spends on each setting.
  return planned.program->dispatches ||
         (planned.golden && planned.program->golden_level() == GoldenLevel::process);
}

}  // namespace

OptionalRuns::OptionalRuns(const Plan& plan, const Selection& selection,
                           const SettingVerifier& verifier)
    : plan_(plan), cases_(plan.cases().size()) {
  const std::vector<Setting>& settings = plan.settings();
  for (const Setting& setting : settings)
    probes_.push_back(plan.expanded().settings_were_chosen && !setting.is_optional
                          ? &verifier.probe_of(setting)
                          : nullptr);
  // Each slice may have to start the profiler anew, which takes longer the more cases there are.
  const size_t slice = std::max<size_t>(400, cases_.size() / 16);
  slices_.resize(cases_.size() / slice + 1);
  for (size_t first = 0; first < plan.runs_of_shard(); first += plan.repeats()) {
    const PlannedRun cell = plan.run(plan.first_run() + first);
    // The models come last, so with one in the first place there is no run to decide by.
    const bool is_certain =
        !plan.expanded().settings_were_chosen || cell.setting == 0 || settings[0].is_optional ||
        is_among(settings[cell.setting].name, selection.settings) ||
        (!settings[cell.setting].is_optional && needs_all_hwcaps(plan.cases()[cell.subject]));
    is_certain
        ? want(cell.subject, cell.setting, slices_[slices_.size() - 1 - cell.subject / slice])
        : cases_[cell.subject].undecided.push_back(cell.setting);
  }
}

void OptionalRuns::want(size_t subject, size_t setting, Wave& wave) {
  for (unsigned repeat = 0; repeat < plan_.repeats(); ++repeat)
    wave.runs.push_back(
        {.subject = subject, .setting = setting, .repeat = repeat, .probe = probes_[setting]});
  cases_[subject].awaited += plan_.repeats();
  wanted_ += plan_.repeats();
}

OptionalRuns::Wave OptionalRuns::next_wave() {
  const std::lock_guard lock(mutex_);
  Wave wave;
  for (size_t subject = 0; subject < cases_.size(); ++subject) {
    if (cases_[subject].awaited == 0) decide(subject, wave);
  }
  for (; wave.runs.empty() && !slices_.empty(); slices_.pop_back())
    wave.runs = std::move(slices_.back().runs);
  return wave;
}

void OptionalRuns::decide(size_t subject, Wave& wave) {
  CaseState& state = cases_[subject];
  const auto leave_out = [&](size_t setting, const std::string& same_as) {
    for (unsigned repeat = 0; repeat < plan_.repeats(); ++repeat)
      wave.needless.push_back({{subject, setting, repeat}, same_as, state.made.at(0).inputs});
  };
  std::vector<size_t> chosen;
  for (const size_t setting : std::exchange(state.undecided, {})) {
    if (plan_.settings()[setting].is_optional) {
      state.asks_cpu ? want(subject, setting, wave) : leave_out(setting, "");
      continue;
    }
    const auto twin = std::ranges::find_if(state.made, [&](const auto& made) {
      // A setting that fails is to be named, so none hides behind another.
      return made.second.outcomes == state.made.at(0).outcomes &&
             choose_alike(made.first, setting, made.second);
    });
    const auto may_be_twin = [&](size_t other) {
      return choose_alike(other, setting, state.made.at(0));
    };
    if (twin != state.made.end()) {
      leave_out(setting, plan_.settings()[twin->first].name);
    } else if (chosen.empty() && is_covered(subject, setting, {})) {
      leave_out(setting, "");
    } else if (std::ranges::any_of(chosen, may_be_twin) || is_covered(subject, setting, chosen)) {
      // Other code may call other functions or give other results, which only its runs can show.
      state.undecided.push_back(setting);
    } else {
      chosen.push_back(setting);
      want(subject, setting, wave);
    }
  }
  if (state.undecided.empty()) state.made.clear();
}

bool OptionalRuns::choose_alike(size_t a, size_t b, const Cell& judging_by) const {
  if (probes_[a] == nullptr || !judging_by.selected) return false;
  return std::ranges::all_of(*judging_by.selected, [&](const std::string& choice) {
    return value_or_empty(probes_[a]->choices, choice) ==
           value_or_empty(probes_[b]->choices, choice);
  });
}

bool OptionalRuns::is_covered(size_t subject, size_t setting,
                              const std::vector<size_t>& planned) const {
  if (!plan_.cases()[subject].limits.empty()) return false;
  const CaseState& state = cases_[subject];
  std::vector<size_t> others = planned;
  std::set<std::string> used;
  for (const auto& [other, cell] : state.made) {
    if (probes_[other] == nullptr) continue;
    if (!cell.selected || cell.outcomes.size() != 1 || cell.outcomes != state.made.at(0).outcomes)
      return false;
    others.push_back(other);
    used.insert(cell.selected->begin(), cell.selected->end());
  }
  return std::ranges::all_of(used, [&](const std::string& choice) {
    return std::ranges::any_of(others, [&](size_t other) {
      return value_or_empty(probes_[other]->choices, choice) ==
             value_or_empty(probes_[setting]->choices, choice);
    });
  });
}

void OptionalRuns::note(const PlannedRun& planned, const Sample& run) {
  const std::lock_guard lock(mutex_);
  CaseState& state = cases_[planned.subject];
  --state.awaited;
  if (state.undecided.empty()) return void(state.made.clear());
  Cell& cell = state.made[planned.setting];
  if (planned.repeat == 0) cell.inputs = run.inputs;
  if (planned.setting == 0 && planned.repeat == 0) state.asks_cpu = run.is_usable() && run.asks_cpu;
  cell.outcomes.insert({run.has_free_threads() ? run.digests.own_calls : run.digests.own_costs,
                        run.digests.output, run.digests.errors});
  // A static executable has a glibc of its own.
  if (!run.is_usable() || !run.selected || run.static_executable ||
      std::ranges::any_of(run.findings,
                          [](const Finding& finding) { return finding.check == Check::run; }))
    cell.selected.reset();
  if (cell.selected && run.selected)
    cell.selected->insert(run.selected->begin(), run.selected->end());
}

size_t OptionalRuns::runs_to_make() const {
  const std::lock_guard lock(mutex_);
  return wanted_;
}

}  // namespace samegrind
