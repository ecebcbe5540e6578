#include "against/base_suite.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/phrases.h"
#include "measure/libraries.h"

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
                                  const std::optional<Suite>& own_suite, Strings& borrowed) {
  const Strings lacking = lacking_in(tree, present);
  if (std::none_of(lacking.begin(), lacking.end(), is_built_program)) {
    make_folders(tree.relocated(present.cwd));
    for (const std::string& path : lacking) {
      const std::string link = tree.relocated(path.ends_with('/') ? parent_folder(path) : path);
      make_folders(parent_folder(link));
      if (symlink(path.c_str(), link.c_str()) == 0) borrowed.push_back(path);
    }
    return relocated(tree, present);
  }
  // The executable may only have another name now.
  for (const Program& earlier : own_suite ? own_suite->programs : std::vector<Program>()) {
    if (earlier.name != present.name || !earlier.unusable.empty()) continue;
    Program program = relocated(tree, present);
    std::tie(program.command, program.executable, program.cwd, program.stdin_path, program.own) =
        std::tie(earlier.command, earlier.executable, earlier.cwd, earlier.stdin_path, earlier.own);
    return program;
  }
  return std::nullopt;
}

}  // namespace

BaseSuite base_suite_of(const Plan& plan, const BaseTree& tree,
                        const std::optional<Suite>& own_suite) {
  const Suite& present = plan.suite();
  BaseSuite base{{.folder = tree.relocated(present.folder),
                  .repeats = present.repeats,
                  .settings = present.settings,
                  .keep = Keep::none}};
  for (Setting& setting : base.suite.settings) relocate(tree, setting.env);
  for (size_t i = 0; i < plan.programs().size(); ++i) {
    if (plan.cells_of(i) == 0 || plan.programs()[i].limits.empty()) continue;
    if (auto program = program_in(tree, *plan.programs()[i].program, own_suite, base.borrowed))
      base.suite.programs.push_back(std::move(*program));
  }
  return base;
}

}  // namespace samegrind
