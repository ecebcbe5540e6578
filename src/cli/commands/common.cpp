#include "cli/commands/common.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstdio>

#include "base/cpu_quota.h"
#include "base/escape.h"
#include "base/phrases.h"
#include "base/process/interrupt.h"
#include "base/temporary.h"
#include "engine/executor.h"
#include "report/page.h"
#include "report/progress_line.h"
#include "suite/values.h"

namespace samegrind {
namespace {

unsigned core_count() {
  static const unsigned count = std::min(static_cast<unsigned>(tbb::info::default_concurrency()),
                                         cpu_quota().value_or(UINT32_MAX));
  return count;
}

Suite load(const Options& options) {
  if (!options.command.empty()) {
    if (!options.suite.empty())
      throw input_error(
          fmt::format("{} takes a suite or a command after --, not both", options.verb));
    if (!options.defines.empty())
      throw input_error("--define needs a suite, whose variables it sets");
    return suite_for_command(options.command);
  }
  if (options.suite.empty() && !path_exists(default_suite)) {
    throw input_error(fmt::format(
        "there is no {} here; write one with `samegrind init -- CMD`, or try `samegrind {} -- CMD`",
        default_suite, options.verb));
  }
  const std::string path = options.suite.empty() ? default_suite : options.suite;
  if (is_file(path) && read_file(path, 4) == "\177ELF") {
    throw input_error(
        fmt::format("{0} is a program, not a suite; profile it with `samegrind {1} -- {0}`", path,
                    options.verb));
  }
  return load_suite(path, defines_of(options));
}

/// Valgrind would write one into the results folder, with the program's environment in it.
void forbid_core_dumps() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &limit);
}

}  // namespace

unsigned jobs_of(const Options& options) { return options.jobs != 0 ? options.jobs : core_count(); }

Cache cache_of(const Options& options) {
  return Cache(options.cache.empty() ? usual_cache_folder() : options.cache);
}

Levels levels_of(const Options& options) {
  Levels levels;
  for (const std::string& text : options.checks) {
    const auto [name, level] = name_and_value(text, "--check", "NAME=LEVEL");
    for (const auto& problem : {check_name_problem(name), level_problem(level)}) {
      if (problem) throw input_error("--check: " + *problem);
    }
    levels[name] = parse_level(level).value_or(Level::error);
  }
  return levels;
}

std::pair<std::string, std::string> name_and_value(const std::string& text, std::string_view option,
                                                   std::string_view shape) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw input_error(fmt::format("{}: expected {}, found {}", option, shape, in_quotes(text)));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void with_threads(unsigned jobs, const std::function<void()>& work) {
  tbb::task_arena(static_cast<int>(std::min(jobs, core_count()))).execute(work);
}

void for_each_index(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::optional<Error>> errors(count);
  tbb::parallel_for(size_t{0}, count, [&](size_t i) {
    try {
      work(i);
    } catch (const Error& error) {
      errors[i] = error;
    }
  });
  for (const std::optional<Error>& error : errors) {
    if (error) throw Error(*error);
  }
}

void with_executor(const Options& options, const std::function<void(Executor&)>& work) {
  remove_abandoned_folders();
  with_threads(jobs_of(options), [&] {
    ProcessExecutor executor(jobs_of(options), cache_of(options));
    work(executor);
  });
}

void with_progress(const Options& options,
                   const std::function<void(Executor&, const ShowProgress&)>& work) {
  catch_interrupts();
  with_executor(options, [&](Executor& executor) {
    ProgressLine line;
    work(executor, [&](const Progress& progress) { line.show(progress); });
  });
}

void print_diagnostic(std::string_view message) {
  for (std::string lead = "samegrind: "; !message.empty(); lead = "  ") {
    std::fputs((harmless_line(lead.append(take_line(message))) + "\n").c_str(), stderr);
  }
}

ExitStatus status_of(Verdict verdict) {
  if (verdict == Verdict::incomplete) return ExitStatus::unfinished;
  return verdict == Verdict::pass ? ExitStatus::passed : ExitStatus::failed;
}

Suite suite_of(const Options& options) {
  Suite suite = load(options);
  if (!suite.secrets.empty()) forbid_core_dumps();
  if (options.repeats != 0) suite.repeats = options.repeats;
  if (!options.valgrind.empty()) suite.profiler = options.valgrind;
  const auto apply = [&](Program& program) {
    if (!options.timeout.empty())
      program.timeout = read_duration({Yaml::Kind::scalar, "--timeout", options.timeout});
    if (!options.engine.empty())
      program.engine = static_cast<EngineName>(
          read_choice({Yaml::Kind::scalar, "--engine", options.engine}, "it", engine_names()));
  };
  for (Program& program : suite.programs) apply(program);
  if (suite.discovery) apply(suite.discovery->defaults);
  return suite;
}

Invocation invocation_of(const Options& options, const Suite& suite) {
  Invocation invocation{{options.self, options.verb}, options.command};
  if (!options.suite.empty()) invocation.words.push_back(options.suite);
  for (const auto& [name, value] : defines_of(options)) {
    if (suite.secrets.contains(name)) {
      invocation.secret_names.push_back(name);
    } else {
      invocation.add("--define", fmt::format("{}={}", name, value));
    }
  }
  invocation.add("--valgrind", options.valgrind);
  invocation.add("--engine", options.engine);
  invocation.add("--timeout", options.timeout);
  if (options.repeats != 0) invocation.add("--repeats", std::to_string(options.repeats));
  for (const std::string& check : options.checks) invocation.add("--check", check);
  if (options.strict) invocation.words.emplace_back("--strict");
  return invocation;
}

Variables defines_of(const Options& options) {
  Variables defines;
  for (const std::string& text : options.defines) {
    const auto [name, value] = name_and_value(text, "--define", "NAME=VALUE");
    defines[name] = value;
  }
  return defines;
}

Selection chosen_by(const Options& options) {
  return {.programs = options.programs,
          .settings = options.settings,
          .checks = levels_of(options),
          .strict = options.strict,
          .measurements = options.measurements};
}

}  // namespace samegrind
