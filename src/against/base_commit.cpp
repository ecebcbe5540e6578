#include "against/base_commit.h"

#include <fmt/format.h>

#include <algorithm>

#include "against/base_cache.h"
#include "against/base_suite.h"
#include "against/base_tree.h"
#include "against/build.h"
#include "against/earlier_results.h"
#include "base/error.h"
#include "base/phrases.h"
#include "golden/toolchain.h"
#include "matrix/identity.h"
#include "measure/libraries.h"
#include "measure/own_code.h"
#include "process/tool.h"
#include "store/breakdowns.h"
#include "store/suite_members.h"
#include "store/summary.h"
#include "suite/loader.h"

namespace samegrind {

namespace {

/// Nothing if the base has no such file, or none that this version reads.
std::optional<Suite> suite_in(const BaseTree& tree, const Suite& present, const Variables& given) {
  Variables defines;
  for (const auto& [name, value] : given) defines[name] = tree.relocated(value);
  try {
    return load_suite(tree.relocated(real_path(present.path)), defines);
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return std::nullopt;
  }
}

/// The base's own, since a change may lie in the flags that they give.
std::vector<Strings> build_of(const BaseTree& tree, const Suite& present,
                              const std::optional<Suite>& own_suite) {
  std::vector<Strings> commands = own_suite && own_suite->build
                                      ? *own_suite->build
                                      : present.build.value_or(std::vector<Strings>());
  for (Strings& words : commands) {
    for (std::string& word : words) word = tree.relocated(word);
  }
  return commands;
}

/// Make does not rebuild for other flags, so the checkout could keep those of an earlier commit.
std::vector<Strings> checkout_build_of(const Suite& suite) {
  std::optional<int64_t> edited = modification_time(suite.path);
  for (const std::string& name : list_folder(suite.folder)) {
    if (lower_case(name).ends_with("makefile") || name.ends_with(".mk"))
      edited = std::max(edited, modification_time(join_path(suite.folder, name)));
  }
  const auto is_stale = [&](const Program& program) {
    const Strings named = files_named_by(program);
    return std::any_of(named.begin(), named.end(), [&](const std::string& path) {
      return is_executable(path) && is_in_project(real_path(path), suite.folder) &&
             read_file(path, 4) == "\177ELF" && modification_time(path) <= edited;
    });
  };
  std::vector<Strings> commands = suite.build.value_or(std::vector<Strings>());
  for (Strings& words : commands) {
    if (words.at(0) == "make" &&
        std::any_of(suite.programs.begin(), suite.programs.end(), is_stale))
      words.insert(words.begin() + 1, "--always-make");
  }
  return commands;
}

/// What the runs needed outside the tree that they were built in.
FileDigests dependencies_of(const Matrix& matrix, const std::string& tree) {
  FileDigests dependencies;
  InputFiles now;
  const auto is_outside = [&](const std::string& path) {
    return path != tree && !path.starts_with(tree + "/") && path != loader_cache_path;
  };
  for (const Measurement* run : usable_among(matrix.runs)) {
    for (const FileDigests* files :
         {&run->inputs->objects, &run->inputs->others, &run->inputs->opened}) {
      for (const auto& [path, state] : *files) {
        // A link may lead out of the tree.
        const std::string key =
            is_outside(path) ? path : real_path(path) + (path.ends_with('/') ? "/" : "");
        if (!is_outside(key)) continue;
        if (key == path && files == &run->inputs->opened) {
          dependencies[key] = state;
        } else if (!dependencies.contains(key)) {
          dependencies[key] = now.state_of(key);
        }
      }
    }
  }
  return dependencies;
}

/// Whether the repository's files are those of its commit, with no others, ignored or not.
bool is_pristine(CommandRunner& runner, const std::string& repository, const Strings& own_folders) {
  const Printed status =
      run_tool(runner,
               {"git", "--no-optional-locks", "status", "--porcelain", "-z", "--ignored",
                "--untracked-files=normal", "--ignore-submodules=none"},
               repository);
  const Strings lines = split(status.output, {"\0", 1});
  // `git status` passes over a file that is marked `skip-worktree` or `assume-unchanged`.
  for (const std::string& line :
       split(run_tool(runner, {"git", "ls-files", "-v", "-z"}, repository).output, {"\0", 1})) {
    if (!line.starts_with("H ")) return false;
  }
  return status.succeeded() &&
         std::all_of(lines.begin(), lines.end(), [&](const std::string& line) {
           const std::string path =
               real_path(join_path(repository, line.substr(std::min<size_t>(3, line.size()))));
           return std::any_of(own_folders.begin(), own_folders.end(),
                              [&](const std::string& folder) {
                                return join_path(real_path(folder), "") == join_path(path, "");
                              });
         });
}

/// The base only has to run.
MatrixOptions base_options(const Plan& plan, const std::string& out, const BaseOptions& asked) {
  MatrixOptions options{.out = out, .remark = asked.remark};
  // To name a model would make it run for every program.
  if (plan.settings_of_shard().size() < plan.suite().settings.size()) {
    for (const Setting& setting : plan.settings_of_shard())
      options.selection.settings.push_back(setting.name);
  }
  options.selection.checks = {
      {"program", Level::off}, {"profiler", Level::off}, {"run", Level::error}};
  options.progress = [&asked](std::string_view text) {
    asked.progress("base: " + std::string(text));
  };
  options.json_of = [](const Report&) { return "{}\n"; };
  return options;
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

void BaseCommit::build_checkout(const Suite& suite) {
  if (executor_.cache().is_on() && is_pristine(executor_, repository_, options_.own_folders))
    pristine_ =
        trim(run_tool(executor_, {"git", "rev-parse", "--verify", "--quiet", "HEAD"}, repository_)
                 .output);
  options_.progress("building the checkout");
  if (const auto failure = run_build(executor_, checkout_build_of(suite), suite.folder))
    throw input_error(fmt::format("the checkout does not build: {}\n{}", failure->what,
                                  join(failure->last_words, "\n")));
}

Baseline BaseCommit::profile(const Plan& plan, const Profiler& profiler) {
  const std::vector<PlannedProgram>& programs = plan.programs();
  const auto is_judged = [](const PlannedProgram& planned) { return !planned.limits.empty(); };
  if (plan.runs_of_shard() == 0 || std::none_of(programs.begin(), programs.end(), is_judged))
    return {Baseline::Kind::commit, name_};
  require_programs_inside(plan);
  if (!pristine_.empty()) checkout_key_ = key_of(pristine_, plan, profiler);
  const Digest key = key_of(id_, plan, profiler);
  std::optional<Baseline> known = from_cache(key);
  if (known)
    options_.remark(
        fmt::format("the base {} was profiled before, and comes from the cache", name_));
  return known ? std::move(*known) : build_and_profile(plan, profiler, key);
}

void BaseCommit::remember_checkout(const Report& report) const {
  const auto is_broken = [](const Finding& finding) { return finding.check <= Check::format; };
  if (!checkout_key_ || !report.complete ||
      std::any_of(report.findings.begin(), report.findings.end(), is_broken))
    return;
  cache_base(executor_.cache(), *checkout_key_, {Report{report.matrix}},
             dependencies_of(report.matrix.value(), repository_));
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

Digest BaseCommit::key_of(const std::string& commit, const Plan& plan,
                          const Profiler& profiler) const {
  Hasher hasher;
  const auto add_all = [&](const Strings& texts) { hasher.add(join(texts, {"\0", 1})); };
  add_all({"a base", commit, real_path(plan.suite().path), profiler.path, profiler.version,
           profiler.why_no_tracer, std::to_string(plan.repeats()), own_build()});
  add_all(build_variables());
  add_all(development_packages());
  for (const Strings& words : plan.suite().build.value_or(std::vector<Strings>())) add_all(words);
  for (const auto& [name, value] : options_.defines) add_all({name, value});
  for (const Setting& setting : plan.suite().settings)
    hasher.add(identity_of(setting, IdentityOn::this_machine));
  for (const Setting& setting : plan.settings_of_shard()) hasher.add(setting.name);
  for (const Program& program : plan.suite().programs) hasher.add(program.name);
  for (size_t i = 0; i < plan.programs().size(); ++i) {
    const Program& program = *plan.programs()[i].program;
    if (plan.cells_of(i) == 0 || plan.programs()[i].limits.empty()) continue;
    hasher.add(identity_of(program, IdentityOn::this_machine));
    for (const Setting& setting : plan.settings_of_shard())
      hasher.add(processor_identity(program, setting));
    // The compiler that has just built the checkout would also build the base.
    hasher.add(
        compilers_text(compilers_named_by({files_named_by(program)}, executor_.symbolizer())));
  }
  return hasher.finish();
}

std::optional<Baseline> BaseCommit::from_cache(const Digest& key) const {
  try {
    const std::string folder = join_path(results_.path(), "cached");
    if (!restore_base(executor_.cache(), key, folder)) return std::nullopt;
    return baseline_of(results_in(folder), Baseline::Kind::commit, name_);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Baseline BaseCommit::failed(const Plan& plan, const ProgramBaseline& failure) const {
  Baseline baseline{Baseline::Kind::commit, name_};
  for (const PlannedProgram& planned : plan.programs())
    baseline.programs[planned.program->name] = failure;
  return baseline;
}

Baseline BaseCommit::build_and_profile(const Plan& plan, const Profiler& profiler,
                                       const Digest& key) {
  options_.progress("building the base " + name_);
  const Suite& present = plan.suite();
  const BaseTree tree(executor_, repository_, id_);
  if (tree.path().size() != repository_.size())
    options_.remark(
        "no folder with a path as short as the checkout's can be made, so the base may differ by a "
        "few instructions");
  make_folders(tree.relocated(present.folder));
  if (auto failure =
          run_build(executor_, build_of(tree, present, suite_in(tree, present, options_.defines)),
                    tree.relocated(present.folder))) {
    const Strings& missing = tree.missing_submodules();
    if (!missing.empty())
      failure->last_words.push_back("Submodules that are not checked out here: " +
                                    list_of(missing));
    return failed(plan,
                  {.failure = fmt::format("The base {} does not build: {}.", name_, failure->what),
                   .details = failure->last_words,
                   .advice = "`build` must work in a fresh checkout. If it is the base that is "
                             "broken, choose another, or give --check regression=warn."});
  }

  const std::optional<Suite> own_suite = suite_in(tree, present, options_.defines);
  const BaseSuite base = base_suite_of(plan, tree, own_suite, profiler.path, executor_);
  if (base.suite.programs.empty())
    return {.kind = Baseline::Kind::commit, .name = name_, .listed = base.listed};
  const std::string out = join_path(results_.path(), "base");
  Results results{run_matrix(base.suite, base_options(plan, out, options_), executor_)};
  if (!results.report.complete) throw machine_error("the base was interrupted");
  Matrix& matrix = results.report.matrix.value();

  FileDigests dependencies = dependencies_of(matrix, tree.path());
  for (const Measurement* run : usable_among(matrix.runs)) {
    for (const auto& [object, digest] : run->inputs->objects) {
      if (!is_in_project(object, repository_)) continue;
      return failed(
          plan,
          {.failure = fmt::format(
               "The base ran {} of the checkout, so it was not its own program that was measured.",
               shown_path(object)),
           .advice = "Use paths that are relative to the suite's folder, also in the build and in "
                     "scripts."});
    }
  }
  for (const std::string& path : base.borrowed) dependencies[path] = InputFiles().state_of(path);
  for (const auto& [program, units] : base.listed) {
    if (!is_among(program, matrix.programs)) matrix.programs.push_back(program);
    if (!units.empty()) matrix.units[program] = units;
  }
  if (!has_error(results.report.findings) && executor_.cache().is_on() &&
      !cache_base(executor_.cache(), key, results, dependencies))
    options_.remark("the base is not cached, since the cache's folder cannot be written");
  return baseline_of(std::move(results), Baseline::Kind::commit, name_);
}

}  // namespace samegrind
