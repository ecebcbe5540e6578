#include "runs/trees/base_suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "base/error.h"
#include "base/keys.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/cases/cases.h"
#include "runs/trees/build.h"
#include "runs/trees/source_edits.h"

namespace samegrind {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view between_words = " =@<,;|&()";

Program moved_into(const Tree& tree, const Program& present) {
  Program program = tree.roots().moved(present);
  // From the tree, a relative path that leaves the checkout would lead elsewhere.
  for (std::string& word : program.command) {
    const size_t start = word.find('=') + 1;
    const std::string path = normal_path(join_path(present.cwd, word.substr(start)));
    if (word.substr(start).starts_with("../") && is_within(present.cwd, tree.roots().from) &&
        !is_within(path, tree.roots().from))
      word.replace(start, std::string::npos, path);
  }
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

/// The files and folders of the checkout that the program names.
std::set<std::string> named_by(const Tree& tree, const Program& program) {
  Strings paths = files_named_by(program);
  paths.push_back(program.stdin_path);
  for (const std::string& word : program.command) {
    for (const std::string& piece : split(word, between_words))
      paths.push_back(join_path(program.cwd, piece));
    paths.push_back(join_path(program.cwd, word));
  }
  for (const auto& [name, value] : program.env) {
    if (contains(value, "/")) paths.push_back(join_path(program.cwd, value));
  }
  std::set<std::string> named;
  for (std::string& path : paths) {
    path = normal_path(path);
    if (path.ends_with('/')) path.pop_back();
    if (path_exists(path) && is_within(path, tree.roots().from)) named.insert(path);
  }
  return named;
}

/// Tells the checkout's code, which the base must not get, from its inputs.
class CodeTest {
 public:
  /// The first file of the project after an interpreter is its script.
  CodeTest(const Program& program, const std::string& repository) {
    static const Strings shells = split("sh bash dash zsh ksh . source", " ");
    static const Strings interpreters =
        split("python pypy perl ruby node lua luajit php tclsh awk gawk java Rscript", " ");
    bool awaits_script = false;
    for (const std::string& word : program.command) {
      const bool is_path = is_file(join_path(program.cwd, word));
      for (const std::string& piece : is_path ? Strings{word} : split(word, between_words)) {
        const std::string path = normal_path(join_path(program.cwd, piece));
        const std::string name(file_name(piece));
        const bool interprets =
            is_among(name.substr(0, name.find_first_of("0123456789")), interpreters);
        if (is_file(path) && is_within(path, repository) && !interprets) {
          if (std::exchange(awaits_script, false)) scripts_.insert(path);
          is_interpreted_ = is_interpreted_ || is_script(path);
        } else if (interprets || is_among(name, shells)) {
          awaits_script = true;
          is_interpreted_ = is_interpreted_ || interprets;
        } else if (find_on_path(piece)) {
          awaits_script = false;
        }
      }
    }
  }

  bool operator()(const std::string& path) const {
    if (!is_file(path)) return false;
    return scripts_.contains(path) || read_file(path, 4) == "\177ELF" || is_script(path) ||
           ((is_interpreted_ || !scripts_.empty()) &&
            has_extension(
                path, ".py .pyc .pl .pm .rb .js .mjs .cjs .lua .php .tcl .awk .jar .class .R .sh"));
  }

 private:
  std::set<std::string> scripts_;
  bool is_interpreted_ = false;
};

/// Gives the tree copies of the inputs that it lacks.
class Lender {
 public:
  Lender(const Tree& tree, CommandRunner& runner) : roots_(tree.roots()) {
    for (const std::string& name : tree.tracked_files(runner)) {
      if (!path_exists(join_path(roots_.from, name)))
        moved_.emplace(file_name(name), join_path(roots_.to, name));
    }
  }

  /// Of a folder that the tree has, only the rest. Returns whether it lacked anything.
  [[nodiscard]] bool lend(const std::string& path, const CodeTest& is_code) const {
    const std::string copy = roots_.moved(path);
    const bool is_lacking = !fs::exists(fs::symlink_status(copy));
    if (is_lacking) make_folders(parent_folder(copy));
    // A link that leaves the checkout stays a link, as the path behind it would be the same for
    // both.
    if (fs::is_symlink(path) && (is_folder(path) || !is_within(real_path(path), roots_.from))) {
      if (is_lacking) fs::create_symlink(roots_.moved(real_path(path)), copy);
      return is_lacking;
    }
    if (is_folder(path) && (is_lacking || is_folder(copy))) {
      make_folders(copy);
      bool lacked = is_lacking;
      for (const std::string& name : list_folder(path))
        lacked = (name != ".git" && lend(join_path(path, name), is_code)) || lacked;
      return lacked;
    }
    if (!is_lacking || !is_file(path)) return false;
    if (!is_code(path)) return fs::copy_file(path, copy);
    // Code that has only moved to another folder is the base's own under that name.
    if (const std::string* own = find_value(moved_, std::string(file_name(path)));
        own != nullptr && is_file(*own))
      fs::copy_file(*own, copy);
    return false;
  }

 private:
  Roots roots_;
  /// The tree's files that the checkout lacks, by their names.
  std::map<std::string, std::string> moved_;
};

/// The present command, with the base's word for each that names code which the base lacks. So the
/// inputs stay the same where only the executable or the script has another name now.
std::optional<Strings> with_earlier_code(const Program& present, const Program& earlier,
                                         const Strings& lacking) {
  Strings command = present.command;
  for (size_t i = 0; i < command.size(); ++i) {
    Strings pieces = split(command[i], between_words);
    pieces.push_back(command[i]);
    const auto names_code = [&](const std::string& piece) {
      return is_among(normal_path(join_path(present.cwd, piece)), lacking);
    };
    if (std::ranges::none_of(pieces, names_code)) continue;
    if (i >= earlier.command.size() || (i > 1 && earlier.command.size() != command.size()))
      return std::nullopt;
    command[i] = earlier.command[i];
  }
  return command;
}

/// Nothing if the program is new, or has got a problem.
std::optional<Program> program_in(const Tree& tree, const Program& present, const Cases& wholes,
                                  const Lender& lender, bool has_own_workload, BaseSuite& base) {
  const auto known = std::ranges::find_if(
      wholes, [&](const Case& whole) { return whole.program->name == present.name; });
  const bool is_known = known != wholes.end();
  const Program* earlier = is_known ? known->program.get() : nullptr;
  // A new test of CTest may well use an old executable.
  if (present.discovered && (!is_known || !earlier->unusable.empty() || known->skipped))
    return std::nullopt;
  // Both sides use one installation of Python, even if that lies in the checkout.
  if (const std::string word = normal_path(join_path(present.cwd, present.command.at(0)));
      is_in_python_environment(word)) {
    const std::string environment = parent_folder(parent_folder(word));
    if (!path_exists(tree.roots().moved(environment)))
      fs::create_symlink(environment, tree.roots().moved(environment));
  }
  const CodeTest is_code(present, tree.roots().from);
  const std::set<std::string> named = named_by(tree, present);
  Strings code;
  std::ranges::copy_if(named, std::back_inserter(code), [&](const std::string& path) {
    return is_code(path) && !path_exists(tree.roots().moved(path));
  });
  if (!code.empty() && !is_known) return std::nullopt;
  for (const std::string& path : named) {
    // A folder around the program is no input, but the project or its build.
    if (is_code(path) || is_within(present.cwd, path) || (is_within(present.executable, path)))
      continue;
    if (lender.lend(path, is_code)) base.borrowed.push_back(shown_path(path));
  }
  make_folders(tree.roots().moved(present.cwd));
  Program program = present;
  // The checkout's set-up would run the checkout's code.
  if (is_known) program.fixture = earlier->fixture;
  if (code.empty()) {
    if (present.discovered && has_own_workload)
      std::tie(program.command, program.cwd, program.env) =
          std::tie(earlier->command, earlier->cwd, earlier->env);
    if (present.discovered) program.exit_code = earlier->exit_code;
    if (present.discovered && known->problem) base.problems[present.name] = *known->problem;
  } else if (!earlier->unusable.empty()) {
    base.problems[present.name] = {
        .message = fmt::format("Its suite has the program, but `build` did not make {}.",
                               shown_path(code[0]))};
  } else if (earlier->cwd != tree.roots().moved(present.cwd)) {
    std::tie(program.command, program.cwd, program.stdin_path, program.own) =
        std::tie(earlier->command, earlier->cwd, earlier->stdin_path, earlier->own);
  } else if (const std::optional<Strings> command = with_earlier_code(present, *earlier, code)) {
    std::tie(program.command, program.own) = std::tie(*command, earlier->own);
  } else {
    base.problems[present.name] = {
        .message = fmt::format("It lacks {}, and its own command is of another form.",
                               shown_path(code[0]))};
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
  suite.build = own_suite && own_suite->build ? own_suite->build : present.build;
  for (BuildCommand& command : suite.build ? std::span(*suite.build) : std::span<BuildCommand>()) {
    for (std::string& word : command.words) word = tree.roots().moved(word);
  }
  suite.discovery->folder = tree.roots().moved(present.discovery->folder);
  suite.discovery->defaults.env = tree.roots().moved(present.discovery->defaults.env);
  try {
    for (Case& test : discovered_cases(suite, wanted, false, executor))
      wholes.push_back(std::move(test));
  } catch (const Error& error) {
    // It has no tests yet, so all are new.
    rethrow_if_machine(error);
  }
  return wholes;
}

}  // namespace

BaseSuite base_suite_of(const Plan& plan, const Tree& tree, const std::optional<Suite>& own_suite,
                        const std::string& profiler, const Selection* all, Executor& executor) {
  const Suite& present = plan.suite();
  Strings names;
  std::vector<const Program*> declared;
  std::map<std::string, EngineName> engines;
  std::set<std::string> keys;
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    const PlannedCase& planned = plan.cases()[i];
    if (planned.limits.empty() ||
        (all == nullptr && (plan.cells_of(i) == 0 || !planned.subject->can_run())))
      continue;
    keys.insert(planned.subject->key());
    if (!names.empty() && names.back() == planned.program->name) continue;
    names.push_back(planned.program->name);
    declared.push_back(planned.program);
    engines[planned.program->name] = planned.engine;
  }
  Suite suite{.folder = tree.roots().moved(present.folder),
              .profiler = profiler,
              .repeats = present.repeats,
              .settings = plan.expanded().settings,
              .keep = Keep::none,
              .secrets = present.secrets};
  for (Setting& setting : suite.settings) setting.env = tree.roots().moved(setting.env);

  BaseSuite base;
  const Lender lender(tree, executor);
  // Python's build tools write a package's version into a file that git ignores.
  const Strings versions =
      split("git ls-files -z --others --ignored --exclude-standard -- *version*.py", " ");
  const auto is_python = [](const Program* program) {
    return program->env.contains(python_project_variable);
  };
  for (const std::string& name :
       std::ranges::any_of(declared, is_python)
           ? split(run_tool(executor, versions, tree.roots().from).output, {"\0", 1})
           : Strings()) {
    const std::string copy = join_path(tree.path(), name);
    if (is_folder(parent_folder(copy)) && !path_exists(copy))
      fs::copy_file(join_path(tree.roots().from, name), copy);
  }
  const Cases earlier =
      programs_in(tree, present, own_suite, all != nullptr ? all->programs : names, executor);
  for (const Program* program : declared) {
    if (std::optional<Program> found =
            program_in(tree, *program, earlier, lender, all != nullptr, base))
      suite.programs.push_back(std::move(*found));
  }
  const std::map<std::string, Strings> known = plan.expanded().case_names();
  for (const Case& whole : all != nullptr ? earlier : Cases()) {
    const Program& program = *whole.program;
    const auto names_it = [&](const std::string& pattern) {
      return matches_glob(pattern, program.name);
    };
    if (program.discovered && !known.contains(program.name) && whole.can_run() &&
        program.unusable.empty() &&
        (all->programs.empty() || std::ranges::any_of(all->programs, names_it)))
      suite.programs.push_back(moved_into(tree, program));
  }
  // What `auto` goes by is the checkout's. A test that is gone there follows the others.
  for (Program& program : suite.programs)
    program.engine = engines.try_emplace(program.name, engines.begin()->second).first->second;
  // The base has its own tests, and its compiler has made its own pieces of each region.
  base.suite = expand_suite(std::move(suite), {}, executor);
  base.listed = base.suite.case_names();
  for (const Case& whole : earlier) base.listed.try_emplace(whole.program->name);
  std::erase_if(base.suite.cases, [&](const Case& subject) {
    // A region that it lacks is new, and so are the tests of a filter that finds none there.
    if (subject.problem && subject.problem->fault != Fault::suite)
      base.problems[subject.key()] = *subject.problem;
    const auto names_it = [&](const std::string& pattern) {
      return subject.program->is_named(pattern, subject.id.name);
    };
    return subject.problem ||
           (!keys.contains(subject.key()) &&
            (all == nullptr ||
             (!all->measurements.empty() && std::ranges::none_of(all->measurements, names_it))));
  });
  return base;
}

}  // namespace samegrind
