#include "suite/programs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/lists.h"
#include "base/phrases.h"
#include "suite/harness/harness.h"
#include "suite/values.h"

namespace samegrind {
namespace {

Yaml expanded(const KeyValue& value) {
  return {Yaml::Kind::scalar, value.yaml.place, value.text()};
}

uint64_t read_count(const KeyValue& value) {
  return read_number(expanded(value), value.key, 0, UINT64_MAX);
}

Tolerance read_growth(const KeyValue& value) { return read_tolerance(expanded(value), value.key); }

void read_floor(const KeyValue& value, Limit& limit) {
  limit = {limit.growth.value_or(usual_growth), read_count(value)};
}

schema::Type tolerance_type() {
  return schema::either({R"("type": "integer", "minimum": 0)",
                         schema::matching(R"(^([0-9]+|([0-9]+\\.?[0-9]*|\\.[0-9]+) *%)$)")});
}

const SuiteKeys<Limit>& limit_keys() {
  static const SuiteKeys<Limit> keys = {
      {"growth", into(&Limit::growth, read_growth), tolerance_type(),
       "A percentage such as 2%, or a count."},
      {"floor", read_floor, schema::whole_number(0), "Growth under this never counts."},
      {"max", into(&Limit::max, read_count), schema::whole_number(0), "A cap on the total."},
  };
  return keys;
}

Limit read_limit(const KeyValue& value) {
  if (value.yaml.kind != Yaml::Kind::map) {
    std::ignore = value.yaml.scalar(value.key);
    return value.text() == "off" ? Limit{} : Limit{read_growth(value)};
  }
  const Limit limit = read_map(limit_keys(), value, "a limit");
  if (limit.is_on()) return limit;
  throw value.error(value.key + " is empty; give it a growth or a max, or write \"off\"");
}

/// Adds to the limits, or replaces those of the same metric.
void read_limits(const KeyValue& value, Limits& limits) {
  const Strings names = metric_names();
  for (const auto& [metric, limit] : value.yaml.map("limits")) {
    if (metric.text == "sysTime" || metric.text == "sysCpuTime")
      throw metric.error(
          metric.text +
          " is a time, which never repeats; limit estimated-time or system-calls instead");
    if (!is_among(metric.text, names))
      throw metric.error("unknown metric " + in_quotes(metric.text) +
                         suggestion(metric.text, names));
    Limit& read = limits[metric.text] =
        read_limit({limit, "the limit on " + metric.text, value.expander});
    if (metric.text == time_metric && limit.find("floor") == nullptr) read.floor = time_floor;
  }
}

schema::Type limits_type() {
  const schema::Type limit = schema::either(
      {tolerance_type(), R"("enum": ["off", false])", map_with(limit_keys(), schema::filled_map)});
  return schema::named("limits", schema::map(schema::one_of(metric_names()), limit));
}

const SuiteKeys<Limits>& measurement_keys() {
  static const SuiteKeys<Limits> keys = {
      {"limits", read_limits, limits_type(), "How far each metric may grow."}};
  return keys;
}

void read_measurements(const KeyValue& value, Program& program) {
  for (const auto& [pattern, keys] : value.yaml.map(value.key)) {
    program.measurements.emplace_back(
        pattern.text, read_map(measurement_keys(), {keys, "", value.expander}, "a measurement"));
    if (keys.find("limits") == nullptr)
      throw pattern.error(fmt::format("measurement {} has no limits", in_quotes(pattern.text)));
  }
}

GoldenLevel read_golden_level(const KeyValue& value) {
  return static_cast<GoldenLevel>(
      read_choice(value.yaml, "the golden level", golden_level_names()));
}

void read_golden_functions(const KeyValue& value, GoldenOptions& golden) {
  for (const Yaml& pattern : read_list(value.yaml, value.key))
    golden.functions.push_back(value.expander.text(pattern));
  if (golden.level == GoldenLevel::total) throw value.error("the level total has no functions");
  if (golden.functions.empty()) throw value.error("functions selects nothing");
}

void read_golden_tolerance(const KeyValue& value, GoldenOptions& golden) {
  golden.tolerance = read_tolerance(value.yaml);
  if (golden.level == GoldenLevel::total)
    throw value.error("a total is held to `limits`, and takes no tolerance");
  if (golden.level == GoldenLevel::shape)
    throw value.error("a tolerance needs costs; add \"level: cost\"");
}

const SuiteKeys<GoldenOptions>& golden_keys() {
  static const SuiteKeys<GoldenOptions> keys = {
      {"level", into(&GoldenOptions::level, read_golden_level),
       schema::one_of(golden_level_names()), "What the golden file records."},
      {"functions", read_golden_functions, schema::texts(),
       "Patterns for the functions to record."},
      {"tolerance", read_golden_tolerance, tolerance_type(),
       "A percentage such as 2%, or a count."},
  };
  return keys;
}

GoldenOptions read_golden(const KeyValue& value) {
  if (value.yaml.kind == Yaml::Kind::scalar) return {.level = read_golden_level(value)};
  return read_map(golden_keys(), value, "golden");
}

Strings read_own(const KeyValue& value) {
  return strings_of(read_list(value.yaml, value.key), [&](const Yaml& item) {
    const std::string text = value.expander.text(item);
    return contains(text, "/") ? real_path(value.expander.path(item)) : text;
  });
}

void read_cwd(const KeyValue& value, Program& program) {
  program.cwd = value.path();
  if (!is_folder(program.cwd))
    program.unusable = value.error(shown_path(program.cwd) + " is not a folder").what();
}

void read_stdin(const KeyValue& value, Program& program) {
  const std::string& path = program.stdin_path = value.path();
  // Every run must read the same, which rules out pipes and terminals.
  const bool repeatable = is_file(path) || path == "/dev/null";
  if (!repeatable || access(path.c_str(), R_OK) != 0)
    program.unusable = value.error(shown_path(path) + " is not a readable file").what();
}

void read_command(const KeyValue& value, Program& program) {
  const std::vector<Yaml> words = read_words(value.yaml, value.key);
  if (words.empty()) throw value.error("the command is empty");
  program.command = value.expander.command_line(words);
  if (const auto problem = resolve_command(program, value.expander.folder()))
    program.unusable = words[0].error(*problem).what();
}

int read_exit_code(const KeyValue& value) {
  return static_cast<int>(read_number(value.yaml, value.key, 0, 255));
}

auto read_timeout(const KeyValue& value) { return read_duration(value.yaml); }

void read_profiler_args(const KeyValue& value, Program& program) {
  for (const Yaml& word : read_words(value.yaml, "the profiler's arguments")) {
    const std::string& arg = program.profiler_args.emplace_back(value.expander.text(word));
    if (!arg.starts_with('-') || arg == "--")
      throw word.error(in_quotes(arg) + " is not an option of the profiler");
    const std::string option = arg.substr(0, arg.find('='));
    const bool ours = option == "--callgrind-out-file" || option.starts_with("--log-") ||
                      (option == "--tool" && arg != "--tool=callgrind");
    if (ours) throw word.error(option + " is for samegrind to set");
  }
}

void read_compare_output(const KeyValue& value, Program& program) {
  const size_t streams = read_choice(value.yaml, value.key, {"false", "stdout", "stderr", "true"});
  program.compare_stdout = (streams & 1U) != 0;
  program.compare_stderr = (streams & 2U) != 0;
}

Strings read_patterns(const KeyValue& value) {
  Strings patterns;
  for (const Yaml& item : read_list(value.yaml, value.key)) {
    if (patterns.emplace_back(trim(value.expander.text(item))).empty())
      throw item.error("an entry of " + value.key + " is empty");
  }
  if (patterns.empty()) throw value.error(value.key + " is empty");
  return patterns;
}

/// What a harness prints holds timings, and with `region` the rest of the program is not judged.
void stop_comparing_output(Program& program) {
  program.compare_stdout = program.compare_stderr = false;
}

void read_region(const KeyValue& value, Program& program) {
  program.region = read_patterns(value);
  program.cases.clear();
  stop_comparing_output(program);
}

Strings case_choices() { return harness_names() + Strings{"auto", "none"}; }

Strings read_arguments(const KeyValue& value) {
  return strings_of(read_words(value.yaml, value.key),
                    [&](const Yaml& word) { return value.expander.text(word); });
}

void read_run(const KeyValue& value, DeclaredHarness& harness) {
  if (!contains(join(harness.run = read_arguments(value), " "), case_placeholder))
    throw value.error(fmt::format(
        "run must have \"{}\", in quotes, where the name of the case goes", case_placeholder));
}

const SuiteKeys<DeclaredHarness>& harness_keys() {
  static const SuiteKeys<DeclaredHarness> keys = {
      {"list", into(&DeclaredHarness::list, read_arguments), schema::texts(),
       "The arguments that make the program print the name of each case on a line."},
      {"run", read_run, schema::texts(), "The arguments that make it run the case {case} alone."},
      {"body", into(&DeclaredHarness::body, read_patterns), schema::texts(),
       "Patterns for the functions that are a case's own work; by default main."},
  };
  return keys;
}

void read_cases(const KeyValue& value, Program& program) {
  if (value.yaml.kind == Yaml::Kind::map) {
    program.cases = declared_harness_name;
    program.declared_harness = read_map(harness_keys(), value, "cases");
    if (value.yaml.find("list") == nullptr || value.yaml.find("run") == nullptr)
      throw value.error(
          R"(a harness needs list and run, as in {list: [--list], run: [--only, "{case}"]})");
  } else {
    program.cases = case_choices()[read_choice(value.yaml, value.key, case_choices())];
  }
  if (program.cases == "none") return program.cases.clear();
  if (!program.region.empty()) throw value.error("a program has `cases` or `region`, not both");
  if (program.exit_code != 0)
    throw value.error(
        "each case must end with status 0, so `cases` takes no exit_code; waive `run` for a case "
        "that fails");
  stop_comparing_output(program);
}

Sources read_pins(const KeyValue& value) {
  Sources pins;
  for (const Yaml& item : read_list(value.yaml, value.key)) {
    for (const std::string& name : split(item.text, ", ")) {
      const std::optional<Source> source = parse_source(name);
      if (source && !pinnable_sources.has(*source)) throw item.error(name + " cannot be pinned");
      if (!source && name != "all")
        throw item.error("unknown source " + in_quotes(name) +
                         suggestion(name, pinnable_sources.names()));
      pins = pins | (source ? Sources{*source} : all_pins);
    }
  }
  // Time-outs are a part of the schedule.
  if (pins.has(Source::thread_schedule)) pins = pins | Sources{Source::time};
  return pins;
}

schema::Type pins_type() {
  using namespace schema;
  const Type source = named("source", one_of(Strings{"all"} + pinnable_sources.names()));
  return named("pins", either({source, matching(","), nothing, list(source)}));
}

/// `command` needs `cwd`, and `compare_output` has the last word.
const SuiteKeys<Program>& program_keys() {
  using namespace schema;
  static const Strings markers = {"optional", "required"};
  static const SuiteKeys<Program> keys = {
      {"cwd", read_cwd, text(), "The working folder; by default the suite's."},
      {"stdin", read_stdin, text(), "A file to read as standard input."},
      {"command", read_command,
       named("command", either({some_text, boolean, list(text()) + R"(, "minItems": 1)"})),
       "A list of words, or one string that is split into words. No shell is involved."},
      {"env", into(&Program::env, read_environment), variables(),
       "Variables, on top of the fixed ones."},
      {"exit_code", into(&Program::exit_code, read_exit_code), whole_number(0, 255),
       "The status that the program should end with."},
      {"children_may_crash", choice(&Program::children_may_crash), boolean,
       "Whether a child process may die of a crash."},
      {"overlap", choice(&Program::may_overlap), boolean,
       "Whether two runs of one command may be made at once."},
      {"dispatches", choice(&Program::dispatches), boolean,
       "Whether own code may take another path under any setting."},
      {"timeout", into(&Program::timeout, read_timeout),
       either({R"("type": "number", "exclusiveMinimum": 0)",
               matching(R"(^(?=.*[1-9])([0-9]+\\.?[0-9]*|\\.[0-9]+) *(ms|s|m|min|h)?$)")}),
       "For one run: 90, 90s, 2m."},
      {"engine", choice(&Program::engine, engine_names()), one_of(engine_names()),
       "What profiles it. auto takes the counter for totals, and Callgrind to judge a profiler."},
      {"profiler_args", read_profiler_args, texts(),
       "Options for the profiler, after the suite's."},
      {"threads", choice(&Program::threads, thread_policy_names()), one_of(thread_policy_names()),
       "What is binding if the program has threads."},
      {"own", into(&Program::own, read_own), texts(),
       "Libraries and helper programs that count as own code."},
      {"region", read_region, texts(),
       "Patterns for the functions to measure, each with all that it calls."},
      {"cases", read_cases,
       either({one_of(case_choices()), map_with(harness_keys(), map_needing({"list", "run"}))}),
       "The harness whose cases are measured one by one: its name, or how it lists and runs them."},
      {"exclude_cases", into(&Program::excluded_cases, read_patterns), texts(),
       "Patterns for the cases to leave out, as NAME or PROGRAM/NAME."},
      {"measurements", read_measurements,
       map("", map_with(measurement_keys(), map_needing({"limits"}))),
       "Limits for single cases, regions or named dumps, by patterns for their names."},
      {"compare_output", read_compare_output,
       R"("enum": [true, false, "true", "false", "stdout", "stderr"])",
       "Which printed output must be equal."},
      {"inline_markers", choice(&Program::markers_required, markers), one_of(markers),
       "With required, a profile without any cfni= marker is an attribution finding."},
      {"pin", into(&Program::pins, read_pins), pins_type(),
       "Sources of variation to hold still in every run."},
      {"golden", into(&Program::golden, read_golden),
       named("golden", either({one_of(golden_level_names()), map_with(golden_keys())})),
       "What the golden file records."},
      {"limits",
       [](const KeyValue& value, Program& program) { read_limits(value, program.limits); },
       limits_type(), "How far each metric may grow."},
      {"checks", into(&Program::checks, read_levels),
       named("checks", map(one_of(check_and_group_names()),
                           R"("enum": ["error", "warn", "warning", "off", false])")),
       "Levels by check or group."},
  };
  return keys;
}

void read_runner(const KeyValue& value, Discovery& discovery) {
  if (!discovery.folder.empty())
    throw value.error("discover takes only one of " + list_of(test_runner_names()));
  discovery.runner = static_cast<TestRunner>(
      read_choice({Yaml::Kind::scalar, "", value.key}, "", test_runner_names()));
  discovery.folder = value.path();
  discovery.place = value.yaml.place;
  discovery.has_subfolders =
      discovery.runner == TestRunner::go && discovery.folder.ends_with("/...");
  if (discovery.has_subfolders) discovery.folder = parent_folder(discovery.folder);
}

SuiteKeys<Discovery> discovery_keys() {
  using namespace schema;
  SuiteKeys<Discovery> keys = {
      {"ctest", read_runner, text(), "CMake's build folder."},
      {"meson", read_runner, text(), "Meson's build folder."},
      {"cargo", read_runner, text(), "The folder that has Cargo.toml."},
      {"go", read_runner, text(), "Go packages, as in ./... or ./parser."},
      {"args", into(&Discovery::arguments, read_arguments), texts(),
       "Further arguments for each test."},
      {"config", into(&Discovery::config, &KeyValue::text), text(), "As for ctest -C."},
      {"names", into(&Discovery::names, read_patterns), texts(), "Only tests with such a name."},
      {"labels", into(&Discovery::labels, read_patterns), texts(), "Only tests with such a label."},
      {"exclude", into(&Discovery::exclude, read_patterns), texts(), "No tests with such a name."},
      {"exclude_labels", into(&Discovery::exclude_labels, read_patterns), texts(),
       "No tests with such a label."},
  };
  for (const SuiteKey<Program>& key : program_keys()) {
    if (!is_among(key.name, {"command", "cwd", "exit_code"}))
      keys.push_back(as_default<Discovery>(key));
  }
  return keys;
}

}  // namespace

const SuiteKey<Program>& program_key(std::string_view name) {
  return *std::ranges::find(program_keys(), name, &SuiteKey<Program>::name);
}

schema::Type program_type() {
  return schema::named("program", map_with(program_keys(), schema::map_needing({"command"})));
}

schema::Type discovery_type() {
  const auto needing = [](const std::string& runner) { return schema::map_needing({runner}); };
  return map_with(discovery_keys(), schema::either(strings_of(test_runner_names(), needing)));
}

Program read_program(const Yaml::Entry& entry, Program program, Expander& expander) {
  allow_only(program_keys(), entry.value, "a program");
  program.name = entry.key.text;
  program.cwd = expander.folder();
  if (program.name.empty()) throw entry.key.error("a program needs a name");
  if (entry.value.find("command") == nullptr)
    throw entry.key.error(fmt::format("program {} has no command", in_quotes(program.name)));
  read_keys(program_keys(), entry.value, expander, program);
  return program;
}

Discovery read_discovery(const KeyValue& value, Program defaults) {
  const SuiteKeys<Discovery> keys = discovery_keys();
  allow_only(keys, value.yaml, "discover");
  defaults.discovered = true;
  defaults.cases = "auto";
  // No runner runs a test beside itself, and many write to files with fixed names.
  defaults.may_overlap = false;
  stop_comparing_output(defaults);
  Discovery discovery{.defaults = std::move(defaults)};
  read_keys(keys, value.yaml, value.expander, discovery);
  if (discovery.folder.empty())
    throw value.error(
        "discover needs one of {ctest: build}, {meson: build}, {cargo: .} and {go: ./...}");
  return discovery;
}

Variables read_environment(const KeyValue& value) {
  Variables env;
  for (const auto& [name, text] : value.yaml.map(value.key)) {
    if (name.text.empty() || contains(name.text, "="))
      throw name.error(in_quotes(name.text) + " cannot name a variable");
    env[name.text] = value.expander.text(text);
  }
  return env;
}

Levels read_levels(const KeyValue& value) {
  Levels levels;
  for (const auto& [name, level] : value.yaml.map(value.key)) {
    if (const auto problem = check_name_problem(name.text)) throw name.error(*problem);
    if (const auto problem = level_problem(level.scalar("a level"))) throw level.error(*problem);
    levels[name.text] = parse_level(level.text).value_or(Level::error);
  }
  return levels;
}

std::optional<std::string> resolve_command(Program& program, const std::string& folder) {
  std::string& word = program.command[0];
  std::string path = join_path(folder, word);
  if (!contains(word, "/")) {
    const std::optional<std::string> found = find_on_path(word);
    if (!found) {
      return fmt::format("{} is not on PATH{}", in_quotes(word),
                         is_file(path) ? fmt::format("; did you mean \"./{}\"?", word) : "");
    }
    word = path = *found;
  }
  program.executable = real_path(path);
  if (!is_executable(path)) {
    return fmt::format("{} {}", shown_path(program.executable),
                       path_exists(path) ? "is not an executable file" : "does not exist");
  }
  if (word.starts_with('/')) return std::nullopt;
  // It stays relative, so that argv[0] is the same in every checkout, and keeps its last link,
  // since some programs go by the name that they are called.
  word = relative_path(join_path(real_path(parent_folder(path)), std::string(file_name(path))),
                       program.cwd);
  if (!word.starts_with("../")) word.insert(0, "./");
  return std::nullopt;
}

}  // namespace samegrind
