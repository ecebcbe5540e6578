#include "tools/init/starter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "suite/cpu_features.h"

namespace samegrind {
namespace {

std::string yaml_scalar(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '-' || c == '=';
  };
  if (text.size() > 1 && lower_case(text) != "null" && std::ranges::all_of(text, plain)) {
    return text;
  }
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

std::string yaml_list(const Strings& texts) {
  const auto word = [](const std::string& text) {
    return yaml_scalar(replace_all(text, "${", "$${"));
  };
  return "[" + join(strings_of(texts, word), ", ") + "]";
}

std::string gate_lines(const Starter& starter) {
  std::string text =
      "limits:\n  instructions: 2%  # how far the total may grow; also try allocations\n"
      "  estimated-time: 10%  # the same with cache misses, system calls and sleeps\n\n"
      "# How --against builds a fresh checkout. Give it every option that your own build has.\n";
  text += starter.build.empty()
              ? "# build: [cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo, cmake --build build]\n"
              : "build:\n";
  for (const Strings& words : starter.build) {
    const bool is_plain = std::ranges::all_of(
        words, [](const std::string& word) { return word == "." || yaml_scalar(word) == word; });
    text += fmt::format("  - {}\n", is_plain ? join(words, " ") : yaml_list(words));
  }
  if (!starter.workload.empty())
    text +=
        "\n# Tests, benchmarks and their inputs. --against judges the code on the same ones, even "
        "if a\n# change edits them.\nworkload: " +
        yaml_list(starter.workload) + "\n";
  return text + "\n";
}

std::string settings_lines(const std::vector<Setting>& settings) {
  if (settings.empty())
    return "settings: auto      # those that make a difference here; `samegrind doctor` lists "
           "them\n";
  std::string text =
      "settings:  # those that move this program's total; `auto` runs all that `samegrind doctor` "
      "lists\n";
  for (const Setting& setting : settings)
    text += fmt::format("  {}: {{{}}}\n", setting.name, keys_of(setting));
  return text;
}

/// A name as a pattern that matches nothing else.
std::string literal(const std::string& name) {
  return replace_all(replace_all(replace_all(name, "[", "[[]"), "*", "[*]"), "?", "[?]");
}

std::string waiver_lines(const Starter& starter) {
  std::string text = starter.failing_cases.empty() ? "" : "waivers:\n";
  for (const auto& [program, name] : starter.failing_cases)
    text += fmt::format(
        "  - {{check: run, program: {}, measurement: {}, reason: failed when this file was "
        "written}}\n",
        yaml_scalar(literal(program)), yaml_scalar(literal(name)));
  return text;
}

std::string opening_lines(const Starter& starter) {
  if (starter.ctest.empty()) {
    return fmt::format(
        "programs:\n  {}:\n    command: {}\n{}",
        yaml_scalar(std::string(file_name(starter.command.at(0)))), yaml_list(starter.command),
        starter.cases.empty()
            ? ""
            : "    cases: " + starter.cases + "  # each is measured alone, without its set-up\n");
  }
  const Strings excluded = strings_of(starter.failing_tests, literal);
  return fmt::format(
      "discover:  # every test that CTest lists; choose with `names`, `labels` and `exclude`\n    "
      "ctest: {}\n{}",
      yaml_scalar(replace_all(starter.ctest, "${", "$${")),
      excluded.empty() ? ""
                       : "    exclude: " + yaml_list(excluded) +
                             "  # these failed when this file was written\n");
}

/// They are the suite's, where a hunt advises to add more.
std::string pin_lines(Sources pins) {
  Strings reasons;
  for (const Source source : pins.list()) reasons.emplace_back(description_of(source));
  if (reasons.empty()) return "";
  return fmt::format("# Repeats only agree with {} held still: {}.\npin: {}\n",
                     reasons.size() > 1 ? "one or more of these" : "this", list_of(reasons),
                     yaml_list(pins.names()));
}

std::string program_lines(const Starter& starter) {
  std::string text = opening_lines(starter);
  if (!starter.own.empty())
    text += fmt::format("    own: {}  # the project's libraries, which count as its code\n",
                        yaml_list(starter.own));
  if (starter.exit_code != 0)
    text += fmt::format("    exit_code: {}  # as it ended when this file was written\n",
                        starter.exit_code);

  if (!starter.compare_output)
    text += "    compare_output: false  # it prints something else each time\n";
  if (starter.stays_flaky)
    text +=
        "    # No pin makes it repeat, so its median is judged. `samegrind hunt` looks for the "
        "cause.\n    checks: {determinism: warn, cpu-invariance: warn}\n";
  if (starter.level == GoldenLevel::total) return text + "    golden: total\n";
  return text + fmt::format(
                    "    golden:\n      level: {}  # `shape` holds on any machine; `cost` gates on "
                    "instruction counts\n",
                    name_of(starter.level));
}

}  // namespace

std::string starter_suite(const Starter& starter) {
  const bool has_totals = starter.level == GoldenLevel::total;
  return fmt::format(
      "# {}\nversion: 1\nrepeats: {}          # runs of each program under each setting\ntimeout: "
      "120s\n"
      "golden_dir: golden  # without it there is no golden {}\n{}{}{}{}{}",
      has_totals
          ? "`samegrind run` compares the totals with golden/, and `samegrind run --against REF` "
            "with a commit."
          : "Record the golden file with `samegrind run --update`, then gate with `samegrind run`.",
      starter.stays_flaky ? 3 : 2, has_totals ? "file" : "check",
      has_totals ? gate_lines(starter) : "", settings_lines(starter.settings),
      starter.has_many() ? "keep: failing  # whose profiles stay in samegrind-out\n" : "",
      pin_lines(starter.pins) + waiver_lines(starter), program_lines(starter));
}

}  // namespace samegrind
