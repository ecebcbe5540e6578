#include "base/process/tool.h"

#include <unistd.h>

#include <cerrno>

#include "base/files.h"
#include "base/temporary.h"

namespace samegrind {

Printed run_and_read(Command command, CommandRunner& runner, Streams streams) {
  const TemporaryFolder scratch;
  command.stdout_path = scratch.path() + "/output";
  const std::string errors = scratch.path() + "/errors";
  command.stderr_path = streams == Streams::joined ? command.stdout_path : errors;
  return {runner.run_all({command}).front(), read_file_or_nothing(command.stdout_path),
          read_file_or_nothing(errors)};
}

Strings callers_variables() {
  // In a hook or under `git bisect run`, these would point git at the user's repository and index.
  const Strings repository = {"GIT_DIR",
                              "GIT_WORK_TREE",
                              "GIT_INDEX_FILE",
                              "GIT_COMMON_DIR",
                              "GIT_PREFIX",
                              "GIT_OBJECT_DIRECTORY",
                              "PWD"};
  Strings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!is_among(text.substr(0, text.find('=')), repository)) variables.emplace_back(text);
  }
  return variables;
}

Printed run_tool(CommandRunner& runner, Strings words, const std::string& folder,
                 const Strings& more) {
  const std::optional<std::string> path =
      contains(words.at(0), "/") ? join_path(folder, words[0]) : find_on_path(words[0]);
  if (!path) return {{Ending::Kind::not_started, ENOENT}};
  words[0] = *path;
  Command command{.words = std::move(words),
                  .environment = callers_variables(),
                  .cwd = folder,
                  .timeout = std::chrono::hours(24)};
  command.environment.push_back("PWD=" + folder);
  for (const std::string& entry : more) {
    std::erase_if(command.environment, [&](const std::string& other) {
      return other.starts_with(entry.substr(0, entry.find('=') + 1));
    });
    command.environment.push_back(entry);
  }
  return run_and_read(std::move(command), runner);
}

}  // namespace samegrind
