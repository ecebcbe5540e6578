#include "against/build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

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

std::optional<BuildFailure> run_build(CommandRunner& runner,
                                      const std::vector<BuildCommand>& commands,
                                      const std::string& folder, const Strings& variables) {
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

}  // namespace samegrind
