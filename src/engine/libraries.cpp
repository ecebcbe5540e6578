#include "engine/libraries.h"

#include <fmt/format.h>

#include <set>

#include "base/files.h"
#include "base/temporary.h"
#include "engine/valgrind/features.h"
#include "engine/valgrind/helpers.h"
#include "model/choice_words.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

/// The executables that the command names, if they pass the test.
Strings executables_named_by(const Program& program, bool (*test)(const ElfFile&)) {
  std::set<std::string> paths;
  for (const std::string& path : files_named_by(program)) {
    try {
      if (is_executable(path) && test(ElfFile(path))) paths.insert(real_path(path));
    } catch (const Error& error) {
      rethrow_if_machine(error);
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace

std::string loader_cache_stamp() {
  return std::to_string(modification_time(loader_cache_path).value_or(0));
}

Strings files_named_by(const Program& program) {
  std::set<std::string> paths = {program.executable};
  for (const std::string& word : program.command) {
    paths.insert(join_path(program.cwd, word));
    // As in --input=FILE, @FILE and `sh -c "./tool <FILE"`.
    paths.insert(join_path(program.cwd, word.substr(word.find('=') + 1)));
    for (const std::string& piece : split(word, " =@<,;|&()"))
      paths.insert(join_path(program.cwd, piece));
  }
  std::erase_if(paths, [](const std::string& path) { return !is_file(path); });
  return {paths.begin(), paths.end()};
}

Strings linked_libraries(const Program& program, const Strings& environment,
                         CommandRunner& runner) {
  const Strings executables = executables_named_by(
      program, [](const ElfFile& file) { return file.is_program() && !file.is_static(); });
  if (executables.empty()) return {};
  const TemporaryFolder folder;
  std::vector<Command> commands;
  for (const std::string& executable : executables) {
    commands.push_back({.words = {loader_path(), "--list", executable},
                        .environment = environment,
                        .cwd = program.cwd,
                        .stdout_path = fmt::format("{}/{}", folder.path(), commands.size())});
  }
  runner.run_all(commands);
  std::set<std::string> paths;
  for (const Command& command : commands) {
    // "libx.so.1 => /lib/libx.so.1 (0x7f00)", or only the path.
    for (const std::string& line :
         split(is_file(command.stdout_path) ? read_file(command.stdout_path) : "", "\n")) {
      const size_t arrow = line.find(" => ");
      const size_t start = arrow == std::string::npos ? 0 : arrow + 4;
      const std::string path =
          join_path(program.cwd, std::string(trim(line.substr(start, line.rfind(" (") - start))));
      if (is_file(path)) paths.insert(path);
    }
  }
  return {paths.begin(), paths.end()};
}

bool is_go_program(const ElfFile& file) {
  return file.section(".go.buildinfo") != nullptr || file.section(".note.go.buildid") != nullptr;
}

bool names_go_program(const Program& program) {
  return !executables_named_by(program, is_go_program).empty();
}

bool has_choice(const Strings& command) {
  return !command.empty() && command.back().starts_with(CHOICE_OPTION);
}

Variables with_choice(Variables variables) {
  for (const char* name : {cases_library_name, choice_library_name, start_library_name})
    preload(variables, name);
  return variables;
}

Variables variables_for(const Case& subject) {
  const Program& program = *subject.program;
  Variables variables = program.env;
  // Debian starts Valgrind through a shell, which would set this to the checkout's path. A golden
  // file of this level records the environment's size, and the length of that path anyway.
  if (program.golden_level() != GoldenLevel::process || program.has_cases() || program.discovered)
    variables.try_emplace("PWD", padded_path(program.cwd));
  if (has_choice(subject.command)) {
    variables = with_choice(variables);
  } else if (subject.id.is_test()) {
    preload(variables, cases_library_name);
  }
  // Go interrupts its goroutines with signals, on which Callgrind fails an assertion.
  if (names_go_program(program)) {
    std::string& debug = variables["GODEBUG"];
    if (!contains(debug, "asyncpreemptoff"))
      debug = debug.empty() ? "asyncpreemptoff=1" : "asyncpreemptoff=1," + debug;
  }
  return variables;
}

}  // namespace samegrind
