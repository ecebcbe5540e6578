#include "cli/commands/suite_input.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include "base/files.h"
#include "suite/loader.h"
#include "suite/values.h"

namespace samegrind {
namespace {

Suite load(const SuiteOptions& options, std::string_view verb) {
  if (!options.command.empty()) {
    if (!options.suite.empty())
      throw input_error(fmt::format("{} takes a suite or a command after --, not both", verb));
    if (!options.defines.empty())
      throw input_error("--define needs a suite, whose variables it sets");
    return suite_for_command(options.command);
  }
  if (options.suite.empty() && !path_exists(default_suite)) {
    throw input_error(fmt::format(
        "there is no {} here; write one with `samegrind init -- CMD`, or try `samegrind {} -- CMD`",
        default_suite, verb));
  }
  const std::string path = options.suite.empty() ? default_suite : options.suite;
  if (is_file(path) && read_file(path, 4) == "\177ELF") {
    throw input_error(fmt::format(
        "{0} is a program, not a suite; profile it with `samegrind {1} -- {0}`", path, verb));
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

Suite suite_of(const SuiteOptions& options, std::string_view verb) {
  Suite suite = load(options, verb);
  if (!suite.secrets.empty()) forbid_core_dumps();
  if (options.repeats != 0) suite.repeats = options.repeats;
  if (!options.valgrind.empty()) suite.profiler = options.valgrind;
  if (options.timeout.empty()) return suite;
  const auto timeout = read_duration({Yaml::Kind::scalar, "--timeout", options.timeout});
  for (Program& program : suite.programs) program.timeout = timeout;
  if (suite.discovery) suite.discovery->defaults.timeout = timeout;
  return suite;
}

Invocation invocation_of(const SuiteOptions& options, const Suite& suite, const std::string& verb) {
  Invocation invocation{{options.self, verb}, options.command};
  if (!options.suite.empty()) invocation.words.push_back(options.suite);
  for (const auto& [name, value] : defines_of(options)) {
    if (suite.secrets.contains(name)) {
      invocation.secret_names.push_back(name);
    } else {
      invocation.add("--define", fmt::format("{}={}", name, value));
    }
  }
  invocation.add("--valgrind", options.valgrind);
  invocation.add("--timeout", options.timeout);
  if (options.repeats != 0) invocation.add("--repeats", std::to_string(options.repeats));
  for (const std::string& check : options.common.checks) invocation.add("--check", check);
  if (options.common.strict) invocation.words.emplace_back("--strict");
  return invocation;
}

Variables defines_of(const SuiteOptions& options) {
  Variables defines;
  for (const std::string& text : options.defines) {
    const auto [name, value] = name_and_value(text, "--define", "NAME=VALUE");
    defines[name] = value;
  }
  return defines;
}

}  // namespace samegrind
