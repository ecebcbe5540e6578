#include "runs/cases/native.h"

#include <algorithm>

#include "engine/valgrind/environment.h"

namespace samegrind {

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

}  // namespace samegrind
