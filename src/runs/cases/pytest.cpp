// pytest runs through engine/preload/choice/pytest_driver.py.
#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/lists.h"
#include "engine/executor.h"
#include "engine/own_code.h"
#include "engine/valgrind/helpers.h"
#include "runs/cases/cases.h"

namespace samegrind {

Strings pytest_command(const Suite& suite, Strings words, Program& program, Executor& executor) {
  const std::string script = words.back();
  words.pop_back();
  if (!words.empty() && words.back() == "-m") {
    words.pop_back();
  } else {
    // A script names its interpreter, unless it is a version manager's. That has one beside it.
    const std::string start = read_file_or_nothing(join_path(program.cwd, script), 4096);
    const Strings line = split(start.substr(0, start.find('\n')), "#! \r");
    const bool names_it = !line.empty() && file_name(line.back()).starts_with("python");
    if (words.empty() || !file_name(words.back()).starts_with("python"))
      words.push_back(names_it ? find_on_path(line.back()).value_or(line.back())
                               : join_path(parent_folder(script), "python3"));
  }
  // A version manager's script would be started under the profiler too, and cannot be forked.
  if (const std::string path = join_path(program.cwd, words[0]); is_script(path)) {
    Command question =
        native_command(suite, program, words + Strings{"-c", "import sys; print(sys.executable)"});
    question.environment = callers_variables();
    const Printed answer = run_and_read(question, executor);
    if (answer.succeeded()) words = {std::string(trim(answer.output))};
  }
  program.executable = real_path(join_path(program.cwd, words[0]));

  const std::string project =
      suite.folder.starts_with(program.cwd + "/") ? program.cwd : suite.folder;
  program.env[python_project_variable] = project;
  // A base keeps the checkout's value, since a padded path is not taken for one to move.
  program.env.try_emplace(python_checkout_variable, padded_path(project));
  const std::string driver = padded_path(helper_path("pytest_driver.py"));
  const std::string folder = driver.substr(0, driver.rfind('/'));
  if (std::string& path = program.env["PYTHONPATH"]; !path.starts_with(folder))
    path = path.empty() ? folder : folder + ":" + path;
  return words + Strings{driver};
}

std::map<std::string, std::chrono::microseconds> pytest_durations(Command command,
                                                                  std::chrono::milliseconds in_all,
                                                                  Executor& executor) {
  command.words.pop_back();
  *std::ranges::find(command.words, "run") = fmt::format("time={}", command.timeout.count());
  command.timeout = in_all;
  std::map<std::string, std::chrono::microseconds> durations;
  for (const std::string& line : split(run_and_read(command, executor).output, "\n")) {
    const Strings words = split(line, " ");
    if (words.size() > 2 && words[0] == "samegrind-time:")
      durations.emplace(case_name(line.substr(words[0].size() + words[1].size() + 2)),
                        parse_number(words[1]).value_or(0));
  }
  return durations;
}

}  // namespace samegrind
