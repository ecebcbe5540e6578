
#include <fmt/format.h>

#include "against/base_commit.h"
#include "against/earlier_results.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "commands/commands.h"
#include "commands/publish.h"
#include "matrix/matrix.h"
#include "measure/libraries.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "report/progress_line.h"
#include "suite/values.h"

namespace samegrind {
namespace {

Shard shard_of(const std::string& text) {
  const size_t slash = text.find('/');
  const uint64_t index = parse_number(text.substr(0, slash)).value_or(0);
  const uint64_t count =
      slash == std::string::npos ? 0 : parse_number(text.substr(slash + 1)).value_or(0);
  if (index == 0 || index > count || count > most_runs)
    throw input_error("--shard: expected I/N with I from 1 to N, found " + in_quotes(text));
  return {static_cast<unsigned>(index), static_cast<unsigned>(count)};
}

Selection selection_of(const RunOptions& options) {
  const SuiteOptions& input = options.input;
  Selection selection{input.programs, input.settings, levels_of(input.common), input.common.strict,
                      options.update};
  selection.measurements = input.measurements;
  if (options.shard) selection.shard = shard_of(*options.shard);
  if (options.shard && options.update)
    throw input_error("--update needs every setting, so it takes no --shard");
  if (options.against && options.baseline)
    throw input_error("--against and --baseline each give the baseline; choose one");
  if (options.against == "") throw input_error("--against needs a commit, but its value is empty");
  if (options.baseline == "")
    throw input_error("--baseline needs a folder, but its value is empty");
  if (options.baseline && real_path(*options.baseline) == real_path(input.out))
    throw input_error(
        fmt::format("--baseline {} is where this run would write; move it, or choose another --out",
                    *options.baseline));
  return selection;
}

Suite suite_to_run(const RunOptions& options) {
  const SuiteOptions& input = options.input;
  Suite suite = suite_of(input, "run");
  if (!options.keep.empty())
    suite.keep = static_cast<Keep>(
        read_choice({Yaml::Kind::scalar, "--keep", options.keep}, "it", keep_names()));
  if (options.compress) suite.compress = true;

  Strings taken = results_paths(input.out);
  for (const std::string& path : options.baseline ? results_paths(*options.baseline) : Strings())
    taken.push_back(path);
  taken.push_back(input.suite.empty() ? default_suite : input.suite);
  taken.push_back(suite.profiler);
  for (const Program& program : suite.programs) {
    const Strings named = input.common.reports.empty() ? Strings() : files_named_by(program);
    taken.insert(taken.end(), named.begin(), named.end());
    taken.push_back(program.stdin_path);
  }
  require_writable_reports(input.common, taken);
  return suite;
}

Report run_against(const Suite& suite, const RunOptions& options, MatrixOptions matrix,
                   Executor& executor) {
  const SuiteOptions& input = options.input;
  BaseCommit base(suite,
                  {options.against.value_or(""), defines_of(input), matrix.progress, matrix.remark},
                  executor);
  // Its programs may not have existed before the build.
  return base.judge(
      suite, [&] { return suite_to_run(options); }, std::move(matrix));
}

Report run_with_baseline(Suite suite, const std::string& folder, MatrixOptions matrix,
                         Executor& executor) {
  const TemporaryFolder scratch;
  const Baseline baseline = baseline_in_folder(folder, suite, scratch.path());
  matrix.selection.baseline = identity_of(baseline);
  matrix.invocation.add("--baseline", folder);
  matrix.baseline = [&](const Plan&, const Profiler&) { return Baseline(baseline); };
  return run_matrix(std::move(suite), matrix, executor);
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  const SuiteOptions& input = options.input;
  MatrixOptions matrix{selection_of(options), {}, input.out, options.resume};
  matrix.json_of = [](const Report& report) { return json_of(report); };
  Suite suite = suite_to_run(options);
  matrix.invocation = invocation_of(input, suite, "run");
  const std::string suite_path = suite.path;

  catch_interrupts();
  Report report;
  with_executor(input.common, [&](Executor& executor) {
    const ProgressLine line;
    matrix.progress = [&](std::string_view text) { line.show(text); };
    matrix.remark = [&](std::string_view text) {
      line.show("");
      print_diagnostic(text);
    };
    if (options.against) {
      report = run_against(suite, options, matrix, executor);
    } else if (options.baseline) {
      report = run_with_baseline(std::move(suite), *options.baseline, matrix, executor);
    } else {
      report = run_matrix(std::move(suite), matrix, executor);
    }
  });
  return publish(report, input.common, input.out, suite_path);
}

}  // namespace samegrind
