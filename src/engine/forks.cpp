#include "engine/forks.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/files.h"
#include "base/lists.h"
#include "engine/instructions.h"
#include "engine/libraries.h"
#include "engine/logs.h"
#include "engine/preload/start.h"
#include "engine/valgrind/helpers.h"
#include "model/choice_words.h"
#include "profile/reader.h"
#include "suite/harness/harness.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

// In a server's folder. Its files are named through the link, which leads to the other at first,
// and then to the folder of each run in turn.
constexpr const char* link_name = "run";
constexpr const char* start_up_name = "start-up";

/// The same for all the cases that can share a start, so that none has a hand in another's state.
Strings command_of_start(const Job& job) {
  Strings words = job.command;
  if (job.fork_point == ForkPoint::googletest) {
    std::erase_if(words, [](const auto& word) { return word.starts_with("--gtest_filter="); });
    return words + Strings{"--gtest_filter=(chosen by samegrind)"};
  }
  if (job.fork_point == ForkPoint::choice) {
    words.back() = CHOICE_OPTION;
    return words;
  }
  constexpr size_t step = 256;
  size_t room = 0;
  for (std::string& word : std::span(words).subspan(1)) room += std::exchange(word, "").size();
  if (words.size() > 1) words[1].assign((room / step + 1) * step, 'x');
  return words;
}

/// What the start behind a forked run has dumped before it forked.
std::string start_up_profile(const Ending& ending) {
  const std::string folder = join_path(ending.server_folder, start_up_name);
  const auto is_shorter = [](const auto& a, const auto& b) { return a.size() < b.size(); };
  std::string longest;
  for (const std::string& name : list_folder(folder)) {
    // Any others are those of programs that it has run.
    if (name.starts_with(run_file::raw_profile))
      longest = std::max(longest, read_file(join_path(folder, name)), is_shorter);
  }
  return longest;
}

bool was_too_late(const Job& job, const Ending& ending) {
  // A dump that a constructor has asked for is a part of a whole program's profile.
  return ending.server_folder.empty() ||
         (!job.subject->id.is_test() && !start_up_profile(ending).empty()) ||
         read_tracer_log(read_file_or_nothing(job.path_of(run_file::tracer_log))).forked_too_late;
}

}  // namespace

ForkPoint fork_point_in(const ElfFile& executable, const Case& subject) {
  const Harness* harness = harness_named(subject.id.source);
  const ForkPoint point = harness != nullptr ? harness->fork_point : ForkPoint::main;
  if (executable.is_static() || executable.architecture() != "x86-64" || is_go_program(executable))
    return ForkPoint::none;
  const std::vector<ElfSymbol> symbols = executable.function_symbols();
  return point == ForkPoint::choice || std::ranges::count(symbols, "main", &ElfSymbol::name) > 0
             ? point
             : ForkPoint::none;
}

std::shared_ptr<const Fork> fork_for(const Job& job) {
  Job start = job;
  start.command = command_of_start(job);
  start.environment = with_preloaded(job.environment, start_library_name);
  start.root = "/";
  start.folder = link_name;
  start.layout = job.repeat;

  // Each repeat has a start of its own, so that what differs between two starts still shows.
  const Command any = command_of(start);
  Hasher key;
  for (const std::string& word :
       any.words + any.environment + Strings{any.cwd, any.stdin_path, std::to_string(job.repeat)})
    key.add(word);
  if (job.failed_fork) key.add(job.path_of(""));

  const auto server = [start](const std::string& folder) {
    make_folders(join_path(folder, start_up_name));
    std::error_code found_by_spawn;
    std::filesystem::create_symlink(start_up_name, join_path(folder, link_name), found_by_spawn);
    Job here = start;
    here.root = folder;
    return command_of(here);
  };
  std::string request = join_path(job.root, job.folder) + '\0' + job.subject->id.name + '\0';
  for (const std::string& word : std::span(job.command).subspan(1)) request += word + '\0';
  return std::make_shared<const Fork>(
      Fork{to_hex(key.finish(), 32), server, std::move(request), job.program->timeout});
}

std::string with_own_command(const Job& job, const std::string& text) {
  const auto line = [](const Strings& words) { return "\ncmd:  " + join(words, " "); };
  return replace_all(text, line(command_of_start(job)), line(job.command));
}

std::optional<Job> with_other_fork(const Job& job, const Ending& ending) {
  if (job.fork_point == ForkPoint::none && !job.failed_fork) return std::nullopt;
  Job other = job;
  if (job.fork_point != ForkPoint::none && was_too_late(job, ending)) {
    other.fork_point = job.fork_point == ForkPoint::googletest ? ForkPoint::main : ForkPoint::none;
    return other;
  }
  using enum FailedFork::Step;
  const bool has_failed = !ending.exited_with(job.program->exit_code);
  const bool was_hurried =
      ending.kind == Ending::Kind::timed_out && job.timeout < job.program->timeout;
  other.fork_point = ForkPoint::none;
  if (!job.failed_fork) {
    if (!has_failed || was_hurried || !job.doubts_fork) return std::nullopt;
    const auto end_of = [&](const char* name) { return read_file_end(job.path_of(name), 4096); };
    other.failed_fork = {
        alone, job.fork_point, {ending, end_of(run_file::output), end_of(run_file::errors)}};
    return other;
  }
  const FailedFork& first = *job.failed_fork;
  if (first.step == alone_again || has_failed != (first.step == forked_again)) return std::nullopt;
  other.failed_fork = {first.step == alone ? forked_again : alone_again, first.point,
                       first.printed};
  if (first.step == alone) other.fork_point = first.point;
  return other;
}

StartUpFacts facts_of_start_up(const Job& job, const Ending& ending) {
  if (job.fork_point == ForkPoint::none || !job.subject->id.is_test()) return {};
  static std::mutex mutex;
  static std::map<std::pair<std::string, bool>, StartUpFacts> known;
  const std::lock_guard lock(mutex);
  const auto [facts, is_new] = known.try_emplace({ending.server_folder, job.probe != nullptr});
  if (is_new) {
    const Profile profile = read_profile(start_up_profile(ending)).profile;
    facts->second.asks_cpu = asks_processor({&profile});
    if (job.probe != nullptr) facts->second.selected = choices_used(*job.probe, {&profile});
  }
  return facts->second;
}

}  // namespace samegrind
