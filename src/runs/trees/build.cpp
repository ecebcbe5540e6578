#include "runs/trees/build.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "runs/cases/cases.h"

namespace samegrind {

namespace {

namespace fs = std::filesystem;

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

/// The checkout's path for one that lies in the other tree.
std::string in_checkout(const Roots& roots, const std::string& path) {
  return roots.from + path.substr(roots.to.size());
}

/// Those of the caller's variables that lead into the checkout, as `NAME=value` for a build in
/// another tree. `lacking` gets the checkout's paths that the tree does not have.
Strings build_variables_in(const Roots& roots, std::set<std::string>& lacking) {
  Strings variables;
  for (const std::string& entry : callers_variables()) {
    const std::string name = entry.substr(0, entry.find('='));
    bool lacks_any = false;
    std::string moved = roots.moved(entry, [&](const std::string& path) {
      if (path_exists(path)) return true;
      // A compiler's cache and an installed tool are no code of the project.
      if (contains(name, "CACHE") || name.ends_with("HOME") ||
          (contains(path.substr(roots.to.size()), "/.") && !name.ends_with("_DIR")))
        return false;
      if (name != "PATH") lacking.insert(in_checkout(roots, path));
      return lacks_any = true;
    });
    // The tree's own build comes first, but a toolchain may lie in the checkout.
    if (name == "PATH" && lacks_any) moved += ":" + entry.substr(name.size() + 1);
    if (moved != entry) variables.push_back(moved);
  }
  return variables;
}

bool has_earlier_build(const Suite& suite) {
  return (suite.discovery &&
          (is_ctest_folder(suite.discovery->folder) || is_meson_folder(suite.discovery->folder))) ||
         std::ranges::any_of(suite.programs,
                             [](const Program& program) { return program.unusable.empty(); });
}

/// So that a build makes it again, if it is what the build makes.
void make_look_old(const std::string& path) {
  constexpr std::array<timespec, 2> long_ago = {{{0, UTIME_OMIT}, {1, 0}}};
  utimensat(AT_FDCWD, path.c_str(), long_ago.data(), AT_SYMLINK_NOFOLLOW);
}

/// Whether the checkout has the same programs, libraries and scripts among the files that a build
/// has `made` in another tree.
bool has_same_programs(const Roots& roots, const std::set<std::string>& made) {
  const auto state = [](const std::string& path, const std::string& root) {
    const std::optional<Digest> loaded = loaded_digest(path, root);
    return loaded ? *loaded : digest_of(replace_all(read_file(path), root, "\x01"));
  };
  return std::ranges::all_of(made, [&](const std::string& path) {
    const std::string own = in_checkout(roots, path);
    // CMake's probes of the compiler are no part of the project.
    if ((!is_executable(path) && !contains(file_name(path), ".so")) ||
        contains(path, "/CMakeFiles/"))
      return true;
    return is_file(own) && state(own, roots.from) == state(path, roots.to);
  });
}

}  // namespace

bool is_in_python_environment(const std::string& executable) {
  const std::string folder = parent_folder(parent_folder(executable));
  return is_file(executable) &&
         (is_file(folder + "/pyvenv.cfg") || is_folder(folder + "/conda-meta"));
}

std::unique_ptr<Tree> build_checkout(const Suite& suite, const std::string& repository,
                                     CommandRunner& runner, Findings& notes) {
  const std::vector<BuildCommand> commands = suite.build.value_or(std::vector<BuildCommand>());
  const auto build = [&] {
    if (const auto failure = run_build(runner, commands, suite.folder))
      throw input_error(fmt::format("the checkout does not build: {}\n{}", failure->what,
                                    suite.without_secrets(join(failure->last_words, "\n"))));
  };
  const bool may_be_stale = !commands.empty() && has_earlier_build(suite);
  auto fresh = may_be_stale ? std::make_unique<Tree>(runner, repository) : nullptr;
  build();
  if (!fresh) return nullptr;
  const Roots roots = fresh->roots();
  const std::set<std::string> sources = files_in(roots.to);
  Strings borrowed;
  if (const auto failure = build_in(roots, suite, std::nullopt, runner, borrowed)) {
    notes.push_back(
        note("the checkout's build may be stale, since it does not build without the files that "
             "git ignores: " +
             failure->what));
    return nullptr;
  }
  std::set<std::string> made = files_in(roots.to);
  std::erase_if(made, [&](const std::string& path) { return sources.contains(path); });
  if (has_same_programs(roots, made)) return nullptr;
  // Only what a compiler has written is made to look old, since a user may have edited any other
  // file.
  for (const std::string& path : made) {
    const std::string own = in_checkout(roots, path);
    const auto is_borrowed = [&](const std::string& other) { return is_within(own, other); };
    if (is_compiled(own) && std::ranges::none_of(borrowed, is_borrowed)) make_look_old(own);
  }
  build();
  return has_same_programs(roots, made) ? nullptr : std::move(fresh);
}

std::optional<BuildFailure> build_in(const Roots& roots, const Suite& suite,
                                     const std::optional<Suite>& own, CommandRunner& runner,
                                     Strings& borrowed) {
  auto commands =
      (own && own->build ? own->build : suite.build).value_or(std::vector<BuildCommand>());
  for (auto& [words, written] : commands) {
    // An extension is built for the checkout's interpreter, which the tree will be lent.
    const std::string interpreter =
        words.size() > 1 && words[1] == "setup.py" ? join_path(suite.folder, words[0]) : "";
    for (std::string& word : words) word = roots.moved(word);
    if (is_in_python_environment(interpreter) && &commands[0].words == &words)
      words[0] = interpreter;
  }
  make_folders(roots.moved(suite.folder));
  std::set<std::string> lacking;
  const Strings variables = build_variables_in(roots, lacking);
  auto failure = run_build(runner, commands, roots.moved(suite.folder), variables);
  // A variable may name what the build makes, or what it needs and git does not have. Only a
  // failure tells which.
  for (const std::string& path : failure ? lacking : std::set<std::string>()) {
    if (!path_exists(path) || path_exists(roots.moved(path))) continue;
    const std::string copy = roots.moved(path);
    make_folders(parent_folder(copy));
    fs::copy(path, copy, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    for (const std::string& file : is_folder(copy) ? files_in(copy) : std::set{copy})
      make_look_old(file);
    borrowed.push_back(path);
  }
  if (!borrowed.empty())
    failure = run_build(runner, commands, roots.moved(suite.folder), variables);
  if (!failure) return std::nullopt;
  for (std::string& line : failure->last_words) line = suite.without_secrets(line);
  return failure;
}

}  // namespace samegrind
