#include "against/base_suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "measure/executor.h"
#include "measure/libraries.h"
#include "measure/own_code.h"
#include "units/ctest.h"
#include "units/expansion.h"

namespace samegrind {

namespace {

namespace fs = std::filesystem;

Program moved_into(const BaseTree& tree, const Program& present) {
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
Strings lacking_in(const BaseTree& tree, const Program& program) {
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
void copy_into(const BaseTree& tree, const std::string& path, const CodeTest& is_code) {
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

/// Nothing if the program is new.
std::optional<Program> program_in(const BaseTree& tree, const Program& present,
                                  const std::vector<Program>& earlier_programs, Strings& borrowed) {
  const auto earlier =
      std::find_if(earlier_programs.begin(), earlier_programs.end(),
                   [&](const Program& program) { return program.name == present.name; });
  const bool is_known = earlier != earlier_programs.end();
  // A new test of CTest may well use an old executable.
  if (present.discovered && (!is_known || !earlier->unusable.empty() || earlier->skipped))
    return std::nullopt;
  const CodeTest is_code(present, tree.roots().from);
  const Strings lacking = lacking_in(tree, present);
  const auto code = std::find_if(lacking.begin(), lacking.end(), is_code);
  if (code != lacking.end() && !is_known) return std::nullopt;

  for (const std::string& path : lacking) {
    if (is_code(path) || path_exists(tree.roots().moved(path))) continue;
    copy_into(tree, path, is_code);
    borrowed.push_back(shown_path(path));
  }
  make_folders(tree.roots().moved(present.cwd));
  Program program = present;
  if (code == lacking.end()) {
    if (present.discovered)
      std::tie(program.exit_code, program.problem) = std::tie(earlier->exit_code, earlier->problem);
  } else if (earlier->unusable.empty()) {
    // The executable or the script may only have another name now.
    std::tie(program.command, program.cwd, program.stdin_path, program.own) =
        std::tie(earlier->command, earlier->cwd, earlier->stdin_path, earlier->own);
  } else {
    program.problem = {.message =
                           fmt::format("Its suite has the program, but `build` did not make {}.",
                                       shown_path(*code))};
  }
  return moved_into(tree, program);
}

/// What the base's own suite names, and what the present one would discover there. That also runs
/// the set-up of the tests that are `wanted`.
std::vector<Program> programs_in(const BaseTree& tree, const Suite& present,
                                 const std::optional<Suite>& own_suite, const Strings& wanted,
                                 Executor& executor) {
  Suite suite{.folder = tree.roots().moved(present.folder),
              .programs = own_suite ? own_suite->programs : std::vector<Program>()};
  if (!present.discovery) return suite.programs;
  suite.discovery = present.discovery;
  suite.discovery->folder = tree.roots().moved(present.discovery->folder);
  suite.discovery->defaults.env = tree.roots().moved(present.discovery->defaults.env);
  try {
    add_ctest_programs(suite, wanted, false, executor);
  } catch (const Error& error) {
    // It has no tests yet, so all are new.
    rethrow_if_machine(error);
  }
  return suite.programs;
}

}  // namespace

BaseSuite base_suite_of(const Plan& plan, const BaseTree& tree,
                        const std::optional<Suite>& own_suite, const std::string& profiler,
                        Executor& executor) {
  const Suite& present = plan.suite();
  BaseSuite base{
      {.folder = tree.roots().moved(present.folder),
       .profiler = profiler,
       .repeats = present.repeats,
       .settings = present.settings_were_chosen ? std::vector<Setting>() : present.settings,
       .keep = Keep::none,
       .secrets = present.secrets}};
  for (Setting& setting : base.suite.settings) setting.env = tree.roots().moved(setting.env);
  Strings names;
  std::vector<const Program*> declared;
  std::set<std::string> ids;
  for (size_t i = 0; i < plan.programs().size(); ++i) {
    const Program& program = *plan.programs()[i].program;
    if (plan.cells_of(i) == 0 || plan.programs()[i].limits.empty() || !program.can_run()) continue;
    ids.insert(program.id());
    if (!names.empty() && names.back() == program.name) continue;
    names.push_back(program.name);
    declared.push_back(program.whole ? program.whole.get() : &program);
  }
  const std::vector<Program> earlier = programs_in(tree, present, own_suite, names, executor);
  for (const Program* program : declared) {
    std::optional<Program> found = program_in(tree, *program, earlier, base.borrowed);
    if (!found) continue;
    // The checkout's set-up would run the checkout's code.
    for (const Program& own : earlier) {
      if (own.name == found->name) found->fixture = own.fixture;
    }
    base.suite.programs.push_back(std::move(*found));
  }

  // The base has its own cases, and its compiler has made its own pieces of each region.
  expand_suite(base.suite, {}, executor);
  base.listed = units_in(base.suite);
  for (const Program& program : earlier) base.listed.try_emplace(program.name);
  std::erase_if(base.suite.programs, [&](const Program& program) {
    // A region that it lacks is new, and so are the cases of a filter that finds none there.
    if (program.problem) return program.problem->fault == Fault::suite;
    return !ids.contains(program.id());
  });
  return base;
}

}  // namespace samegrind
