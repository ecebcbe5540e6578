#include "against/base_commit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "against/base_cache.h"
#include "against/base_suite.h"
#include "against/base_tree.h"
#include "against/build.h"
#include "against/earlier_results.h"
#include "base/error.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "matrix/identity.h"
#include "matrix/input_files.h"
#include "matrix/sampling.h"
#include "measure/libraries.h"
#include "measure/own_code.h"
#include "process/tool.h"
#include "store/suite_members.h"
#include "suite/loader.h"

namespace samegrind {

namespace {

/// Nothing if the base has no such file, or none that this version reads.
std::optional<Suite> suite_in(const BaseTree& tree, const Suite& present, const Variables& given) {
  try {
    return load_suite(tree.roots().moved(real_path(present.path)), tree.roots().moved(given));
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return std::nullopt;
  }
}

/// Make knows only the dependencies that its file lists, and neither flags nor variables are among
/// those. Nothing if the suite does not run it, or there is no earlier build.
std::optional<std::vector<BuildCommand>> full_build_of(const Suite& suite) {
  const auto is_built = [](const Program& program) { return program.unusable.empty(); };
  if (!suite.discovery && std::none_of(suite.programs.begin(), suite.programs.end(), is_built))
    return std::nullopt;
  std::vector<BuildCommand> commands = suite.build.value_or(std::vector<BuildCommand>());
  bool has_make = false;
  for (auto& [words, written] : commands) {
    if (file_name(words.at(0)) != "make") continue;
    words.insert(words.begin() + 1, "--always-make");
    has_make = true;
  }
  return has_make ? std::optional(commands) : std::nullopt;
}

/// Empty if a file that git tracks has been edited.
std::string commit_of_checkout(CommandRunner& runner, const std::string& repository) {
  const auto ask = [&](const Strings& words) { return run_tool(runner, words, repository); };
  const Printed status = ask({"git", "--no-optional-locks", "status", "--porcelain",
                              "--untracked-files=no", "--ignore-submodules=untracked"});
  // `git status` passes over a file that is marked `skip-worktree` or `assume-unchanged`.
  const Strings files = split(ask({"git", "ls-files", "-v", "-z"}).output, {"\0", 1});
  const auto is_watched = [](const std::string& line) { return line.starts_with("H "); };
  if (!status.succeeded() || !status.output.empty() ||
      !std::all_of(files.begin(), files.end(), is_watched))
    return "";
  return std::string(trim(ask({"git", "rev-parse", "--verify", "--quiet", "HEAD"}).output));
}

/// Empty for all that the suite has, so that `auto` still chooses among them.
Strings settings_named_by(const Plan& plan) {
  std::set<std::string> names;
  for (const Setting& setting : plan.settings_of_shard()) names.insert(setting.name);
  return names.size() < plan.suite().settings.size() ? Strings(names.begin(), names.end())
                                                     : Strings();
}

}  // namespace

BaseCommit::BaseCommit(const Suite& suite, BaseOptions options, Executor& executor)
    : options_(std::move(options)),
      executor_(executor),
      repository_(repository_around(suite.folder).value_or("")) {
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
  id_ = resolve_commit(executor_, repository_, options_.ref);
  name_ = id_.starts_with(options_.ref) ? id_.substr(0, 10)
                                        : fmt::format("{} ({:.10})", options_.ref, id_);
}

Report BaseCommit::judge(const Suite& suite, const std::function<Suite()>& reload,
                         MatrixOptions matrix) {
  build_checkout(suite);
  matrix.selection.baseline = id_;
  matrix.invocation.add("--against", id_.substr(0, 12));
  matrix.baseline = std::bind_front(&BaseCommit::profile, this);
  matrix.extend_baseline = std::bind_front(&BaseCommit::extend, this);
  Report report = run_matrix(reload(), matrix, executor_);
  const Selection& selection = matrix.selection;
  if (selection.programs.empty() && selection.measurements.empty() && !selection.shard)
    remember_checkout(report);
  return report;
}

void BaseCommit::build_checkout(const Suite& suite) {
  if (executor_.cache().is_on()) checkout_commit_ = commit_of_checkout(executor_, repository_);
  options_.progress("building the checkout");
  // Remaking everything can need tools that an ordinary build does not, such as automake.
  if (const auto full = full_build_of(suite); full && !run_build(executor_, *full, suite.folder))
    return;
  if (const auto failure =
          run_build(executor_, suite.build.value_or(std::vector<BuildCommand>()), suite.folder))
    throw input_error(fmt::format("the checkout does not build: {}\n{}", failure->what,
                                  suite.without_secrets(join(failure->last_words, "\n"))));
}

Baseline BaseCommit::profile(const Plan& plan, const Profiler& profiler) {
  profiler_ = profiler;
  present_ = plan.suite();
  present_.programs.clear();
  for (const PlannedProgram& planned : plan.programs()) {
    if (!planned.limits.empty() && planned.program->can_run())
      present_.programs.push_back(*planned.program);
  }
  if (plan.runs_of_shard() == 0 || present_.programs.empty())
    return {Baseline::Kind::commit, name_};
  require_programs_inside(plan);
  const Strings settings = settings_named_by(plan);
  if (!checkout_commit_.empty())
    cached_checkout_.emplace(
        cached(checkout_commit_, repository_, present_.programs, settings, {}));

  if (const std::optional<ProgramBaseline> failure = build()) return failed(*failure);
  const BaseTree& tree = tree_.value();
  base_ = base_suite_of(plan, tree, suite_in(tree, present_, options_.defines), profiler.path,
                        executor_);
  Baseline baseline = base_.suite.programs.empty() ? Baseline{Baseline::Kind::commit, name_}
                                                   : measure(base_.suite, settings, {});
  baseline.listed = base_.listed;
  if (!base_.borrowed.empty())
    baseline.notices.push_back(fmt::format("{} lacks {}, and was given a copy from the checkout",
                                           name_,
                                           present_.without_secrets(list_of(base_.borrowed, 10))));
  return baseline;
}

void BaseCommit::extend(const CellSampling& cells, Baseline& baseline) {
  std::set<std::string> programs;
  std::set<std::string> settings;
  for (const auto& [cell, sampling] : cells) {
    programs.insert(cell.first);
    settings.insert(cell.second);
  }
  Suite suite = base_.suite;
  std::erase_if(suite.programs,
                [&](const Program& program) { return !programs.contains(program.id()); });
  const Baseline more = measure(suite, {settings.begin(), settings.end()}, cells);
  for (const std::string& id : programs) {
    const auto is_wanted = [&](const Measurement& run) {
      return cells.contains({id, run.setting});
    };
    std::vector<Measurement>& runs = baseline.programs[id].runs;
    const std::vector<Measurement> made = value_or_empty(more.programs, id).runs;
    std::erase_if(runs, is_wanted);
    std::copy_if(made.begin(), made.end(), std::back_inserter(runs), is_wanted);
  }
}

void BaseCommit::remember_checkout(const Report& report) const {
  const auto is_broken = [](const Finding& finding) { return finding.check <= Check::format; };
  const auto follows_its_base = [](const Measurement* run) {
    return run->sampling != Sampling::none && !has_settled_totals(*run);
  };
  const Measurements runs = usable_among(report.matrix.value().runs);
  if (!cached_checkout_ || !report.complete ||
      std::any_of(report.findings.begin(), report.findings.end(), is_broken) ||
      std::any_of(runs.begin(), runs.end(), follows_its_base))
    return;
  std::ignore = cached_checkout_->keep({Report{report.matrix}, {.counting = counting_version}});
}

/// Otherwise the base would run the checkout's program, and always agree with it.
void BaseCommit::require_programs_inside(const Plan& plan) const {
  for (const PlannedProgram& planned : plan.programs()) {
    const Program& program = *planned.program;
    const Strings named = files_named_by(program);
    const auto is_inside = [&](const std::string& path) {
      return real_path(path).starts_with(repository_ + "/");
    };
    // An interpreter or a wrapper may be installed anywhere.
    const auto is_code_inside = [&](const std::string& path) {
      return is_inside(path) && is_executable(path);
    };
    if (planned.limits.empty() || is_system_program(program.executable) ||
        is_inside(program.executable) || std::any_of(named.begin(), named.end(), is_code_inside))
      continue;
    throw input_error(
        fmt::format("--against: {} lies outside the repository, so the base cannot have one of its "
                    "own; build it inside, or use --baseline",
                    program.executable));
  }
}

CachedBase BaseCommit::cached(const std::string& commit, const std::string& root,
                              const std::vector<Program>& programs, const Strings& settings,
                              const CellSampling& cells) const {
  Hasher hasher;
  const auto add_all = [&](const Strings& texts) { hasher.add(join(texts, {"\0", 1})); };
  add_all({"a base", commit, std::to_string(root.size()), profiler_.path, profiler_.version,
           profiler_.why_no_tracer, std::to_string(present_.repeats), own_build()});
  add_all(settings);
  for (const auto& [cell, sampling] : cells) add_all({cell.first, cell.second, name_of(sampling)});
  for (const Setting& setting : present_.settings)
    hasher.add(identity_of(setting, IdentityOn::this_machine));
  for (const Program& program : programs) {
    hasher.add(identity_of(Roots{root, repository_}.moved(program), IdentityOn::this_machine));
    for (const Setting& setting : present_.settings)
      hasher.add(processor_identity(program, setting));
  }
  return {executor_.cache(), hasher.finish(), root, options_.defines};
}

Baseline BaseCommit::failed(const ProgramBaseline& failure) const {
  Baseline baseline{Baseline::Kind::commit, name_};
  for (const Program& program : present_.programs) baseline.programs[program.name] = failure;
  return baseline;
}

std::optional<ProgramBaseline> BaseCommit::build() {
  options_.progress("building the base " + name_);
  const BaseTree& tree = tree_.emplace(executor_, repository_, id_);
  if (tree.path().size() != repository_.size())
    options_.remark(
        "no folder with a path as short as the checkout's can be made, so the base may differ by a "
        "few instructions");
  const std::string folder = tree.roots().moved(present_.folder);
  make_folders(folder);
  // The base's own commands, since a change may lie in the flags that they give.
  const std::optional<Suite> own_suite = suite_in(tree, present_, options_.defines);
  std::vector<BuildCommand> commands =
      (own_suite && own_suite->build ? own_suite->build : present_.build)
          .value_or(std::vector<BuildCommand>());
  for (auto& [words, written] : commands) {
    for (std::string& word : words) word = tree.roots().moved(word);
  }
  auto failure = run_build(executor_, commands, folder, build_variables_in(tree.roots()));
  if (!failure) return std::nullopt;
  for (std::string& line : failure->last_words) line = present_.without_secrets(line);
  if (const Strings& missing = tree.missing_submodules(); !missing.empty())
    failure->last_words.push_back("Submodules that are not checked out here: " + list_of(missing));
  return ProgramBaseline{
      .failure = fmt::format("The base {} does not build: {}.", name_, failure->what),
      .details = failure->last_words,
      .advice =
          "`build` must work in a fresh checkout. If it is the base that is broken, choose "
          "another, or give --check regression=warn."};
}

/// A path that is written out in a script or a build leads there from the base too.
std::optional<ProgramBaseline> BaseCommit::use_of_checkout(const Matrix& matrix) const {
  const Roots roots = tree_.value().roots();
  InputFiles files;
  const auto failure = [&](const char* verb, const std::string& path) {
    return ProgramBaseline{
        .failure = fmt::format(
            "The base {} {} of the checkout, so it was not its own program that was measured.",
            verb, present_.without_secrets(shown_path(path))),
        .advice =
            "Use paths that are relative to the suite's folder, also in the build and in scripts."};
  };
  for (const Measurement* run : usable_among(matrix.runs)) {
    for (const auto& [path, digest] : run->inputs->objects) {
      if (is_in_project(path, repository_) && !is_within(path, roots.to))
        return failure("ran", path);
    }
    for (const auto& [path, state] : run->inputs->opened) {
      const std::string own = roots.moved(path);
      if (own != path && !is_within(path, roots.to) && is_file(path) && is_file(own) &&
          files.digest(own) != files.digest(path))
        return failure("read", path);
    }
  }
  return std::nullopt;
}

Baseline BaseCommit::measure(const Suite& suite, const Strings& settings,
                             const CellSampling& cells) {
  const CachedBase entry = cached(id_, tree_.value().path(), suite.programs, settings, cells);
  const auto new_folder = [&] {
    return join_path(results_.path(), std::to_string(++results_made_));
  };
  if (std::optional<Results> known = entry.restore(new_folder())) {
    if (cells.empty())
      options_.remark(
          fmt::format("the base {} was profiled before, and comes from the cache", name_));
    return baseline_of(std::move(*known), Baseline::Kind::commit, name_);
  }

  // The base only has to run. Its totals are planned as if they were judged, like the checkout's.
  MatrixOptions options{.out = new_folder(), .remark = options_.remark, .other_side = cells};
  options.selection.settings = settings;
  options.selection.baseline = "none";
  options.selection.checks = {{"program", Level::off},
                              {"profiler", Level::off},
                              {"run", Level::error},
                              {"regression", Level::warning}};
  options.progress = [&](std::string_view text) {
    options_.progress("base: " + std::string(text));
  };
  options.json_of = [](const Report&) { return "{}\n"; };
  Results results{run_matrix(suite, options, executor_), {.counting = counting_version}};
  if (!results.report.complete) throw machine_error("the base was interrupted");
  if (const auto failure = use_of_checkout(results.report.matrix.value())) return failed(*failure);
  if (!has_error(results.report.findings) && executor_.cache().is_on() && !entry.keep(results))
    options_.remark("the base is not cached, since the cache's folder cannot be written");
  return baseline_of(std::move(results), Baseline::Kind::commit, name_);
}

}  // namespace samegrind
