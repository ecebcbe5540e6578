#include "runs/trees/base_suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/cases/ctest.h"
#include "runs/cases/expansion.h"

namespace samegrind {

namespace {

namespace fs = std::filesystem;

Program moved_into(const Tree& tree, const Program& present) {
  Program program = tree.roots().moved(present);
  program.executable = real_path(join_path(program.cwd, program.command.at(0)));
  for (std::string& entry : program.own) {
    // A library's file has its version in its name.
    const std::string name(file_name(entry));
    if (contains(name, ".so.") && !path_exists(entry))
      entry = name.substr(0, name.find(".so.")) + ".so*";
  }
  if (!is_within(tree.path(), tree.roots().from)) program.read_only = tree.roots().from;
  return program;
}

/// What the program names in the checkout, and the tree lacks.
Strings lacking_in(const Tree& tree, const Program& program) {
  Strings paths = files_named_by(program);
  paths.push_back(program.stdin_path);
  for (const std::string& word : program.command) paths.push_back(join_path(program.cwd, word));
  for (const auto& [name, value] : program.env) {
    if (contains(value, "/")) paths.push_back(join_path(program.cwd, value));
  }
  std::set<std::string> lacking;
  for (std::string& path : paths) {
    path = normal_path(path);
    if (path.ends_with('/')) path.pop_back();
    if (path_exists(path) && !path_exists(tree.roots().moved(path))) lacking.insert(path);
  }
  return {lacking.begin(), lacking.end()};
}

/// Tells the checkout's code, which the base must not get, from its inputs.
class CodeTest {
 public:
  /// Where the command begins with a program from elsewhere, that may be an interpreter, and the
  /// first file of the project is then its script.
  CodeTest(const Program& program, const std::string& repository) {
    for (const std::string& word : program.command) {
      Strings pieces = split(word, " =@;|&()");
      pieces.insert(pieces.begin(), word);
      for (const std::string& piece : pieces) {
        const std::string path = normal_path(join_path(program.cwd, piece));
        if (script_.empty() && is_file(path) && is_within(path, repository)) script_ = path;
      }
    }
  }

  bool operator()(const std::string& path) const {
    if (!is_file(path)) return false;
    const std::string start = read_file(path, 4);
    const fs::path kind = fs::path(script_).extension();
    return path == script_ || start == "\177ELF" || start.starts_with("#!") ||
           (!kind.empty() && fs::path(path).extension() == kind);
  }

 private:
  std::string script_;
};

/// A link that leaves the checkout stays a link, as the path behind it would be the same for both.
void copy_into(const Tree& tree, const std::string& path, const CodeTest& is_code) {
  const std::string copy = tree.roots().moved(path);
  make_folders(parent_folder(copy));
  if (fs::is_symlink(path) && (is_folder(path) || !is_within(real_path(path), tree.roots().from))) {
    fs::create_symlink(tree.roots().moved(real_path(path)), copy);
  } else if (is_folder(path)) {
    make_folders(copy);
    for (const std::string& name : list_folder(path))
      copy_into(tree, join_path(path, name), is_code);
  } else if (is_file(path) && !is_code(path)) {
    fs::copy_file(path, copy);
  }
}

/// Nothing if the program is new, or has got a problem.
std::optional<Program> program_in(const Tree& tree, const Program& present, const Cases& wholes,
                                  BaseSuite& base) {
  const auto known = std::find_if(wholes.begin(), wholes.end(), [&](const Case& whole) {
    return whole.program->name == present.name;
  });
  const bool is_known = known != wholes.end();
  const Program* earlier = is_known ? known->program.get() : nullptr;
  // A new test of CTest may well use an old executable.
  if (present.discovered && (!is_known || !earlier->unusable.empty() || known->skipped))
    return std::nullopt;
  const CodeTest is_code(present, tree.roots().from);
  const Strings lacking = lacking_in(tree, present);
  const auto code = std::find_if(lacking.begin(), lacking.end(), is_code);
  if (code != lacking.end() && !is_known) return std::nullopt;

  for (const std::string& path : lacking) {
    if (is_code(path) || path_exists(tree.roots().moved(path))) continue;
    copy_into(tree, path, is_code);
    base.borrowed.push_back(shown_path(path));
  }
  make_folders(tree.roots().moved(present.cwd));
  Program program = present;
  // The checkout's set-up would run the checkout's code.
  if (is_known) program.fixture = earlier->fixture;
  if (code == lacking.end()) {
    if (present.discovered) program.exit_code = earlier->exit_code;
    if (present.discovered && known->problem) base.problems[present.name] = *known->problem;
  } else if (earlier->unusable.empty()) {
    // The executable or the script may only have another name now.
    std::tie(program.command, program.cwd, program.stdin_path, program.own) =
        std::tie(earlier->command, earlier->cwd, earlier->stdin_path, earlier->own);
  } else {
    base.problems[present.name] = {
        .message = fmt::format("Its suite has the program, but `build` did not make {}.",
                               shown_path(*code))};
  }
  if (base.problems.contains(present.name)) return std::nullopt;
  return moved_into(tree, program);
}

/// What the base's own suite names, and what the present one would discover there. That also runs
/// the set-up of the tests that are `wanted`.
Cases programs_in(const Tree& tree, const Suite& present, const std::optional<Suite>& own_suite,
                  const Strings& wanted, Executor& executor) {
  Suite suite{.folder = tree.roots().moved(present.folder),
              .programs = own_suite ? own_suite->programs : std::vector<Program>()};
  Cases wholes(suite.programs.begin(), suite.programs.end());
  if (!present.discovery) return wholes;
  suite.discovery = present.discovery;
  suite.discovery->folder = tree.roots().moved(present.discovery->folder);
  suite.discovery->defaults.env = tree.roots().moved(present.discovery->defaults.env);
  try {
    for (Case& test : ctest_cases(suite, wanted, false, executor))
      wholes.push_back(std::move(test));
  } catch (const Error& error) {
    // It has no tests yet, so all are new.
    rethrow_if_machine(error);
  }
  return wholes;
}

}  // namespace

BaseSuite base_suite_of(const Plan& plan, const Tree& tree, const std::optional<Suite>& own_suite,
                        const std::string& profiler, Executor& executor) {
  const Suite& present = plan.suite();
  Strings names;
  std::vector<const Program*> declared;
  std::set<std::string> keys;
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    const PlannedCase& planned = plan.cases()[i];
    if (plan.cells_of(i) == 0 || planned.limits.empty() || !planned.subject->can_run()) continue;
    keys.insert(planned.subject->key());
    if (!names.empty() && names.back() == planned.program->name) continue;
    names.push_back(planned.program->name);
    declared.push_back(planned.program);
  }
  Suite suite{.folder = tree.roots().moved(present.folder),
              .profiler = profiler,
              .repeats = present.repeats,
              .settings = plan.expanded().settings,
              .keep = Keep::none,
              .secrets = present.secrets};
  for (Setting& setting : suite.settings) setting.env = tree.roots().moved(setting.env);

  BaseSuite base;
  const Cases earlier = programs_in(tree, present, own_suite, names, executor);
  for (const Program* program : declared) {
    if (std::optional<Program> found = program_in(tree, *program, earlier, base))
      suite.programs.push_back(std::move(*found));
  }
  // The base has its own tests, and its compiler has made its own pieces of each region.
  base.suite = expand_suite(std::move(suite), {}, executor);
  base.listed = base.suite.case_names();
  for (const Case& whole : earlier) base.listed.try_emplace(whole.program->name);
  std::erase_if(base.suite.cases, [&](const Case& subject) {
    // A region that it lacks is new, and so are the tests of a filter that finds none there.
    if (subject.problem && subject.problem->fault != Fault::suite)
      base.problems[subject.key()] = *subject.problem;
    return subject.problem || !keys.contains(subject.key());
  });
  return base;
}

}  // namespace samegrind
