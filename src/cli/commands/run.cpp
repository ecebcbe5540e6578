#include <fmt/format.h>

#include "base/phrases.h"
#include "base/process/interrupt.h"
#include "base/temporary.h"
#include "cli/commands/common.h"
#include "engine/libraries.h"
#include "judge/gate.h"
#include "report/json.h"
#include "report/page.h"
#include "report/progress_line.h"
#include "runs/base.h"
#include "runs/earlier_results.h"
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

Selection selection_of(const Options& options) {
  Selection selection = chosen_by(options);
  selection.update = options.update;
  if (options.shard) selection.shard = shard_of(*options.shard);
  if (options.shard && options.update)
    throw input_error("--update needs every setting, so it takes no --shard");
  if (options.against && options.baseline)
    throw input_error("--against and --baseline each give the baseline; choose one");
  if (options.against == "") throw input_error("--against needs a commit, but its value is empty");
  if (options.baseline == "")
    throw input_error("--baseline needs a folder, but its value is empty");
  if (options.baseline && real_path(*options.baseline) == real_path(options.out))
    throw input_error(
        fmt::format("--baseline {} is where this run would write; move it, or choose another --out",
                    *options.baseline));
  return selection;
}

Suite suite_to_run(const Options& options) {
  Suite suite = suite_of(options);
  if (!options.keep.empty())
    suite.keep = static_cast<Keep>(
        read_choice({Yaml::Kind::scalar, "--keep", options.keep}, "it", keep_names()));
  if (options.compress) suite.compress = true;

  Strings taken = results_paths(options.out);
  for (const std::string& path : options.baseline ? results_paths(*options.baseline) : Strings())
    taken.push_back(path);
  taken.push_back(options.suite.empty() ? default_suite : options.suite);
  taken.push_back(suite.profiler);
  for (const Program& program : suite.programs) {
    const Strings named = options.reports.empty() ? Strings() : files_named_by(program);
    taken.insert(taken.end(), named.begin(), named.end());
    taken.push_back(program.stdin_path);
  }
  require_writable_reports(options, taken);
  return suite;
}

}  // namespace

ExitStatus run_command(const Options& options) {
  MatrixOptions matrix{selection_of(options), {}, options.out, options.resume};
  matrix.json_of = [](const Report& report) { return json_of(report); };
  const Suite suite = suite_to_run(options);
  matrix.invocation = invocation_of(options, suite);

  catch_interrupts();
  Report report;
  with_executor(options, [&](Executor& executor) {
    ProgressLine line;
    matrix.listener.progress = [&](const Progress& progress) { line.show(progress); };
    matrix.listener.remark = [&](std::string_view text) {
      line.erase();
      print_diagnostic(text);
    };
    if (options.verbose) matrix.listener.explanation = matrix.listener.remark;
    std::optional<Base> base;
    std::optional<TemporaryFolder> scratch;
    if (options.against) {
      matrix.base =
          &base.emplace(suite, *options.against, defines_of(options), executor, matrix.listener);
      matrix.selection.baseline = base->commit();
      matrix.invocation.add("--against", base->commit().substr(0, 12));
      base->build_checkout(suite);
    } else if (options.baseline) {
      matrix.baseline = baseline_in_folder(*options.baseline, suite, scratch.emplace().path());
      matrix.selection.baseline = identity_of(matrix.baseline);
      matrix.invocation.add("--baseline", *options.baseline);
    }
    // Its programs may not have existed before the build.
    report = run_matrix(base ? suite_to_run(options) : suite, matrix, executor);
  });
  return publish(report, options, options.out, suite.path);
}

}  // namespace samegrind
