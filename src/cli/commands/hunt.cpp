#include "tools/hunt/hunt.h"

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/common.h"
#include "engine/own_code.h"
#include "report/formats.h"
#include "report/json.h"
#include "runs/cost_recorder.h"
#include "runs/provenance.h"
#include "suite/values.h"
#include "tools/hunt/schedules.h"

namespace samegrind {
namespace {

/// From `SOURCE,SOURCE` or `SOURCE=VARIANT`.
Focus focus_of(const std::string& text) {
  Focus focus;
  if (text.empty()) return focus;
  const size_t equals = text.find('=');
  focus.sources = {};
  for (const std::string& name : split(text.substr(0, equals), ", ")) {
    const std::optional<Source> source = parse_source(name);
    if (!source)
      throw input_error("--vary: unknown source " + in_quotes(name) +
                        suggestion(name, Focus{}.sources.names()));
    focus.sources = focus.sources | Sources{*source};
  }
  if (focus.sources.empty()) throw input_error("--vary names no source");
  if (equals == std::string::npos) return focus;
  const uint64_t variant = parse_number(text.substr(equals + 1)).value_or(0);
  if (variant == 0 || variant > INT32_MAX)
    throw input_error("--vary: expected a variant from 1 up, found " +
                      in_quotes(text.substr(equals + 1)));
  focus.variant = static_cast<unsigned>(variant);
  return focus;
}

RacePlan race_plan_of(const Options& options) {
  RacePlan plan{.seed = options.seed.empty() ? 0 : digest_of(options.seed).low};
  if (const auto& text = options.schedule)
    plan.schedule = read_schedule(text->starts_with('@') ? read_file(text->substr(1)) : *text);
  if (options.gdb && !plan.schedule)
    throw input_error("--gdb needs the --schedule that a hunt has printed for a race");
  if (options.gdb) {
    plan.call_for_gdb = [](const std::string& command) {
      print_diagnostic(
          "the program will wait for gdb just before it fails. In another terminal, run:\n" +
          command);
    };
  }
  return plan;
}

/// Of the program that a command such as `env A=1 sh -c './prog | wc'` is there to start.
std::string name_behind_wrappers(const Program& program) {
  static const Strings wrappers =
      split("env sh bash dash zsh exec timeout nice stdbuf setarch", " ");
  for (const std::string& word : split(join(program.command, " "), " \t\n;&|()'\"")) {
    std::string name(file_name(word));
    const bool is_command = contains(word, "/") ? is_executable(join_path(program.cwd, word))
                                                : find_on_path(word).has_value();
    if (is_command && !is_among(name, wrappers)) return name;
  }
  return program.name;
}

std::string reproducer(const Options& options, const Invocation& invocation,
                       const ProgramHunt& hunt, const Cause& cause, bool whole_process) {
  Invocation rerun = invocation.for_program(hunt.program, hunt.measurement);
  for (const std::string& setting : options.settings) rerun.add("--setting", setting);
  if (cause.source == Source::profiler_layout) {
    rerun.add("--function", cause.culprit.function);
    return rerun.text();
  }
  if (!cause.schedule.empty()) {
    rerun.add("--schedule", cause.schedule);
    return rerun.text();
  }
  if (options.races) {
    rerun.words.emplace_back("--races");
    rerun.add("--seed", options.seed);
    return rerun.text();
  }
  if (whole_process) rerun.words.emplace_back("--whole-process");
  rerun.add("--vary", cause.variation.empty() ? options.vary : cause.variation);
  if (cause.variation.empty() && !cause.out_of_budget) {
    if (options.runs != 0) rerun.add("--runs", std::to_string(options.runs));
    rerun.add("--time", options.time);
  }
  return rerun.text();
}

}  // namespace

ExitStatus hunt_command(const Options& options) {
  HuntPlan plan{.selection = chosen_by(options),
                .out = options.out,
                .whole_process = options.whole_process,
                .function = options.function,
                .focus = focus_of(options.vary),
                .only_races = options.races || options.schedule,
                .races = race_plan_of(options)};
  if (plan.only_races &&
      (!options.vary.empty() || !options.function.empty() || options.whole_process))
    throw input_error(
        "--races and --schedule vary only the schedule, so they take no --vary, --function or "
        "--whole-process");
  if (!options.function.empty() && !options.vary.empty())
    throw input_error("--function varies only the profiler's layout, so it takes no --vary");
  for (const std::string& wanted : options.reports) {
    if (!wanted.starts_with("html="))
      throw input_error(
          "--report: a hunt only writes html=FILE; its JSON is report.json in the results folder");
  }
  require_writable_reports(options, {});
  if (options.runs != 0) plan.runs = options.runs;
  if (!options.time.empty())
    plan.time = read_duration({Yaml::Kind::scalar, "--time", options.time}, "it");
  Suite suite = suite_of(options);
  const Invocation invocation = invocation_of(options, suite);
  plan.finish = [&](HuntReport& report) {
    for (ProgramHunt& hunt : report.programs) {
      for (Cause& cause : hunt.causes) {
        for (std::string& line : cause.evidence) line = suite.without_secrets(line);
        // The hunt's own line is the profiler's command, with the whole environment.
        if (cause.reproduce.empty() || !invocation.secret_names.empty())
          cause.reproduce = reproducer(options, invocation, hunt, cause, options.whole_process);
      }
      for (Cause& effect : hunt.library_effects)
        effect.reproduce = reproducer(options, invocation, hunt, effect, true);
    }
    return json_of(report);
  };
  if (suite.path.empty() && options.programs.empty() &&
      is_machine(owner_of({.object = suite.programs.at(0).executable})))
    suite.programs[0].name = name_behind_wrappers(suite.programs[0]);
  HuntReport report;
  with_progress(options, [&](Executor& executor, const ShowProgress& show) {
    plan.progress = show;
    const std::string commit = commit_of(suite.folder, executor);
    report = hunt_suite(suite, plan, executor);
    report.project = file_name(project_root(suite));
    report.commit = commit;
  });
  for (const std::string& wanted : options.reports)
    write_file(name_and_value(wanted, "--report", "FORMAT=FILE").second, html_of(report));
  if (options.format == "html") {
    write_standard_output(html_of(report));
  } else {
    print_result(options, report, {.results_folder = options.out});
  }
  return status_of(report.verdict());
}

}  // namespace samegrind
