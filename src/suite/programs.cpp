#include "suite/programs.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/files.h"
#include "base/phrases.h"
#include "suite/values.h"

namespace samegrind {
namespace {

GoldenLevel read_golden_level(const Yaml& value) {
  return static_cast<GoldenLevel>(
      read_choice(value, "the golden level", {"shape", "cost", "process"}));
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
    if (golden.functions.empty()) throw functions->error("functions selects nothing");
  }
  if (const Yaml* tolerance = value.find("tolerance")) {
    golden.tolerance = read_tolerance(*tolerance);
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

void read_paths(const Yaml& value, Expander& expander, Program& program) {
  program.cwd = expander.folder();
  if (const Yaml* cwd = value.find("cwd")) {
    program.cwd = real_path(expander.path(*cwd));
    if (!is_folder(program.cwd)) {
      program.unusable = cwd->error(shown_path(program.cwd) + " is not a folder").what();
    }
  }
  if (const Yaml* input = value.find("stdin")) {
    program.stdin_path = real_path(expander.path(*input));
    // Every run must read the same, which rules out pipes and terminals.
    const bool repeatable = is_file(program.stdin_path) || program.stdin_path == "/dev/null";
    if (!repeatable || access(program.stdin_path.c_str(), R_OK) != 0) {
      program.unusable =
          input->error(shown_path(program.stdin_path) + " is not a readable file").what();
    }
  }
}

void read_command(const Yaml::Entry& entry, Expander& expander, Program& program) {
  const Yaml* command = entry.value.find("command");
  if (command == nullptr) {
    throw entry.key.error(fmt::format("program {} has no command", in_quotes(program.name)));
  }
  const std::vector<Yaml> words = read_words(*command, "command");
  if (words.empty()) throw command->error("the command is empty");
  for (const Yaml& word : words) {
    program.command.push_back(program.command.empty() ? expander.command(word)
                                                      : expander.text(word));
  }
  if (const auto problem = resolve_command(program, expander.folder())) {
    program.unusable = words[0].error(*problem).what();
  }
}

}  // namespace

Program read_program(const Yaml::Entry& entry, const Program& defaults, Expander& expander) {
  const Yaml& value = entry.value;
  value.allow_only("a program", {"command", "golden", "env", "cwd", "stdin", "exit_code", "timeout",
                                 "profiler_args", "threads", "own", "compare_output",
                                 "inline_markers", "pin", "checks"});
  Program program = defaults;
  program.name = entry.key.text;
  if (program.name.empty()) throw entry.key.error("a program needs a name");
  read_paths(value, expander, program);
  read_command(entry, expander, program);
  if (const Yaml* env = value.find("env")) program.env = read_environment(*env, expander);
  if (const Yaml* code = value.find("exit_code")) {
    program.exit_code = static_cast<int>(read_number(*code, "exit_code", 0, 255));
  }
  if (const Yaml* timeout = value.find("timeout")) program.timeout = read_duration(*timeout);
  if (const Yaml* args = value.find("profiler_args")) {
    program.profiler_args = read_profiler_args(*args, expander);
  }
  if (const Yaml* threads = value.find("threads")) {
    program.threads =
        static_cast<ThreadPolicy>(read_choice(*threads, "threads", thread_policy_names()));
  }
  if (const Yaml* own = value.find("own")) program.own = read_own(*own, expander);
  if (const Yaml* output = value.find("compare_output")) {
    const size_t streams =
        read_choice(*output, "compare_output", {"false", "stdout", "stderr", "true"});
    program.compare_stdout = (streams & 1U) != 0;
    program.compare_stderr = (streams & 2U) != 0;
  }
  read_inline_markers(value, program);
  read_pins(value, program);
  if (const Yaml* golden = value.find("golden")) program.golden = read_golden(*golden, expander);
  if (const Yaml* checks = value.find("checks")) program.checks = read_levels(*checks);
  return program;
}

void read_inline_markers(const Yaml& map, Program& program) {
  if (const Yaml* markers = map.find("inline_markers")) {
    program.markers_required =
        read_choice(*markers, "inline_markers", {"optional", "required"}) == 1;
  }
}

void read_pins(const Yaml& map, Program& program) {
  const Yaml* pins = map.find("pin");
  if (pins == nullptr) return;
  program.pins = {};
  for (const Yaml& item : read_list(*pins, "pin")) {
    for (const std::string& name : split(item.text, ", ")) {
      const std::optional<Factor> factor = parse_factor(name);
      if (factor && !pinnable_factors.has(*factor)) throw item.error(name + " cannot be pinned");
      if (!factor && name != "all")
        throw item.error("unknown source " + in_quotes(name) +
                         suggestion(name, pinnable_factors.names()));
      program.pins = program.pins |
                     (factor ? Factors{*factor} : pinnable_factors - Factors{Factor::cpu_features});
    }
  }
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
