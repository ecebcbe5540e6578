#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/executor.h"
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
                Case common) {
  const Strings args = with_distinct_patterns(
      harness.profiler_args([&](const std::string& symbol) { return has_symbol(file, symbol); }));
  common.profiler_args.insert(common.profiler_args.end(), args.begin(), args.end());
  // Parts are told apart by their order in one file.
  common.profiler_args.emplace_back("--combine-dumps=yes");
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
    test.id = {name, harness.name, listed.position};
    test.command.insert(test.command.end(), listed.arguments.begin(), listed.arguments.end());
  }
  return cases;
}

}  // namespace

std::vector<const Harness*> harnesses_of(const Program& program, Symbolizer& symbolizer) {
  return harness_word(program, symbolizer).harnesses;
}

Cases tests_of(const Suite& suite, const Case& whole, Executor& executor, Answers& answers) {
  const Program& program = *whole.program;
  const auto [index, found, file] = harness_word(program, executor.symbolizer());
  const Harness* harness = harness_named(program.cases);
  if (harness == nullptr && found.size() != 1) return without_harness(whole, found);
  if (harness == nullptr) harness = found[0];
  // Another harness would take the request for a list for one to run everything.
  if (!found.empty() && std::ranges::find(found, harness) == found.end())
    return with_problem(
        whole,
        fmt::format("The program is built with {}, not with {}.", titles_of(found), harness->title),
        "Correct `cases`, or write `cases: auto`.");

  Case common = whole;
  common.command.resize(index + 1);
  const Strings arguments(program.command.begin() + static_cast<ptrdiff_t>(index) + 1,
                          program.command.end());
  Printed last;
  Listing listing = harness->list(arguments, [&](const Strings& asked) {
    Strings words = common.command;
    words.insert(words.end(), asked.begin(), asked.end());
    const Command command = native_command(suite, program, words);
    const auto [known, is_new] =
        answers.try_emplace(words + command.environment + Strings{command.cwd, command.stdin_path});
    if (is_new || program.fixture) known->second = run_and_read(command, executor);
    return last = known->second;
  });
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
    return with_problem(whole,
                        fmt::format("{} lists no case to run{}.", harness->title,
                                    arguments.empty() ? "" : " for " + shell_words(arguments)),
                        "No case at all is never a pass. Check the filter in `command`; disabled "
                        "cases do not count.");
  return cases_for(*listing, *harness, file, std::move(common));
}

}  // namespace samegrind
