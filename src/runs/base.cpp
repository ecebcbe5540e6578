#include "runs/base.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/earlier_results.h"
#include "runs/trees/build.h"
#include "suite/loader.h"

namespace samegrind {
namespace {

/// Nothing if the base has no such file, or none that this version reads.
std::optional<Suite> suite_in(const Tree& tree, const Suite& present, const Variables& given) {
  try {
    return load_suite(tree.roots().moved(real_path(present.path)), tree.roots().moved(given));
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return std::nullopt;
  }
}

/// Otherwise the base would run the checkout's program, and always agree with it.
void require_programs_inside(const Plan& plan, const std::string& repository) {
  for (const PlannedCase& planned : plan.cases()) {
    const Program& program = *planned.program;
    const Strings named = files_named_by(program);
    const auto is_inside = [&](const std::string& path) {
      return real_path(path).starts_with(repository + "/");
    };
    // An interpreter or a wrapper may be installed anywhere.
    const auto is_code_inside = [&](const std::string& path) {
      return is_inside(path) && is_executable(path);
    };
    if (planned.limits.empty() || is_machine(owner_of({.object = program.executable})) ||
        is_inside(program.executable) || std::ranges::any_of(named, is_code_inside))
      continue;
    throw input_error(
        fmt::format("--against: {} lies outside the repository, so the base cannot have one of its "
                    "own; build it inside, or use --baseline",
                    program.executable));
  }
}

Finding failure_of_base(const std::string& name, const CaseId& id, const Finding& cause) {
  Finding failure = failure_in_baseline(name, id, cause);
  if (!failure.advisory)
    failure.advice +=
        " A base has only the files that are committed, built, or named in `command`.";
  return failure;
}

}  // namespace

Base::Base(const Suite& suite, const std::string& ref, Variables defines, Executor& executor,
           Listener listener)
    : repository_(repository_around(suite.folder).value_or("")),
      defines_(std::move(defines)),
      executor_(executor),
      listener_(std::move(listener)) {
  if (suite.path.empty())
    throw input_error(
        "--against needs a suite, whose `build` says how to build the base; `samegrind init -- "
        "CMD` writes one");
  if (!suite.build)
    throw input_error(fmt::format(
        "--against needs to know how to build the base; add a line such as `build: [make]` to {}",
        suite.path));
  if (repository_.empty())
    throw input_error(
        fmt::format("--against needs a git repository, and {} lies in none", suite.path));
  commit_ = resolve_commit(executor_, repository_, ref);
  baseline_.name =
      commit_.starts_with(ref) ? commit_.substr(0, 10) : fmt::format("{} ({:.10})", ref, commit_);
  baseline_.is_built_here = true;
  checkout_ = unedited_commit(executor_, repository_);
}

Base::Base(const Base& base, std::unique_ptr<Tree> built)
    : repository_(base.repository_),
      commit_(base.commit_),
      defines_(base.defines_),
      executor_(base.executor_),
      listener_{base.listener_.progress},
      tree_(std::move(built)) {}

void Base::build_checkout(const Suite& suite) {
  listener_.progress("building the checkout");
  std::unique_ptr<Tree> fresh =
      samegrind::build_checkout(suite, repository_, executor_, baseline_.notes);
  if (!fresh) return;
  fresh_build_.reset(new Base(*this, std::move(fresh)));
  baseline_.fresh_build = &fresh_build_->baseline_;
}

void Base::prepare(const Plan& plan, const Profiler& profiler) {
  checkout_plan_ = &plan;
  const auto is_judged = [](const PlannedCase& planned) {
    return !planned.limits.empty() && planned.subject->can_run();
  };
  if (plan.runs_of_shard() == 0 || std::ranges::none_of(plan.cases(), is_judged)) return;
  require_programs_inside(plan, repository_);
  if (fresh_build_) fresh_build_->prepare(plan, profiler);
  Strings borrowed;
  if (const std::optional<Finding> failure = tree_ ? std::nullopt : build(borrowed)) {
    for (const PlannedCase& planned : plan.cases())
      baseline_.cases[planned.program->name].failure = failure;
    return;
  }
  const Tree& tree = *tree_;
  suite_ =
      base_suite_of(plan, tree, suite_in(tree, plan.suite(), defines_), profiler.path, executor_);
  baseline_.listed = suite_.listed;
  for (const auto& [key, problem] : suite_.problems)
    baseline_.cases[key].failure = failure_of_base(baseline_.name, {}, problem);
  for (const std::string& path : borrowed) suite_.borrowed.push_back(shown_path(path));
  if (!suite_.borrowed.empty())
    baseline_.notes.push_back(
        note(fmt::format("{} lacks {}, and was given a copy from the checkout", baseline_.name,
                         plan.suite().without_secrets(list_of(suite_.borrowed, 10)))));

  // The base only has to run. Its totals are planned as if they were judged, like the checkout's.
  const Levels checks = {{"program", Level::off},
                         {"profiler", Level::off},
                         {"run", Level::error},
                         {"regression", Level::warning}};
  const Plan& own = plan_.emplace(suite_.suite, Selection{.checks = checks, .baseline = commit_},
                                  !profiler.tracer.empty());
  for (size_t i = 0; i < own.cases().size(); ++i) indexes_[own.cases()[i].subject->key()] = i;
  Listener listener{
      [this](std::string_view text) { listener_.progress("base: " + std::string(text)); }};
  if (listener_.explanation)
    listener.explanation = [this](std::string_view text) {
      listener_.explanation("the base " + std::string(text));
    };
  measurer_.emplace(
      own, profiler,
      store_.emplace(own, tree, profiler, executor_, results_.path() + "/base", Reuse::cache),
      executor_, listener);
}

std::optional<Finding> Base::build(Strings& borrowed) {
  listener_.progress("building the base " + baseline_.name);
  const Tree& tree = *(tree_ = std::make_unique<Tree>(executor_, repository_, commit_));
  const Suite& present = checkout_plan_->suite();
  const std::optional<Suite> own_suite = suite_in(tree, present, defines_);
  if (tree.path().size() != repository_.size())
    listener_.remark(
        "no folder with a path as short as the checkout's can be made, so the base may differ by a "
        "few instructions");
  // The base's own commands, since a change may lie in the flags that they give.
  const auto& commands = own_suite && own_suite->build ? own_suite->build : present.build;
  auto failure = build_in(tree.roots(), present, commands.value_or(std::vector<BuildCommand>()),
                          executor_, borrowed);
  if (!failure) return std::nullopt;
  if (const Strings& missing = tree.missing_submodules(); !missing.empty())
    failure->last_words.push_back("Submodules that are not checked out here: " + list_of(missing));
  return Finding{
      .message = fmt::format("The base {} does not build: {}.", baseline_.name, failure->what),
      .details = failure->last_words,
      .advice =
          "`build` must work in a fresh checkout. If it is the base that is broken, choose "
          "another, or give --check regression=warn."};
}

std::optional<Base::Cell> Base::cell_of(const PlannedRun& run) const {
  const size_t* subject = find_value(indexes_, checkout_plan_->cases()[run.subject].subject->key());
  if (subject == nullptr) return std::nullopt;
  const std::vector<Setting>& all = plan_.value().settings();
  const auto setting =
      std::ranges::find(all, checkout_plan_->settings()[run.setting].name, &Setting::name);
  return Cell(*subject, static_cast<size_t>(setting - all.begin()));
}

const CellTotals* Base::totals_for(const PlannedRun& run) const {
  return baseline_.totals(checkout_plan_->cases()[run.subject].subject->key(),
                          checkout_plan_->settings()[run.setting].name);
}

bool Base::measure(const std::vector<PlannedRun>& runs) {
  if (fresh_build_ && !fresh_build_->measure(runs)) return false;
  const bool is_first = repeats_.empty();
  std::vector<PlannedRun> own;
  std::map<Cell, Sampling> cells;
  for (const PlannedRun& run : runs) {
    const std::optional<Cell> cell = cell_of(run);
    if (!cell) continue;
    own.push_back({cell->first, cell->second, run.repeat});
    repeats_[*cell].resize(checkout_plan_->repeats());
    cells[*cell] = Sampling::repeats;
  }
  if (own.empty()) return true;
  std::mutex mutex;
  size_t done = 0;
  size_t made = 0;
  const auto take = [&](size_t i, Sample sample) {
    const std::lock_guard lock(mutex);
    listener_.progress(
        fmt::format("base: [{}/{}] {}, {}", ++done, own.size(), sample.label(), sample.setting));
    made += sample.is_reused ? 0 : 1;
    repeats_.at({own[i].subject, own[i].setting}).at(own[i].repeat) = std::move(sample);
  };
  if (!measurer_.value().measure(own, take)) return false;
  if (is_first && made < own.size())
    listener_.remark(fmt::format("the base {} was profiled before, and comes from the cache{}",
                                 baseline_.name,
                                 made == 0 ? "" : ", but for " + count_of(made, "run")));
  return settle(cells);
}

bool Base::settle(const std::map<Cell, Sampling>& cells) {
  std::vector<SampledCell> sampled;
  for (const auto& [cell, other_side] : cells) {
    const std::vector<Sample>& repeats = repeats_.at(cell);
    const Samples usable = usable_among(repeats);
    if (repeats[0].is_skipped()) continue;
    CaseBaseline& earlier = baseline_.cases[repeats[0].key_of_case()];
    if (std::optional<Finding> failure = use_of_checkout(usable)) {
      earlier = {{}, std::move(failure)};
      indexes_.erase(repeats[0].key_of_case());
    } else if (!usable.empty()) {
      sampled.push_back({{cell.first, cell.second}, usable, other_side});
    } else if (!repeats[0].findings.empty() && !earlier.failure) {
      earlier.failure = failure_of_base(baseline_.name, repeats[0].case_id, repeats[0].findings[0]);
    }
  }
  std::vector<SampledCell*> open;
  for (SampledCell& cell : sampled) {
    if (indexes_.contains(cell.repeats[0]->key_of_case())) open.push_back(&cell);
  }
  if (!open.empty() && !settle_totals(measurer_.value(), open)) return false;
  for (SampledCell* cell : open)
    baseline_.cases[cell->repeats[0]->key_of_case()].cells[cell->repeats[0]->setting] =
        std::move(cell->totals);
  return true;
}

bool Base::settle_again(const std::vector<SampledCell*>& cells, Sampling had, Sampling wanted) {
  std::map<Cell, Sampling> asked;
  for (const SampledCell* cell : cells) {
    const CellTotals* totals = totals_for(cell->first);
    if (totals != nullptr && totals->sampling == had) asked[cell_of(cell->first).value()] = wanted;
  }
  return settle(asked) && (!fresh_build_ || fresh_build_->settle_again(cells, had, wanted));
}

bool Base::settle_both_sides(Measurer& checkout, const std::vector<SampledCell*>& cells) {
  std::vector<SampledCell*> some = cells;
  std::erase_if(some, [&](const SampledCell* cell) {
    return !checkout.has_tracer() || !cell->needs_further_runs();
  });
  if (!settle_again(some, Sampling::repeats, Sampling::pinned)) return false;
  for (SampledCell* cell : cells) cell->hold_against(totals_for(cell->first));
  if (!settle_totals(checkout, cells)) return false;
  // The pins may break the checkout, though the base bears them.
  some = cells;
  std::erase_if(some,
                [](const SampledCell* cell) { return cell->totals.sampling == Sampling::pinned; });
  return settle_again(some, Sampling::pinned, Sampling::unpinned);
}

void Base::finish() {
  if (measurer_ && !measurer_->finish())
    listener_.remark("the base is not cached, since the cache's folder cannot be written");
}

/// A path that is written out in a script or a build leads there from the base too.
std::optional<Finding> Base::use_of_checkout(const Samples& runs) {
  const Roots roots = tree_->roots();
  const auto failure = [&](const char* verb, const std::string& path) {
    return Finding{
        .message = fmt::format(
            "The base {} {} of the checkout, so it was not its own program that was measured.",
            verb, checkout_plan_->suite().without_secrets(shown_path(path))),
        .advice =
            "Use paths that are relative to the suite's folder, also in the build and in scripts."};
  };
  for (const Sample* run : runs) {
    for (const auto& [path, digest] : run->inputs->objects) {
      if (owner_of({.object = path}, {}, project_folders(repository_)) == Owner::project &&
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
