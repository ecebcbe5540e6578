#include "against/tools.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/escape.h"
#include "base/files.h"

namespace samegrind {

namespace {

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

}  // namespace

Strings ToolResult::last_words() const {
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

ToolResult run_tool(CommandRunner& runner, Strings words, const std::string& folder,
                    const Strings& more) {
  const std::optional<std::string> path =
      contains(words.at(0), "/") ? join_path(folder, words[0]) : find_on_path(words[0]);
  if (!path) return {{Ending::Kind::not_started, ENOENT}};
  words[0] = *path;
  const TemporaryFolder scratch;
  Command command{.words = std::move(words),
                  .environment = callers_variables(),
                  .cwd = folder,
                  .stdout_path = scratch.path() + "/output",
                  .stderr_path = scratch.path() + "/errors",
                  .timeout = std::chrono::hours(24)};
  command.environment.push_back("PWD=" + folder);
  command.environment.insert(command.environment.end(), more.begin(), more.end());
  const auto text_in = [](const std::string& file) { return is_file(file) ? read_file(file) : ""; };
  return {runner.run_all({command}).front(), text_in(command.stdout_path),
          text_in(command.stderr_path)};
}

std::optional<BuildFailure> run_build(CommandRunner& runner, const std::vector<Strings>& commands,
                                      const std::string& folder) {
  for (const Strings& words : commands) {
    const ToolResult result = run_tool(runner, words, folder);
    if (result.succeeded()) continue;
    BuildFailure failure{fmt::format("`{}` {}", shell_words(words), describe(result.ending)),
                         result.last_words()};
    if (is_among("&&", words))
      failure.last_words.emplace_back(
          "No shell reads `build`: give each command an entry of its own.");
    return failure;
  }
  return std::nullopt;
}

Strings build_variables() {
  Strings variables = callers_variables();
  std::erase_if(variables, [](const std::string& entry) {
    const std::string name = entry.substr(0, entry.find('='));
    return !is_among(name, {"CC", "CXX", "FC", "LD", "RUSTC", "RUSTUP_TOOLCHAIN", "CPATH",
                            "LIBRARY_PATH", "PKG_CONFIG_PATH"}) &&
           !(name.ends_with("FLAGS") && name != "MAKEFLAGS") && !name.starts_with("CMAKE_") &&
           !name.starts_with("CARGO_PROFILE_");
  });
  std::sort(variables.begin(), variables.end());
  return variables;
}

}  // namespace samegrind
