#include "runs/side.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "engine/own_code.h"
#include "runs/earlier_results.h"
#include "suite/loader.h"

namespace samegrind {
namespace {

Finding failure_of_base(const std::string& name, const CaseId& id, const Finding& cause) {
  Finding failure = failure_in_baseline(name, id, cause);
  if (!failure.advisory)
    failure.advice +=
        " A base has only the files that are committed, built, or named in `command`.";
  return failure;
}

/// It only has to run. Its totals are planned as if they were judged, like the checkout's.
Selection only_totals() {
  return {.checks = {{"program", Level::off},
                     {"profiler", Level::off},
                     {"run", Level::error},
                     {"regression", Level::warning}},
          .baseline = "the checkout"};
}

Listener listener_for(const std::string& title, const Listener& user) {
  Listener listener{[&user, title](Progress step) {
    step.activity = title + ": " + step.activity;
    user.progress(step);
  }};
  if (user.explanation)
    listener.explanation = [&user, title](std::string_view text) {
      user.explanation(fmt::format("the {} {}", title, text));
    };
  return listener;
}

}  // namespace

std::optional<Suite> suite_in(const Tree& tree, const SideContext& context) {
  try {
    return load_suite(tree.roots().moved(real_path(context.plan.suite().path)),
                      tree.roots().moved(context.defines));
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return std::nullopt;
  }
}

Side::Side(const SideContext& context, const std::string& title, std::string name,
           std::unique_ptr<Tree> built, const Strings& borrowed)
    : context_(context),
      title_(title),
      tree_(std::move(built)),
      suite_(base_suite_of(context.plan, *tree_, suite_in(*tree_, context), context.profiler.path,
                           context.all, context.executor)),
      plan_(suite_.suite, only_totals(), context.profiler),
      store_(plan_, *tree_, context.profiler, context.executor, results_.path() + "/side",
             Reuse::cache),
      measurer_(plan_, context.profiler, store_, context.executor,
                listener_for(title, context.listener)),
      baseline_{.name = std::move(name), .listed = suite_.listed} {
  for (size_t i = 0; i < plan_.cases().size(); ++i) indexes_[plan_.cases()[i].subject->key()] = i;
  for (const auto& [key, problem] : suite_.problems)
    baseline_.cases[key].failure = failure_of_base(baseline_.name, {}, problem);
  for (const std::string& path : borrowed) suite_.borrowed.push_back(shown_path(path));
  if (!suite_.borrowed.empty())
    baseline_.notes = {
        note(fmt::format("{} lacks {}, and was given a copy from the checkout", baseline_.name,
                         plan_.suite().without_secrets(list_of(suite_.borrowed, 10))))};
}

PlannedRun Side::run_of(const CellKey& cell, unsigned repeat) const {
  const auto setting = std::ranges::find(plan_.settings(), cell.second, &Setting::name);
  return {indexes_.at(cell.first), static_cast<size_t>(setting - plan_.settings().begin()), repeat};
}

bool Side::measure(const std::set<CellKey>& cells) {
  const bool is_first = repeats_.empty();
  std::vector<PlannedRun> runs;
  std::map<CellKey, Sampling> fresh;
  for (const CellKey& cell : cells) {
    if (!indexes_.contains(cell.first) || !repeats_.try_emplace(cell, plan_.repeats()).second)
      continue;
    for (unsigned repeat = 0; repeat < plan_.repeats(); ++repeat)
      runs.push_back(run_of(cell, repeat));
    fresh[cell] = Sampling::repeats;
  }
  std::mutex mutex;
  // The rest of its cases come later, a slice at a time.
  const size_t total = std::max(runs_done_ + runs.size(), plan_.cases().size() * plan_.repeats());
  size_t cached = 0;
  const auto take = [&](size_t /*index*/, Sample sample) {
    const std::lock_guard lock(mutex);
    context_.listener.progress(
        {"profiling the " + title_, runs_done_++, total, sample.label() + ", " + sample.setting});
    if (sample.is_reused) ++cached;
    Sample& place = repeats_.at({sample.key_of_case(), sample.setting}).at(sample.repeat);
    place = std::move(sample);
  };
  if (!measurer_.measure(runs, take)) return false;
  if (const size_t made = runs.size() - cached; is_first && cached > 0)
    context_.listener.remark(
        fmt::format("the base {} was profiled before, and comes from the cache{}", baseline_.name,
                    made == 0 ? "" : ", but for " + count_of(made, "run")));
  return settle(fresh);
}

bool Side::settle_again(const std::set<CellKey>& cells, Sampling had, Sampling wanted) {
  std::map<CellKey, Sampling> asked;
  for (const CellKey& cell : cells) {
    if (const CellTotals* known = totals(cell); known != nullptr && known->sampling == had)
      asked[cell] = wanted;
  }
  return settle(asked);
}

bool Side::settle(const std::map<CellKey, Sampling>& cells) {
  std::vector<SampledCell> sampled;
  for (const auto& [cell, other_side] : cells) {
    const Sample& first = repeats_.at(cell).at(0);
    const Samples usable = repeats_of(cell);
    if (first.is_skipped() || !indexes_.contains(cell.first)) continue;
    CaseBaseline& earlier = baseline_.cases[cell.first];
    if (std::optional<Finding> failure = use_of_checkout(usable)) {
      earlier = {{}, std::move(failure)};
      indexes_.erase(cell.first);
    } else if (!usable.empty()) {
      sampled.push_back({run_of(cell, 0), usable, other_side});
    } else if (!first.findings.empty() && !earlier.failure) {
      earlier.failure = failure_of_base(baseline_.name, first.case_id, first.findings[0]);
    }
  }
  std::vector<SampledCell*> open;
  for (SampledCell& cell : sampled) {
    if (indexes_.contains(cell.repeats[0]->key_of_case())) open.push_back(&cell);
  }
  if (!settle_totals(measurer_, open)) return false;
  for (SampledCell* cell : open)
    baseline_.cases[cell->repeats[0]->key_of_case()].cells[cell->repeats[0]->setting] =
        std::move(cell->totals);
  return true;
}

/// A path that is written out in a script or a build leads there from the base too.
std::optional<Finding> Side::use_of_checkout(const Samples& runs) {
  const Roots roots = tree_->roots();
  const auto failure = [&](const char* verb, const std::string& path) {
    return Finding{
        .message = fmt::format(
            "The base {} {} of the checkout, so it was not its own program that was measured.",
            verb, plan_.suite().without_secrets(shown_path(path))),
        .advice =
            "Use paths that are relative to the suite's folder, also in the build and in scripts."};
  };
  for (const Sample* run : runs) {
    for (const auto& [path, digest] : run->inputs->objects) {
      if (owner_of({.object = path}, {}, project_folders(roots.from)) == Owner::project &&
          !is_within(path, roots.to))
        return failure("ran", path);
    }
    for (const auto& [path, state] : run->inputs->opened) {
      const std::string own = roots.moved(path);
      if (own != path && !is_within(path, roots.to) && is_file(path) && is_file(own) &&
          files_.digest(own) != files_.digest(path))
        return failure("read", path);
    }
  }
  return std::nullopt;
}

}  // namespace samegrind
