#include "cli/commands/common.h"

#include <fmt/format.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/cpu_quota.h"
#include "base/escape.h"
#include "base/phrases.h"
#include "engine/executor.h"

namespace samegrind {
namespace {

unsigned core_count() {
  static const unsigned count = std::min(static_cast<unsigned>(tbb::info::default_concurrency()),
                                         cpu_quota().value_or(UINT32_MAX));
  return count;
}

}  // namespace

unsigned jobs_of(const CommonOptions& options) {
  return options.jobs != 0 ? options.jobs : core_count();
}

Cache cache_of(const CommonOptions& options) {
  return Cache(options.cache.empty() ? usual_cache_folder() : options.cache);
}

Levels levels_of(const CommonOptions& options) {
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

void with_executor(const CommonOptions& options, const std::function<void(Executor&)>& work) {
  with_threads(jobs_of(options), [&] {
    ProcessExecutor executor(jobs_of(options), cache_of(options));
    work(executor);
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

}  // namespace samegrind
