
#include "base/phrases.h"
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

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  const SuiteOptions& input = options.input;
  Selection selection{input.programs, input.settings, levels_of(input.common), input.common.strict,
                      options.update};
  if (options.shard) selection.shard = shard_of(*options.shard);
  if (options.shard && options.update)
    throw input_error("--update needs every setting, so it takes no --shard");
  Suite suite = suite_of(input, "run");
  if (!options.keep.empty())
    suite.keep = static_cast<Keep>(
        read_choice({Yaml::Kind::scalar, "--keep", options.keep}, "it", keep_names()));
  if (options.compress) suite.compress = true;
  Strings taken = results_paths(input.out);
  taken.push_back(input.suite.empty() ? default_suite : input.suite);
  taken.push_back(suite.profiler);
  for (const Program& program : suite.programs) {
    const Strings named = input.common.reports.empty() ? Strings() : files_named_by(program);
    taken.insert(taken.end(), named.begin(), named.end());
    taken.push_back(program.stdin_path);
  }
  require_writable_reports(input.common, taken);
  catch_interrupts();
  const std::string suite_path = suite.path;
  MatrixOptions matrix{selection, invocation_of(input, "run"), input.out, options.resume};
  matrix.json_of = [](const Report& report) { return json_of(report); };
  Report report;
  with_executor(input.common, [&](Executor& executor) {
    const ProgressLine line;
    matrix.progress = [&](std::string_view text) { line.show(text); };
    matrix.remark = [&](std::string_view text) {
      line.show("");
      print_diagnostic(text);
    };
    report = run_matrix(std::move(suite), matrix, executor);
  });
  return publish(report, input.common, input.out, suite_path);
}

}  // namespace samegrind
