#include "against/build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/escape.h"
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

std::optional<BuildFailure> run_build(CommandRunner& runner, const std::vector<Strings>& commands,
                                      const std::string& folder) {
  for (const Strings& words : commands) {
    const Printed result = run_tool(runner, words, folder);
    if (result.succeeded()) continue;
    BuildFailure failure{fmt::format("`{}` {}", shell_words(words), describe(result.ending)),
                         last_words_of_tool(result)};
    if (is_among("&&", words))
      failure.last_words.emplace_back(
          "No shell reads `build`: give each command an entry of its own.");
    return failure;
  }
  return std::nullopt;
}

Strings development_packages() {
  const std::string path = "/var/lib/dpkg/status";
  Strings packages;
  std::string name;
  for (const std::string& line : split(is_file(path) ? read_file(path) : "", "\n")) {
    if (line.starts_with("Package: ")) name = line;
    if (line.starts_with("Version: ") && name.ends_with("-dev")) packages.push_back(name + line);
  }
  return packages;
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
