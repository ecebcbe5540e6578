#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "engine/valgrind/patterns.h"
#include "runs/cases/cases.h"
#include "symbols/elf_file.h"

namespace samegrind {

namespace {

bool has_symbol(const ElfFile* file, const std::string& symbol) {
  const auto is_in = [&](const char* table) {
    const Section* names = file != nullptr ? file->section(table) : nullptr;
    return names != nullptr && contains(names->bytes, symbol);
  };
  return is_in(".strtab") || is_in(".dynstr");
}

/// The harness's executable in a command, which may begin with a wrapper such as `env`.
struct HarnessWord {
  size_t index = 0;
  std::vector<const Harness*> harnesses;
  const ElfFile* file = nullptr;
};

HarnessWord harness_word(const Program& program, Symbolizer& symbolizer) {
  HarnessWord found;
  for (size_t i = 0; i < program.command.size() && found.harnesses.empty(); ++i) {
    const std::string path = real_path(join_path(program.cwd, program.command[i]));
    for (const Harness& harness : harnesses()) {
      // In `python -m pytest` it is no file.
      if ((i == 0 || program.command[i - 1] == "-m" || is_executable(path)) &&
          is_among(file_name(program.command[i]), harness.commands))
        return {i, {&harness}};
    }
    if (!is_file(path)) continue;
    const ElfFile* file = is_executable(path) ? symbolizer.file(path) : nullptr;
    // As in `sh run.sh`.
    if (i == 1 && file == nullptr && is_machine(owner_of({.object = program.executable})))
      found.index = i;
    for (const Harness& harness : harnesses()) {
      const auto has = [&](const std::string& symbol) { return has_symbol(file, symbol); };
      if (std::ranges::any_of(harness.symbols, has)) found.harnesses.push_back(&harness);
    }
    if (!found.harnesses.empty()) found = {i, found.harnesses, file};
  }
  return found;
}

std::string titles_of(const std::vector<const Harness*>& found) {
  Strings titles;
  for (const Harness* harness : found) titles.push_back(harness->title);
  return list_of(titles);
}

Cases with_problem(Case whole, std::string message, std::string advice, Strings details = {},
                   Fault fault = Fault::suite) {
  whole.problem = {.fault = fault,
                   .message = std::move(message),
                   .details = std::move(details),
                   .advice = std::move(advice)};
  return {std::move(whole)};
}

Cases without_harness(const Case& whole, const std::vector<const Harness*>& found) {
  if (whole.program->discovered) return {whole};
  if (!found.empty())
    return with_problem(whole,
                        fmt::format("The program is built with {}, so `cases: auto` cannot choose.",
                                    titles_of(found)),
                        "Name the harness in `cases`.");
  return with_problem(
      whole, "`cases: auto` finds no harness in the program's symbols.",
      fmt::format(
          "The program must not be stripped. If the command is a script, name the harness: {}.",
          list_of(harness_names(), SIZE_MAX, "or")));
}

Cases cases_for(const std::vector<ListedCase>& listing, const Harness& harness, const ElfFile* file,
                const Case& common) {
  const auto has = [&](const std::string& symbol) { return has_symbol(file, symbol); };
  // Thousands of cases have the same.
  std::map<Strings, Strings> args_by_body;
  Cases cases;
  std::set<std::string> names;
  for (const ListedCase& listed : listing) {
    const std::string name = case_name(listed.name).empty() ? "(unnamed)" : case_name(listed.name);
    if (!names.insert(name).second) {
      cases[0].notes.push_back(note(fmt::format(
          "several cases are called {}, and only the first is measured", in_quotes(name))));
      continue;
    }
    Case& test = cases.emplace_back(common);
    test.id = {name, harness.name, listed.position, listed.body};
    const auto [args, is_new] = args_by_body.try_emplace(listed.body);
    if (is_new) args->second = harness.profiler_args(listed.body, has);
    if (is_new && !harness.needs_counter) args->second = with_distinct_patterns(args->second);
    // Parts are told apart by their order in one file.
    test.profiler_args += args->second + harness.counter_args + Strings{"--combine-dumps=yes"};
    test.command.insert(test.command.end(), listed.arguments.begin(), listed.arguments.end());
  }
  return cases;
}

/// What the harness's runtime needs. A base gets this for a second time.
Program prepared_for(const Harness& harness, Program program) {
  program.pins = program.pins | harness.pins;
  program.env.insert(harness.variables.begin(), harness.variables.end());
  if (harness.needs_counter) program.engine = EngineName::counter;
  return program;
}

/// Only Valgrind can put the preloaded library's functions in the place of a program's own.
Printed run_with_choice(const Suite& suite, const Program& program, const Strings& words,
                        Executor& executor) {
  const TemporaryFolder folder;
  Command command = native_command(
      suite, program,
      Strings{find_on_path(suite.profiler).value_or(suite.profiler), "--tool=callgrind",
              "--command-line-only=yes", "--vgdb=no", "-q", "--instr-atstart=no",
              "--trace-children=yes",
              "--callgrind-out-file=" + replace_all(folder.path(), "%", "%%") + "/%p"} +
          words);
  command.environment = first_environment(suite, with_choice(program.env));
  return run_and_read(command, executor);
}

}  // namespace

std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer) {
  return harness_word(program, symbolizer).harnesses;
}

Cases tests_of(const Suite& suite, const Case& whole, Executor& executor, Answers& answers) {
  const auto [index, found, file] = harness_word(*whole.program, executor.symbolizer());
  const Harness* harness = harness_named(whole.program->cases);
  if (harness == nullptr && found.size() != 1) return without_harness(whole, found);
  if (harness == nullptr) harness = found[0];
  // Another harness would take the request for a list for one to run everything.
  if (!found.empty() && std::ranges::find(found, harness) == found.end() &&
      harness->name != declared_harness_name)
    return with_problem(
        whole,
        fmt::format("The program is built with {}, not with {}.", titles_of(found), harness->title),
        "Correct `cases`, or write `cases: auto`.");

  if (harness->needs_counter && whole.program->engine == EngineName::callgrind)
    return whole.program->discovered
               ? Cases{whole}
               : with_problem(
                     whole,
                     fmt::format("Callgrind cannot measure the cases of {}.", harness->title),
                     "Use the engine `counter`, or measure the program as a whole with `cases: "
                     "none`.");

  Program program = prepared_for(*harness, *whole.program);
  const auto after_harness = program.command.begin() + static_cast<ptrdiff_t>(index) + 1;
  const Strings arguments(after_harness, program.command.end());
  Case common = whole;
  common.command = {program.command.begin(), after_harness};
  if (harness->is_interpreted())
    common.command = pytest_command(suite, common.command, program, executor);
  common.program = std::make_shared<const Program>(program);
  Printed last;
  const Ask ask = [&](const Strings& asked) {
    const Strings words = common.command + asked;
    const Command command = native_command(suite, program, words);
    const auto [known, is_new] =
        answers.try_emplace(words + command.environment + Strings{command.cwd, command.stdin_path});
    if (is_new || program.fixture)
      known->second = has_choice(words) ? run_with_choice(suite, program, words, executor)
                                        : run_and_read(command, executor);
    return last = known->second;
  };
  const auto has = [elf = file](const std::string& symbol) { return has_symbol(elf, symbol); };
  Listing listing = harness->list({arguments, ask, has, program.declared_harness});
  const bool is_empty = listing && listing->empty();
  if (program.discovered && harness->if_empty == Harness::IfEmpty::whole && (is_empty || !listing))
    return {whole};
  if (program.discovered && harness->if_empty == Harness::IfEmpty::left_out && is_empty) return {};
  if (!listing)
    return with_problem(
        whole, fmt::format("The program did not list its cases: it {}.", describe(last.ending)),
        fmt::format("It must pass its arguments on to {}. Check those in `command`.",
                    harness->title),
        last_words_of(last), Fault::program);
  const size_t excluded = std::erase_if(*listing, [&](const ListedCase& listed) {
    return std::ranges::any_of(program.excluded_cases, [&](const std::string& pattern) {
      const std::string name = case_name(listed.name);
      return matches_glob(pattern, name) || matches_glob(pattern, program.name + "/" + name);
    });
  });
  if (listing->empty() && excluded > 0)
    return program.discovered ? Cases()
                              : with_problem(whole, "`exclude_cases` leaves no case to run.",
                                             "No case at all is never a pass.");
  if (listing->empty())
    return with_problem(
        whole,
        fmt::format("{} lists no case to run{}.",
                    harness->name == declared_harness_name ? "The program" : harness->title,
                    arguments.empty() ? "" : " for " + shell_words(arguments)),
        "No case at all is never a pass. Check the filter in `command`; disabled "
        "cases do not count.");
  return cases_for(*listing, *harness, file, common);
}

}  // namespace samegrind
