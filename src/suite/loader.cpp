#include "suite/loader.h"

#include <fmt/format.h>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "model/cpu_model.h"
#include "suite/cpu_features.h"
#include "suite/programs.h"
#include "suite/values.h"

namespace samegrind {
namespace {

/// A suite while it is read.
struct SuiteDraft : Suite {
  /// What it gives every program.
  Program defaults;
  /// `profiler` has `inline_markers`, which beats the key of that name beside it.
  bool profiler_has_markers = false;
};

std::string read_cpu(const KeyValue& value) {
  std::string cpu = value.text();
  if (cpu == "x86-64-v4")
    throw value.error("x86-64-v4 cannot be a model, since Valgrind has no AVX-512");
  if (cpu_model_named(cpu) != nullptr) return cpu;
  throw value.error("unknown CPU model " + in_quotes(cpu) +
                    suggestion(cpu, strings_of(cpu_models, &CpuModel::name)));
}

void read_hwcaps(const KeyValue& value, Setting& setting) {
  for (const Yaml& item : read_list(value.yaml, value.key)) {
    for (const std::string& feature : split(value.expander.text(item), ", \t\n")) {
      if (const auto problem = hwcap_problem(feature)) throw item.error(*problem);
      setting.hwcaps.push_back(feature);
    }
  }
}

const SuiteKeys<Setting>& setting_keys() {
  using namespace schema;
  static const Type hwcap = R"("type": "string", "not": {"pattern": "(^|[ ,])-?[a-z]"})";
  static const SuiteKeys<Setting> keys = {
      {"cpu", into(&Setting::cpu, read_cpu),
       either({one_of(strings_of(cpu_models, &CpuModel::name)), matching("[$][{]")}),
       "The processor that the whole program sees."},
      {"hwcaps", read_hwcaps, either({hwcap, nothing, list(hwcap)}),
       "Entries for glibc.cpu.hwcaps, such as -AVX2: a list, or one string with commas."},
      {"env", into(&Setting::env, read_environment), variables(),
       "Variables that beat the program's."},
  };
  return keys;
}

void read_settings(const KeyValue& value, Suite& suite) {
  if (value.yaml.kind == Yaml::Kind::scalar) {
    read_choice(value.yaml, value.key, {"auto"});
    return;
  }
  for (const auto& [name, keys] : value.yaml.map(value.key)) {
    if (name.text.empty()) throw name.error("a setting needs a name");
    suite.settings.push_back(read_map(setting_keys(), {keys, "", value.expander}, "a setting"));
    suite.settings.back().name = name.text;
  }
  if (suite.settings.empty()) throw value.error("settings is empty; name some, or write \"auto\"");
}

void read_profiler_command(const KeyValue& value, Suite& suite) {
  suite.profiler = value.expander.command(value.yaml);
  if (suite.profiler.empty()) throw value.error("the profiler's command is empty");
  if (contains(suite.profiler, "/")) suite.profiler = join_path(suite.folder, suite.profiler);
}

SuiteKey<SuiteDraft> for_all_programs(std::string_view key) {
  return as_default<SuiteDraft>(program_key(key));
}

/// With the type and the description that it has in a program.
SuiteKey<SuiteDraft> like_a_programs(const std::string& key, SuiteKey<SuiteDraft>::Reader read) {
  return {key, std::move(read), program_key(key).type, program_key(key).description};
}

SuiteKeys<SuiteDraft> profiler_keys() {
  return {
      {"command", read_profiler_command, schema::some_text, "A name on PATH, or a path."},
      {"args", for_all_programs("profiler_args").read, schema::texts(), "Options for every run."},
      for_all_programs("inline_markers"),
  };
}

void read_profiler(const KeyValue& value, SuiteDraft& suite) {
  if (value.yaml.kind == Yaml::Kind::scalar) return read_profiler_command(value, suite);
  allow_only(profiler_keys(), value.yaml, "profiler");
  read_keys(profiler_keys(), value.yaml, value.expander, suite);
  suite.profiler_has_markers = value.yaml.find("inline_markers") != nullptr;
}

void read_suite_markers(const KeyValue& value, SuiteDraft& suite) {
  Program beaten;
  program_key(value.key).read(value, suite.profiler_has_markers ? beaten : suite.defaults);
}

unsigned read_repeats(const KeyValue& value) {
  return static_cast<unsigned>(read_number(value.yaml, value.key, 1, most_runs));
}

void read_golden_dir(const KeyValue& value, Suite& suite) {
  suite.golden_dir = value.path();
  if (is_file(suite.golden_dir)) throw value.error("golden_dir is a file, not a folder");
}

/// One command, or a list of them.
std::vector<BuildCommand> read_build(const KeyValue& value) {
  const Yaml& given = value.yaml;
  if (given.kind == Yaml::Kind::map)
    throw value.error("build must be a command or a list of them, but is a map");
  if (given.kind == Yaml::Kind::nothing)
    throw value.error("build is empty; write [] if there is nothing to build");
  std::vector<BuildCommand> commands;
  for (const Yaml& command : given.kind == Yaml::Kind::scalar ? std::vector{given} : given.items) {
    const std::vector<Yaml> written = read_words(command, "a command of build");
    const Strings words =
        strings_of(written, [&](auto& word) { return value.expander.text(word); });
    if (words.empty()) throw command.error("the command is empty");
    if (words[0].starts_with('-'))
      throw command.error(in_quotes(words[0]) +
                          " is no command; each entry of build is a whole one, as in [make -j4]");
    commands.push_back({words, shell_words(strings_of(written, &Yaml::text))});
  }
  return commands;
}

Strings read_workload(const KeyValue& value) {
  return strings_of(read_list(value.yaml, value.key), [&](const Yaml& item) {
    std::string pattern = value.expander.text(item);
    if (pattern.empty()) throw item.error("a pattern of workload is empty");
    return pattern;
  });
}

std::string read_trimmed(const KeyValue& value) {
  const std::string_view text = trim(value.yaml.scalar(value.key));
  if (text.empty()) throw value.error(value.key + " is empty");
  return std::string(text);
}

void read_waived_check(const KeyValue& value, Waiver& waiver) {
  waiver.check = read_trimmed(value);
  if (const auto problem = check_name_problem(waiver.check)) throw value.error(*problem);
  if (waiver.check == name_of(Check::waiver))
    throw value.error("a waiver cannot be waived; correct or remove it");
}

void read_until(const KeyValue& value, Waiver& waiver) {
  waiver.until = read_trimmed(value);
  if (!is_date(waiver.until))
    throw value.error("until must be a date such as 2031-01-31, not " + in_quotes(waiver.until));
}

const SuiteKeys<Waiver>& waiver_keys() {
  using namespace schema;
  static const SuiteKeys<Waiver> keys = {
      {"check", read_waived_check, one_of(check_and_group_names()), "A check or a group."},
      {"program", into(&Waiver::program, read_trimmed), text(), "Only in such programs."},
      {"measurement", into(&Waiver::measurement, read_trimmed), text(), "Only in such cases."},
      {"setting", into(&Waiver::setting, read_trimmed), text(), "Only under such settings."},
      {"function", into(&Waiver::function, read_trimmed), text(), "Only in such functions."},
      {"profiler", into(&Waiver::profiler, read_trimmed), text(), "Only with such a version."},
      {"reason", into(&Waiver::reason, read_trimmed), some_text, "Why; reports show it."},
      {"until", read_until, matching("^[0-9]{4}-[0-9]{2}-[0-9]{2}$"), "Its last day."},
  };
  return keys;
}

SourceLine line_of(const Yaml& value) {
  const std::string_view place = std::string_view(value.place).substr(0, value.place.rfind(':'));
  const size_t colon = place.rfind(':');
  return {std::string(place.substr(0, colon)), parse_number(place.substr(colon + 1)).value_or(0)};
}

void read_waivers(const KeyValue& value, Suite& suite) {
  if (value.yaml.kind != Yaml::Kind::list && value.yaml.kind != Yaml::Kind::nothing)
    throw value.error("waivers must be a list");
  for (const Yaml& item : value.yaml.items) {
    Waiver waiver = read_map(waiver_keys(), {item, "", value.expander}, "a waiver");
    if (waiver.check.empty()) throw item.error("a waiver needs a check");
    if (waiver.reason.empty()) throw item.error("a waiver needs a reason");
    waiver.place = line_of(item);
    suite.waivers.push_back(std::move(waiver));
  }
}

/// What follows from a program's limits, once they are all known.
void apply_limits(bool has_golden_folder, Program& program) {
  // No golden file of the first release has a unit, so none stands in the way here.
  const bool is_divided = program.has_cases() || program.discovered;
  if (is_divided && has_golden_folder && !program.golden) program.golden = {GoldenLevel::total};
  const bool has_totals = program.golden_level() == GoldenLevel::total;
  if (has_totals && program.limits.empty()) program.limits = usual_limits();
  const Limits limits = program.all_limits(program.limits);
  // They come first, so that the suite's own arguments can choose other caches.
  const Strings args = profiler_args_for(limits);
  program.profiler_args.insert(program.profiler_args.begin(), args.begin(), args.end());
}

void read_discover(const KeyValue& value, SuiteDraft& suite) {
  Discovery& discovery = suite.discovery.emplace(read_discovery(value, suite.defaults));
  apply_limits(!suite.golden_dir.empty(), discovery.defaults);
  if (suite.build || discovery.runner < TestRunner::cargo) return;
  const Strings words =
      usual_build(discovery.runner, relative_path(discovery.folder, suite.folder));
  suite.build = {{words, join(words, " ")}};
}

void read_programs(const KeyValue& value, SuiteDraft& suite) {
  std::map<std::string, size_t> users;
  for (const Yaml::Entry& entry : value.yaml.map(value.key)) {
    suite.programs.push_back(read_program(entry, suite.defaults, value.expander));
    apply_limits(!suite.golden_dir.empty(), suite.programs.back());
    ++users[suite.programs.back().executable];
  }
  for (Program& program : suite.programs) program.shares_executable = users[program.executable] > 1;
}

/// The programs come last, since they begin with what the other keys say.
const SuiteKeys<SuiteDraft>& suite_keys() {
  using namespace schema;
  static const SuiteKeys<SuiteDraft> keys = {
      {"version", nullptr, R"("enum": [1, "1"])", "The version of this format."},
      {"profiler", read_profiler, either({some_text, map_with(profiler_keys())}),
       "A command, or command and args."},
      {"repeats", into(&Suite::repeats, read_repeats), whole_number(1, most_runs),
       "Runs of each program under each setting."},
      for_all_programs("timeout"),
      for_all_programs("engine"),
      {"golden_dir", read_golden_dir, text(),
       "Where golden files live. Without it there is no golden check."},
      {"vars", nullptr, variables(), "Values for ${name}; --define overrides them."},
      {"settings", read_settings,
       either({one_of({"auto"}), map("", named("setting", map_with(setting_keys())), filled_map)}),
       "CPU settings by name, or auto. The first is the one that the others are compared with."},
      like_a_programs("checks", into(&Suite::checks, read_levels)),
      like_a_programs("inline_markers", read_suite_markers),
      for_all_programs("pin"),
      {"waivers", read_waivers,
       either({nothing, list(map_with(waiver_keys(), map_needing({"check", "reason"})))}),
       "Known faults, which stay visible but do not fail the gate."},
      {"keep", choice(&Suite::keep, keep_names()), one_of(keep_names()),
       "Whose profiles stay in the results folder."},
      {"compress", choice(&Suite::compress), boolean, "Whether profiles are gzipped."},
      {"build", into(&Suite::build, read_build),
       either({some_text, list(program_key("command").type)}),
       "How --against builds the programs: one command, or a list of them. No shell is involved."},
      {"workload", into(&Suite::workload, read_workload), texts(),
       "Patterns for the tests, benchmarks and inputs, which --against keeps the same on both "
       "sides."},
      for_all_programs("limits"),
      {"discover", read_discover, discovery_type(),
       "Makes a program of each test that CTest, Meson, Cargo or Go lists. A program's keys hold "
       "for all of them."},
      {"programs", read_programs, map("", program_type()), "The programs to profile, by name."},
  };
  return keys;
}

}  // namespace

Suite load_suite(const std::string& path, const Variables& defines) {
  constexpr size_t largest = size_t{16} << 20U;
  const std::string text = read_file(path, largest + 1);
  if (text.size() > largest) throw input_error(path + ": a suite may have at most 16 MiB");
  return parse_suite(text, path, defines);
}

Suite parse_suite(std::string_view text, const std::string& path, const Variables& defines) {
  const Yaml root = parse_yaml(text, path);
  // The version comes first: a later one may well have keys that this one does not know.
  if (const Yaml* version = root.find("version"); version && version->scalar("version") != "1") {
    throw version->error(
        fmt::format("this samegrind reads suites of version 1, not {}", in_quotes(version->text)));
  }
  if (const Yaml* env = root.find("env"))
    throw env->error(
        "`env` is a key of a program, of `discover` or of a setting, but not of the suite");
  allow_only(suite_keys(), root, "a suite");
  Expander expander(root.find("vars"), defines, real_path(parent_folder(path)));
  SuiteDraft draft{{.path = path, .folder = expander.folder()}};
  read_keys(suite_keys(), root, expander, draft);
  Suite suite = std::move(draft);
  if (suite.programs.empty() && !suite.discovery) {
    const Yaml* programs = root.find("programs");
    throw(programs != nullptr ? *programs : root).error("the suite has no programs");
  }
  // The profiles of thousands of tests would fill the disk.
  const auto has_tests = [](const Program& program) { return !program.cases.empty(); };
  if (root.find("keep") == nullptr &&
      (suite.discovery || std::ranges::any_of(suite.programs, has_tests)))
    suite.keep = Keep::failing;
  expander.require_defines_used();
  // Discovered tests have commands of their own.
  suite.secrets = suite.discovery ? defines : expander.secrets();
  for (Program& program : suite.programs)
    program.unusable = suite.without_secrets(program.unusable);
  return suite;
}

std::string suite_schema() {
  using namespace schema;
  const Type has_programs =
      fmt::format(R"("required": ["programs"], "properties": {{"programs": {{{}}}}})", filled_map);
  const Type rules =
      R"("type": "object", )" + either({R"("required": ["discover"])", has_programs});
  return fmt::format(
      R"({{"$schema": "http://json-schema.org/draft-07/schema#", "title": "samegrind suite", {}}})",
      map_with(suite_keys(), rules));
}

Suite suite_for_command(const Strings& command) {
  Program program{.name = std::string(file_name(command.at(0))), .command = command};
  program.cwd = real_path(".");
  if (const auto problem = resolve_command(program, program.cwd)) throw input_error(*problem);
  Suite suite{.folder = program.cwd};
  suite.programs.push_back(std::move(program));
  return suite;
}

}  // namespace samegrind
