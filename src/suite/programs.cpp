#include "suite/programs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/phrases.h"
#include "suite/harness/harness.h"
#include "suite/limits.h"
#include "suite/values.h"

namespace samegrind {
namespace {

GoldenLevel read_golden_level(const Yaml& value) {
  return static_cast<GoldenLevel>(read_choice(value, "the golden level", golden_level_names()));
}

GoldenOptions read_golden(const Yaml& value, Expander& expander) {
  if (value.kind == Yaml::Kind::scalar) return {.level = read_golden_level(value)};
  value.allow_only("golden", {"level", "functions", "tolerance"});
  GoldenOptions golden;
  if (const Yaml* level = value.find("level")) golden.level = read_golden_level(*level);
  if (const Yaml* functions = value.find("functions")) {
    for (const Yaml& pattern : read_list(*functions, "functions")) {
      golden.functions.push_back(expander.text(pattern));
    }
    if (golden.level == GoldenLevel::total)
      throw functions->error("the level total has no functions");
    if (golden.functions.empty()) throw functions->error("functions selects nothing");
  }
  if (const Yaml* tolerance = value.find("tolerance")) {
    golden.tolerance = read_tolerance(*tolerance);
    if (golden.level == GoldenLevel::total)
      throw tolerance->error("a total is held to `limits`, and takes no tolerance");
    if (golden.level == GoldenLevel::shape) {
      throw tolerance->error("a tolerance needs costs; add \"level: cost\"");
    }
  }
  return golden;
}

Strings read_own(const Yaml& value, Expander& expander) {
  Strings own;
  for (const Yaml& item : read_list(value, "own")) {
    own.push_back(expander.text(item));
    if (contains(own.back(), "/")) own.back() = real_path(expander.path(item));
  }
  return own;
}

/// A key of a program, and how its value is read.
struct ProgramKey {
  const char* name;
  void (*read)(const Yaml& value, Expander& expander, Program& program);
};

void read_cwd(const Yaml& value, Expander& expander, Program& program) {
  program.cwd = real_path(expander.path(value));
  if (!is_folder(program.cwd))
    program.unusable = value.error(shown_path(program.cwd) + " is not a folder").what();
}

void read_stdin(const Yaml& value, Expander& expander, Program& program) {
  program.stdin_path = real_path(expander.path(value));
  // Every run must read the same, which rules out pipes and terminals.
  const bool repeatable = is_file(program.stdin_path) || program.stdin_path == "/dev/null";
  if (!repeatable || access(program.stdin_path.c_str(), R_OK) != 0)
    program.unusable =
        value.error(shown_path(program.stdin_path) + " is not a readable file").what();
}

void read_command(const Yaml& value, Expander& expander, Program& program) {
  const std::vector<Yaml> words = read_words(value, "command");
  if (words.empty()) throw value.error("the command is empty");
  program.command = expander.command_line(words);
  if (const auto problem = resolve_command(program, expander.folder()))
    program.unusable = words[0].error(*problem).what();
}

void read_compare_output(const Yaml& value, Expander& /*expander*/, Program& program) {
  const size_t streams =
      read_choice(value, "compare_output", {"false", "stdout", "stderr", "true"});
  program.compare_stdout = (streams & 1U) != 0;
  program.compare_stderr = (streams & 2U) != 0;
}

Strings read_patterns(const Yaml& value, const std::string& what, Expander& expander) {
  Strings patterns;
  for (const Yaml& item : read_list(value, what)) {
    if (patterns.emplace_back(trim(expander.text(item))).empty())
      throw item.error("an entry of " + what + " is empty");
  }
  if (patterns.empty()) throw value.error(what + " is empty");
  return patterns;
}

/// What a harness prints holds timings, and with `region` the rest of the program is not judged.
void stop_comparing_output(Program& program) {
  program.compare_stdout = program.compare_stderr = false;
}

void read_region(const Yaml& value, Expander& expander, Program& program) {
  program.region = read_patterns(value, "region", expander);
  program.cases.clear();
  stop_comparing_output(program);
}

void read_cases(const Yaml& value, Expander& /*expander*/, Program& program) {
  Strings choices = harness_names();
  choices.insert(choices.end(), {"auto", "none"});
  program.cases = choices[read_choice(value, "cases", choices)];
  if (program.cases == "none") return program.cases.clear();
  if (!program.region.empty()) throw value.error("a program has `cases` or `region`, not both");
  if (program.exit_code != 0)
    throw value.error(
        "each case must end with status 0, so `cases` takes no exit_code; waive `run` for a case "
        "that fails");
  stop_comparing_output(program);
}

void read_measurements(const Yaml& value, Expander& expander, Program& program) {
  for (const auto& [pattern, keys] : value.map("measurements")) {
    keys.allow_only("a measurement", {"limits"});
    const Yaml* limits = keys.find("limits");
    if (limits == nullptr)
      throw pattern.error(fmt::format("measurement {} has no limits", in_quotes(pattern.text)));
    read_limits(*limits, expander,
                program.measurements.emplace_back(pattern.text, Limits()).second);
  }
}

/// In the order in which they are read: `command` needs `cwd`, and `compare_output` has the last
/// word.
// clang-format off
constexpr auto program_keys = std::to_array<ProgramKey>({
  {"cwd", read_cwd},
  {"stdin", read_stdin},
  {"command", read_command},
  {"env", [](const Yaml& v, Expander& e, Program& p) { p.env = read_environment(v, e); }},
  {"exit_code", [](const Yaml& v, Expander&, Program& p) {
     p.exit_code = static_cast<int>(read_number(v, "exit_code", 0, 255)); }},
  {"children_may_crash", [](const Yaml& v, Expander&, Program& p) {
     p.children_may_crash = read_choice(v, "children_may_crash", {"false", "true"}) == 1; }},
  {"overlap", [](const Yaml& v, Expander&, Program& p) {
       p.may_overlap = read_choice(v, "overlap", {"false", "true"}) == 1; }},
    {"dispatches", [](const Yaml& v, Expander&, Program& p) {
       p.dispatches = read_choice(v, "dispatches", {"false", "true"}) == 1; }},
    {"timeout", [](const Yaml& v, Expander&, Program& p) { p.timeout = read_duration(v); }},
  {"profiler_args", [](const Yaml& v, Expander& e, Program& p) {
     for (const std::string& arg : read_profiler_args(v, e)) p.profiler_args.push_back(arg); }},
  {"threads", [](const Yaml& v, Expander&, Program& p) {
     p.threads = static_cast<ThreadPolicy>(read_choice(v, "threads", thread_policy_names())); }},
  {"own", [](const Yaml& v, Expander& e, Program& p) { p.own = read_own(v, e); }},
  {"region", read_region},
    {"cases", read_cases},
    {"measurements", read_measurements},
    {"compare_output", read_compare_output},
  {"inline_markers", [](const Yaml& v, Expander&, Program& p) { p.markers_required = read_inline_markers(v); }},
  {"pin", [](const Yaml& v, Expander&, Program& p) { p.pins = read_pins(v); }},
  {"golden", [](const Yaml& v, Expander& e, Program& p) { p.golden = read_golden(v, e); }},
  {"limits", [](const Yaml& v, Expander& e, Program& p) { read_limits(v, e, p.limits); }},
    {"checks", [](const Yaml& v, Expander&, Program& p) { p.checks = read_levels(v); }},
});
// clang-format on

}  // namespace

Program read_program(const Yaml::Entry& entry, const Program& defaults, Expander& expander) {
  Strings names;
  for (const ProgramKey& key : program_keys) names.emplace_back(key.name);
  entry.value.allow_only("a program", names);
  Program program = defaults;
  program.name = entry.key.text;
  program.cwd = expander.folder();
  if (program.name.empty()) throw entry.key.error("a program needs a name");
  if (entry.value.find("command") == nullptr)
    throw entry.key.error(fmt::format("program {} has no command", in_quotes(program.name)));
  for (const ProgramKey& key : program_keys) {
    if (const Yaml* value = entry.value.find(key.name)) key.read(*value, expander, program);
  }
  return program;
}

Discovery read_discovery(const Yaml& value, const Program& defaults, Expander& expander) {
  Strings names = {"ctest", "config", "names", "labels", "exclude", "exclude_labels"};
  for (const ProgramKey& key : program_keys) {
    if (!is_among(key.name, {"command", "cwd", "exit_code"})) names.emplace_back(key.name);
  }
  value.allow_only("discover", names);
  const Yaml* folder = value.find("ctest");
  if (folder == nullptr)
    throw value.error("discover needs CMake's build folder, as in {ctest: build}");

  Discovery discovery{
      .folder = real_path(expander.path(*folder)), .defaults = defaults, .place = folder->place};
  if (const Yaml* config = value.find("config")) discovery.config = expander.text(*config);
  for (const auto& [key, patterns] : {std::pair("names", &Discovery::names),
                                      {"labels", &Discovery::labels},
                                      {"exclude", &Discovery::exclude},
                                      {"exclude_labels", &Discovery::exclude_labels}}) {
    if (const Yaml* given = value.find(key))
      discovery.*patterns = read_patterns(*given, key, expander);
  }
  Program& program = discovery.defaults;
  program.discovered = true;
  program.cases = "auto";
  // CTest never runs a test beside itself, and many write to files with fixed names.
  program.may_overlap = false;
  stop_comparing_output(program);
  for (const ProgramKey& key : program_keys) {
    if (const Yaml* given = value.find(key.name)) key.read(*given, expander, program);
  }
  return discovery;
}

bool read_inline_markers(const Yaml& value) {
  return read_choice(value, "inline_markers", {"optional", "required"}) == 1;
}

Sources read_pins(const Yaml& value) {
  Sources pins;
  for (const Yaml& item : read_list(value, "pin")) {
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

Variables read_environment(const Yaml& value, Expander& expander) {
  Variables env;
  for (const auto& [name, text] : value.map("env")) {
    if (name.text.empty() || contains(name.text, "=")) {
      throw name.error(fmt::format("{} cannot name a variable", in_quotes(name.text)));
    }
    env[name.text] = expander.text(text);
  }
  return env;
}

Strings read_profiler_args(const Yaml& value, Expander& expander) {
  Strings args;
  for (const Yaml& word : read_words(value, "the profiler's arguments")) {
    const std::string& arg = args.emplace_back(expander.text(word));
    if (!arg.starts_with('-') || arg == "--") {
      throw word.error(fmt::format("{} is not an option of the profiler", in_quotes(arg)));
    }
    const std::string option = arg.substr(0, arg.find('='));
    const bool ours = option == "--callgrind-out-file" || option.starts_with("--log-") ||
                      (option == "--tool" && arg != "--tool=callgrind");
    if (ours) throw word.error(fmt::format("{} is for samegrind to set", option));
  }
  return args;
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
