#include "suite/loader.h"

#include <fmt/format.h>

#include "base/escape.h"
#include "base/files.h"
#include "base/phrases.h"
#include "suite/cpu_features.h"
#include "suite/limits.h"
#include "suite/programs.h"
#include "suite/values.h"
#include "suite/waivers.h"

namespace samegrind {
namespace {

Setting read_setting(const Yaml::Entry& entry, Expander& expander) {
  if (entry.key.text.empty()) throw entry.key.error("a setting needs a name");
  entry.value.allow_only("a setting", {"cpu", "hwcaps", "env"});
  Setting setting{entry.key.text};
  if (const Yaml* cpu = entry.value.find("cpu")) {
    Strings names;
    for (const Setting& model : model_settings()) names.push_back(model.cpu);
    setting.cpu = expander.text(*cpu);
    if (setting.cpu == "x86-64-v4")
      throw cpu->error("x86-64-v4 cannot be a model, since Valgrind has no AVX-512");
    if (!is_among(setting.cpu, names))
      throw cpu->error("unknown CPU model " + in_quotes(setting.cpu) +
                       suggestion(setting.cpu, names));
  }
  if (const Yaml* hwcaps = entry.value.find("hwcaps")) {
    for (const Yaml& item : read_list(*hwcaps, "hwcaps")) {
      for (std::string& feature : split(expander.text(item), ", \t\n")) {
        if (const auto problem = hwcap_problem(feature)) throw item.error(*problem);
        setting.hwcaps.push_back(std::move(feature));
      }
    }
  }
  if (const Yaml* env = entry.value.find("env")) setting.env = read_environment(*env, expander);
  return setting;
}

std::vector<Setting> read_settings(const Yaml& value, Expander& expander) {
  std::vector<Setting> settings;
  if (value.kind == Yaml::Kind::scalar) {
    read_choice(value, "settings", {"auto"});
    return settings;
  }
  for (const Yaml::Entry& entry : value.map("settings")) {
    settings.push_back(read_setting(entry, expander));
  }
  if (settings.empty()) throw value.error("settings is empty; name some, or write \"auto\"");
  return settings;
}

void read_profiler(const Yaml& value, Expander& expander, Suite& suite, Program& defaults) {
  const Yaml* command = &value;
  if (value.kind != Yaml::Kind::scalar) {
    value.allow_only("profiler", {"command", "args", "inline_markers"});
    command = value.find("command");
    if (const Yaml* args = value.find("args")) {
      defaults.profiler_args = read_profiler_args(*args, expander);
    }
  }
  if (command == nullptr) return;
  suite.profiler = expander.command(*command);
  if (suite.profiler.empty()) throw command->error("the profiler's command is empty");
  if (contains(suite.profiler, "/")) suite.profiler = join_path(expander.folder(), suite.profiler);
}

/// One command, or a list of them.
std::vector<BuildCommand> read_build(const Yaml& value, Expander& expander) {
  if (value.kind == Yaml::Kind::map)
    throw value.error("build must be a command or a list of them, but is a map");
  if (value.kind == Yaml::Kind::nothing)
    throw value.error("build is empty; write [] if there is nothing to build");
  std::vector<BuildCommand> commands;
  for (const Yaml& command : value.kind == Yaml::Kind::scalar ? std::vector{value} : value.items) {
    Strings words;
    Strings written;
    for (const Yaml& word : read_words(command, "a command of build")) {
      words.push_back(expander.text(word));
      written.push_back(word.text);
    }
    if (words.empty()) throw command.error("the command is empty");
    if (words[0].starts_with('-'))
      throw command.error(in_quotes(words[0]) +
                          " is no command; each entry of build is a whole one, as in [make -j4]");
    commands.push_back({words, shell_words(written)});
  }
  return commands;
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

}  // namespace

Suite load_suite(const std::string& path, const Variables& defines) {
  constexpr size_t largest = size_t{16} << 20U;
  const std::string text = read_file(path, largest + 1);
  if (text.size() > largest) throw input_error(path + ": a suite may have at most 16 MiB");
  const Yaml root = parse_yaml(text, path);
  // The version comes first: a later one may well have keys that this one does not know.
  if (const Yaml* version = root.find("version"); version && version->scalar("version") != "1") {
    throw version->error(
        fmt::format("this samegrind reads suites of version 1, not {}", in_quotes(version->text)));
  }
  root.allow_only("a suite", {"version", "profiler", "repeats", "timeout", "golden_dir", "vars",
                              "settings", "checks", "inline_markers", "pin", "waivers", "keep",
                              "compress", "build", "limits", "discover", "programs"});
  Expander expander(root.find("vars"), defines, real_path(parent_folder(path)));
  Suite suite{.path = path, .folder = expander.folder()};
  Program defaults;
  if (const Yaml* pins = root.find("pin")) defaults.pins = read_pins(*pins);
  const Yaml* profiler = root.find("profiler");
  if (profiler != nullptr) read_profiler(*profiler, expander, suite, defaults);
  for (const Yaml* map : {&root, profiler}) {
    if (const Yaml* markers = map != nullptr ? map->find("inline_markers") : nullptr)
      defaults.markers_required = read_inline_markers(*markers);
  }
  if (const Yaml* repeats = root.find("repeats")) {
    suite.repeats = static_cast<unsigned>(read_number(*repeats, "repeats", 1, most_runs));
  }
  if (const Yaml* timeout = root.find("timeout")) defaults.timeout = read_duration(*timeout);
  if (const Yaml* folder = root.find("golden_dir")) {
    suite.golden_dir = real_path(expander.path(*folder));
    if (is_file(suite.golden_dir)) throw folder->error("golden_dir is a file, not a folder");
  }
  if (const Yaml* settings = root.find("settings")) {
    suite.settings = read_settings(*settings, expander);
  }
  if (const Yaml* checks = root.find("checks")) suite.checks = read_levels(*checks);

  if (const Yaml* waivers = root.find("waivers")) suite.waivers = read_waivers(*waivers);
  if (const Yaml* keep = root.find("keep"))
    suite.keep = static_cast<Keep>(read_choice(*keep, "keep", keep_names()));
  if (const Yaml* compress = root.find("compress"))
    suite.compress = read_choice(*compress, "compress", {"false", "true"}) == 1;

  if (const Yaml* build = root.find("build")) suite.build = read_build(*build, expander);
  if (const Yaml* limits = root.find("limits")) read_limits(*limits, expander, defaults.limits);

  if (const Yaml* discover = root.find("discover")) {
    suite.discovery = read_discovery(*discover, defaults, expander);
    apply_limits(!suite.golden_dir.empty(), suite.discovery->defaults);
  }

  const Yaml* found = root.find("programs");
  const Yaml programs = found != nullptr ? *found : Yaml{.place = root.place};
  if (programs.map("programs").empty() && !suite.discovery)
    throw programs.error("the suite has no programs");
  for (const Yaml::Entry& entry : programs.entries) {
    suite.programs.push_back(read_program(entry, defaults, expander));
    apply_limits(!suite.golden_dir.empty(), suite.programs.back());
  }
  expander.require_defines_used();
  // CTest's tests have commands of their own.
  suite.secrets = suite.discovery ? defines : expander.secrets();
  for (Program& program : suite.programs)
    program.unusable = suite.without_secrets(program.unusable);
  return suite;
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
