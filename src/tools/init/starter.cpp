#include "tools/init/starter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/phrases.h"
#include "suite/cpu_features.h"
#include "suite/loader.h"
#include "suite/yaml.h"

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

/// For a value in which variables would be expanded.
std::string yaml_word(const std::string& text) {
  return yaml_scalar(replace_all(text, "${", "$${"));
}

std::string yaml_list(const Strings& texts) {
  return "[" + join(strings_of(texts, yaml_word), ", ") + "]";
}

/// New code elsewhere moves constants, and with them a few instructions of libc's.
std::string limit_on_instructions(const Starter& starter) {
  return starter.has_many() ? "{growth: 2%, floor: 100}" : "2%";
}

std::string gate_lines(const Starter& starter) {
  std::string text =
      "limits:\n  instructions: " + limit_on_instructions(starter) +
      "  # how far the total may grow; also try allocations\n"
      "  estimated-time: 10%  # the same with cache misses, system calls and sleeps\n\n"
      "# How --against builds a fresh checkout. Give it every option that your own build has.\n";
  const auto has_jobs = [](const Strings& words) { return is_among("--parallel", words); };
  if (starter.build && std::ranges::any_of(*starter.build, has_jobs))
    text += "# Four jobs suit a usual CI machine; yours may bear more.\n";
  if (!starter.build)
    text += "# build: [cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo, cmake --build build]\n";
  if (starter.build) text += starter.build->empty() ? "build: []\n" : "build:\n";
  for (const Strings& words : starter.build.value_or(std::vector<Strings>())) {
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

std::string waiver_lines(const Starter& starter) {
  std::string text = starter.waivers.empty() ? "" : "waivers:\n";
  for (const Waiver& waiver : starter.waivers)
    text +=
        fmt::format("  - {{check: {}, program: {}, {}reason: {}}}\n", waiver.check,
                    yaml_scalar(literal_pattern(waiver.program)),
                    waiver.measurement.empty()
                        ? ""
                        : "measurement: " + yaml_scalar(literal_pattern(waiver.measurement)) + ", ",
                    waiver.reason);
  return text;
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

/// "KEY: VALUE", each with a comment or none.
using KeyLines = std::vector<std::pair<std::string, std::string>>;

KeyLines keys_of_program(const Starter& starter) {
  KeyLines keys;
  const auto add_if = [&](bool is_needed, const std::string& text, const char* comment = "") {
    if (is_needed) keys.emplace_back(text, comment);
  };
  const char* why_excluded = "these failed or were too heavy when this was written";
  add_if(true, starter.runner ? name_of(*starter.runner) + ": " +
                                    (starter.tests == "." ? "." : yaml_word(starter.tests))
                              : "command: " + yaml_list(starter.command));
  add_if(!starter.names.empty(), "names: " + yaml_list(starter.names));
  add_if(!starter.arguments.empty(), "args: " + yaml_list(starter.arguments));
  const auto entry = [](const auto& variable) {
    return yaml_scalar(variable.first) + ": " + yaml_word(variable.second);
  };
  add_if(!starter.env.empty(), "env: {" + join(strings_of(starter.env, entry), ", ") + "}");
  add_if(!starter.excluded_tests.empty(),
         "exclude: " + yaml_list(strings_of(starter.excluded_tests, literal_pattern)),
         why_excluded);
  add_if(!starter.cases.empty(), "cases: " + starter.cases,
         "each is measured alone, without its set-up");
  add_if(!starter.excluded_cases.empty(),
         "exclude_cases: " + yaml_list(strings_of(starter.excluded_cases, literal_pattern)),
         why_excluded);
  add_if(!starter.own.empty(), "own: " + yaml_list(starter.own),
         "the project's libraries, which count as its code");
  add_if(starter.exit_code != 0, fmt::format("exit_code: {}", starter.exit_code),
         "as it ended when this was written");
  add_if(!starter.compare_output, "compare_output: false", "it prints something else each time");
  add_if(starter.stays_flaky, "checks: {determinism: warn, cpu-invariance: warn}",
         "no pin makes it repeat; `samegrind hunt` looks for the cause");
  bool has_goldens = true;
  if (!starter.existing.empty()) {
    const Yaml root = parse_yaml(starter.existing, default_suite);
    has_goldens = root.find("golden_dir") != nullptr;
    add_if(!starter.pins.empty(), "pin: " + yaml_list(starter.pins.names()),
           "its repeats only agree so");
    add_if(starter.level == GoldenLevel::total && root.find("limits") == nullptr && has_goldens,
           "limits: {instructions: " + limit_on_instructions(starter) + ", estimated-time: 10%}");
  }
  add_if(has_goldens, "golden: " + std::string(name_of(starter.level)),
         starter.level == GoldenLevel::total
             ? ""
             : "`shape` holds on any machine; `cost` gates on instruction counts");
  return keys;
}

std::string block_of(const KeyLines& keys, size_t indent) {
  std::string text;
  for (const auto& [key, comment] : keys)
    text += fmt::format("{:{}}{}{}{}\n", "", indent, key, comment.empty() ? "" : "  # ", comment);
  return text;
}

std::string entry_of(const Starter& starter, size_t indent) {
  return fmt::format("{:{}}{}:\n{}", "", indent, yaml_scalar(starter.name),
                     block_of(keys_of_program(starter), 2 * indent));
}

/// The offset in the text of where a value stands, and its column from 0.
std::pair<size_t, size_t> place_in(const std::string& text, const Yaml& value) {
  const Strings parts = split(value.place, ":");
  size_t start = 0;
  for (uint64_t line = 1; line < parse_number(parts.at(parts.size() - 2)).value_or(0); ++line)
    start = text.find('\n', start) + 1;
  const size_t column = parse_number(parts.back()).value_or(1) - 1;
  return {start + column, column};
}

/// Every byte that the user has written stays.
std::string with_program(const Starter& starter) {
  // The parser does not count a byte order mark.
  const std::string mark = starter.existing.starts_with("\xef\xbb\xbf") ? "\xef\xbb\xbf" : "";
  std::string text = starter.existing.substr(mark.size());
  const std::string line_end = contains(text, "\r\n") ? "\r\n" : "\n";
  if (!text.ends_with('\n')) text += line_end;
  const Yaml root = parse_yaml(text, default_suite);
  const auto programs = std::ranges::find(root.entries, "programs",
                                          [](const Yaml::Entry& entry) { return entry.key.text; });
  const bool has_programs = programs != root.entries.end();
  if (const size_t at = place_in(text, has_programs ? programs->value : root).first;
      text[at] == '{') {
    const Strings keys = strings_of(keys_of_program(starter), [](auto& key) { return key.first; });
    const std::string entry =
        fmt::format("{}: {{{}}}", yaml_scalar(starter.name), join(keys, ", "));
    return mark + text.insert(at + 1, (has_programs ? entry : "programs: {" + entry + "}") + ", ");
  }
  size_t end = text.size();
  if (has_programs && programs + 1 != root.entries.end())
    end = text.rfind('\n', place_in(text, programs[1].key).first) + 1;
  // Empty lines and comments at the margin belong to what follows, as does the document's end.
  for (size_t last = 0; starts_with_any(text.substr(last = text.rfind('\n', end - 2) + 1, 3),
                                        {"#", "\r", "\n", "..."});)
    end = last;
  const size_t margin = place_in(text, root.entries.at(0).key).second;
  const bool has_others = has_programs && !programs->value.entries.empty();
  const std::string lines =
      (has_programs ? "" : std::string(margin, ' ') + "programs:\n") +
      entry_of(starter,
               has_others ? place_in(text, programs->value.entries[0].key).second : margin + 2);
  return mark + text.insert(end, replace_all(lines, "\n", line_end));
}

std::string program_lines(const Starter& starter) {
  if (!starter.runner) return "programs:\n" + entry_of(starter, 2);
  return "discover:  # every test that " + title_of(*starter.runner) +
         " lists; choose with `names`, `labels` and `exclude`\n" +
         block_of(keys_of_program(starter), 2);
}

}  // namespace

std::string literal_pattern(const std::string& name) {
  return replace_all(replace_all(replace_all(name, "[", "[[]"), "*", "[*]"), "?", "[?]");
}

std::string starter_suite(const Starter& starter) {
  if (!starter.existing.empty()) return with_program(starter);
  const bool has_totals = starter.level == GoldenLevel::total;
  return fmt::format(
      "# {}\nversion: 1\nrepeats: {}          # runs of each program under each setting\ntimeout: "
      "120s\n"
      "golden_dir: golden  # without it there is no golden {}\n{}{}{}{}",
      has_totals
          ? "`samegrind run` compares the totals with golden/, and `samegrind run --against REF` "
            "with a commit."
          : "Record the golden file with `samegrind run --update`, then gate with `samegrind run`.",
      starter.stays_flaky ? 3 : 2, has_totals ? "file" : "check",
      has_totals ? gate_lines(starter) : "", settings_lines(starter.settings),
      pin_lines(starter.pins) + waiver_lines(starter), program_lines(starter));
}

}  // namespace samegrind
