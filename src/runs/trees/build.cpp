#include "runs/trees/build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace samegrind {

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

namespace {

/// Runs the commands in turn, up to the first that fails.
std::optional<BuildFailure> run_build(CommandRunner& runner,
                                      const std::vector<BuildCommand>& commands,
                                      const std::string& folder, const Strings& variables = {}) {
  for (const auto& [words, written] : commands) {
    const Printed result = run_tool(runner, words, folder, variables);
    if (result.succeeded()) continue;
    BuildFailure failure{fmt::format("`{}` {}", written, describe(result.ending)),
                         last_words_of_tool(result)};
    if (is_among("&&", words))
      failure.last_words.emplace_back(
          "No shell reads `build`: give each command an entry of its own.");
    return failure;
  }
  return std::nullopt;
}

/// Those of the caller's variables that lead into the checkout, as `NAME=value` for a build in
/// another tree. One that leads to what that tree lacks, such as a compiler's cache, stays as it
/// is.
Strings build_variables_in(const Roots& roots) {
  Strings variables;
  for (const std::string& entry : callers_variables()) {
    const std::string name = entry.substr(0, entry.find('='));
    const bool names_output = name.ends_with("TARGET_DIR") || name.ends_with("BUILD_DIR");
    const std::string moved = roots.moved(
        entry, [&](const std::string& path) { return names_output || path_exists(path); });
    if (moved != entry) variables.push_back(moved);
  }
  return variables;
}

/// Make knows only the dependencies that its file lists, and neither flags nor variables are among
/// those. Nothing if the suite does not run it, or there is no earlier build.
std::optional<std::vector<BuildCommand>> full_build_of(const Suite& suite) {
  const auto is_built = [](const Program& program) { return program.unusable.empty(); };
  if (!suite.discovery && std::none_of(suite.programs.begin(), suite.programs.end(), is_built))
    return std::nullopt;
  std::vector<BuildCommand> commands = suite.build.value_or(std::vector<BuildCommand>());
  bool has_make = false;
  for (auto& [words, written] : commands) {
    if (file_name(words.at(0)) != "make") continue;
    words.insert(words.begin() + 1, "--always-make");
    has_make = true;
  }
  return has_make ? std::optional(commands) : std::nullopt;
}

}  // namespace

void build_checkout(const Suite& suite, CommandRunner& runner) {
  // Remaking everything can need tools that an ordinary build does not, such as automake.
  if (const auto full = full_build_of(suite); full && !run_build(runner, *full, suite.folder))
    return;
  if (const auto failure =
          run_build(runner, suite.build.value_or(std::vector<BuildCommand>()), suite.folder))
    throw input_error(fmt::format("the checkout does not build: {}\n{}", failure->what,
                                  suite.without_secrets(join(failure->last_words, "\n"))));
}

std::optional<BuildFailure> build_in(const Roots& roots, const Suite& suite,
                                     std::vector<BuildCommand> commands, CommandRunner& runner) {
  for (auto& [words, written] : commands) {
    for (std::string& word : words) word = roots.moved(word);
  }
  make_folders(roots.moved(suite.folder));
  auto failure = run_build(runner, commands, roots.moved(suite.folder), build_variables_in(roots));
  if (!failure) return std::nullopt;
  for (std::string& line : failure->last_words) line = suite.without_secrets(line);
  return failure;
}

}  // namespace samegrind
