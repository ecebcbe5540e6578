#include "runs/cases/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "engine/executor.h"
#include "engine/valgrind/environment.h"

namespace samegrind {

ExpandedSuite expand_suite(Suite suite, const Strings& selected, Executor& executor) {
  Cases wholes;
  for (const Program& program : suite.programs) wholes.emplace_back(program);
  if (suite.discovery) {
    for (Case& test : discovered_cases(suite, selected, true, executor))
      wholes.push_back(std::move(test));
  }
  const std::vector<size_t> chosen = chosen_programs(wholes, selected);
  ExpandedSuite expanded{.settings = suite.settings};
  std::set<std::string> keys;
  Answers answers;
  for (size_t i = 0; i < wholes.size(); ++i) {
    const Case& whole = wholes[i];
    const auto divide = [&] {
      return whole.program->region.empty() ? tests_of(suite, whole, executor, answers)
                                           : regions_of(suite, whole, executor);
    };
    const bool is_divided =
        whole.can_run() && whole.program->has_cases() && std::ranges::binary_search(chosen, i);
    Cases parts = is_divided ? divide() : Cases{whole};
    if (parts.empty()) expanded.without_cases.push_back(whole.program->name);
    for (Case& subject : parts) {
      if (!keys.insert(subject.key()).second)
        throw input_error(fmt::format(
            "a program and a measurement would both be stored as {}; rename the program",
            in_quotes(subject.key())));
      expanded.cases.push_back(std::move(subject));
    }
  }
  expanded.written = std::move(suite);
  return expanded;
}

Strings first_environment(const Suite& suite, const Variables& variables) {
  return environments(variables, suite.settings.empty() ? std::vector<Setting>(1) : suite.settings)
      .front();
}

Command native_command(const Suite& suite, const Program& program, const Strings& words) {
  return {.words = words,
          .environment = first_environment(suite, program.env),
          .cwd = program.cwd,
          .stdin_path = program.stdin_path,
          .timeout = program.timeout,
          .fixture = program.fixture};
}

Strings last_words_of(const Printed& answer) {
  constexpr size_t most = 5;
  Strings details;
  for (const auto& [stream, text] :
       {std::pair("stdout: ", &answer.output), {"stderr: ", &answer.errors}}) {
    const Strings lines = split(*text, "\r\n");
    for (size_t i = lines.size() - std::min(lines.size(), most); i < lines.size(); ++i)
      details.push_back(stream + lines[i].substr(0, 200));
  }
  return details;
}

Strings last_words_of_tool(const Printed& printed) {
  const auto& [ending, output, errors] = printed;
  constexpr ptrdiff_t most = 12;
  // Ninja prints the compiler's errors on its standard output.
  const Strings lines =
      split(trim(errors).empty() || (contains(output, "error") && !contains(errors, "error"))
                ? output + errors
                : errors,
            "\r\n");
  const auto tail = lines.end() - std::min(most, std::ssize(lines));
  const auto first = std::find_if(lines.begin(), tail,
                                  [](const std::string& line) { return contains(line, "error:"); });
  return {first, first + std::min(most, lines.end() - first)};
}

bool is_script(const std::string& path) {
  return is_executable(path) && read_file_or_nothing(path, 2) == "#!";
}

}  // namespace samegrind
