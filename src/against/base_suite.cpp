#include "against/base_suite.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "measure/executor.h"
#include "measure/libraries.h"
#include "units/ctest.h"
#include "units/expansion.h"

namespace samegrind {

namespace {

void relocate(const BaseTree& tree, Variables& variables) {
  for (auto& [name, value] : variables) value = tree.relocated(value);
}

Program relocated(const BaseTree& tree, Program program) {
  for (Strings* texts : {&program.command, &program.own, &program.profiler_args}) {
    for (std::string& text : *texts) text = tree.relocated(text);
  }
  relocate(tree, program.env);
  program.cwd = tree.relocated(program.cwd);
  program.stdin_path = tree.relocated(program.stdin_path);
  program.executable = real_path(join_path(program.cwd, program.command.at(0)));
  for (std::string& entry : program.own) {
    // A library's file has its version in its name.
    const std::string name(file_name(entry));
    if (contains(name, ".so.") && !path_exists(entry))
      entry = name.substr(0, name.find(".so.")) + ".so*";
  }
  return program;
}

/// What the program names in the checkout, and the tree lacks.
Strings lacking_in(const BaseTree& tree, const Program& program) {
  Strings paths = files_named_by(program);
  paths.push_back(program.stdin_path);
  for (const std::string& word : program.command) paths.push_back(join_path(program.cwd, word));
  for (std::string& path : paths) path = normal_path(path);
  std::erase_if(paths, [&](const std::string& path) {
    return !path_exists(path) || path_exists(tree.relocated(path));
  });
  return paths;
}

bool is_built_program(const std::string& path) {
  return is_executable(path) && read_file(path, 4) == "\177ELF";
}

/// Nothing if the program is new.
std::optional<Program> program_in(const BaseTree& tree, const Program& present,
                                  const std::vector<Program>& earlier_programs, Strings& borrowed) {
  const auto earlier =
      std::find_if(earlier_programs.begin(), earlier_programs.end(), [&](const Program& program) {
        return program.name == present.name && program.unusable.empty();
      });
  // A new test of CTest may well use an old executable.
  if (present.discovered && (earlier == earlier_programs.end() || earlier->skipped))
    return std::nullopt;
  const Strings lacking = lacking_in(tree, present);
  if (std::none_of(lacking.begin(), lacking.end(), is_built_program)) {
    make_folders(tree.relocated(present.cwd));
    for (const std::string& path : lacking) {
      const std::string link = tree.relocated(path.ends_with('/') ? parent_folder(path) : path);
      make_folders(parent_folder(link));
      if (symlink(path.c_str(), link.c_str()) == 0) borrowed.push_back(path);
    }
    Program program = relocated(tree, present);
    if (present.discovered)
      std::tie(program.exit_code, program.problem) = std::tie(earlier->exit_code, earlier->problem);
    return program;
  }
  // The executable may only have another name now.
  Program program = relocated(tree, present);
  if (earlier == earlier_programs.end()) {
    const auto is_it = [&](const Program& other) { return other.name == present.name; };
    if (std::none_of(earlier_programs.begin(), earlier_programs.end(), is_it)) return std::nullopt;
    program.problem = {.message =
                           fmt::format("Its suite has the program, but `build` did not make {}.",
                                       shown_path(present.executable))};
    return program;
  }
  std::tie(program.command, program.executable, program.cwd, program.stdin_path, program.own) =
      std::tie(earlier->command, earlier->executable, earlier->cwd, earlier->stdin_path,
               earlier->own);
  return program;
}

/// What the base's own suite names, and what the present one would discover there. That also runs
/// the set-up of the tests that are `wanted`.
std::vector<Program> programs_in(const BaseTree& tree, const Suite& present,
                                 const std::optional<Suite>& own_suite, const Strings& wanted,
                                 Executor& executor) {
  Suite suite{.folder = tree.relocated(present.folder),
              .programs = own_suite ? own_suite->programs : std::vector<Program>()};
  if (!present.discovery) return suite.programs;
  suite.discovery = present.discovery;
  suite.discovery->folder = tree.relocated(present.discovery->folder);
  relocate(tree, suite.discovery->defaults.env);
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
  BaseSuite base{{.folder = tree.relocated(present.folder),
                  .profiler = profiler,
                  .repeats = present.repeats,
                  .settings = present.settings,
                  .keep = Keep::none}};
  for (Setting& setting : base.suite.settings) relocate(tree, setting.env);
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
    if (auto found = program_in(tree, *program, earlier, base.borrowed))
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
