#include "engine/run_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/files.h"
#include "base/phrases.h"
#include "engine/own_code.h"
#include "model/function_names.h"
#include "profile/profile_file.h"
#include "profile/tally.h"
#include "suite/harness/harness.h"

namespace samegrind {
namespace {

/// The lines with words in them, without Valgrind's "==pid==".
Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const size_t digits_end = line.find_first_not_of("0123456789", 2);
    if ((line.starts_with("==") || line.starts_with("--")) && digits_end > 2 &&
        digits_end != std::string_view::npos && line.substr(digits_end, 2) == line.substr(0, 2)) {
      line.remove_prefix(digits_end + 2);
    }
    if (!trim(line).empty()) lines.emplace_back(trim(line).substr(0, 200));
  }
  return lines;
}

/// Valgrind reports its own failures in the log, in whichever process they happen.
std::optional<Finding> profiler_failure(const Program& program, const RunFiles& files) {
  const std::string& log = files.profiler_log;
  for (const Crash& crash : files.crashes) {
    if (crash.unknown_instruction.empty() || (crash.in_child && program.children_may_crash))
      continue;
    return Finding{
        .fault = Fault::profiler,
        .message = fmt::format("The profiler does not know an instruction in {}, and ended {}.",
                               crash.frame.function.empty() ? "the program" : crash.frame.function,
                               crash.in_child ? "the child " + crash.process : "the program"),
        .advice =
            "This is a limit of the profiler, which lacks AVX-512 and other recent extensions. "
            "Build without -march=native, as with -march=x86-64-v3, or use a newer Valgrind.",
        .place = {crash.frame}};
  }
  if (contains(log, "Valgrind's memory management: out of memory")) {
    return Finding{.fault = Fault::profiler,
                   .message = "The profiler ran out of memory.",
                   .advice = "Give it more, or fewer runs at a time with -j."};
  }
  const bool failed_assertion = contains(log, "): Assertion '") && contains(log, "' failed.");
  if (!failed_assertion &&
      !contains_any(log, {"the 'impossible' happened", "the `impossible' happened"}))
    return std::nullopt;
  return Finding{
      .fault = Fault::profiler,
      .message = failed_assertion ? "The profiler failed an assertion of its own."
                                  : "The profiler crashed.",
      .advice =
          contains(log, "post_signal")
              ? "This is a fault of the profiler, in following a signal. A Go program that the "
                "command does not name needs `env: {GODEBUG: asyncpreemptoff=1}`."
              : "This is a fault of the profiler, not of the program. Try another version of "
                "Valgrind with --valgrind; the run's profiler.log has the details."};
}

/// A sanitizer needs the address ranges that Valgrind has taken, and so fails before `main`.
std::optional<Finding> sanitizer_failure(const RunFiles& files) {
  const auto has_main = [](const Profile& profile) { return is_among("main", profile.names); };
  const bool has_failed =
      contains_any(files.error_output, {"ASan runtime does not come first", "ASan cannot proceed",
                                        "ASan shadow was supposed"}) ||
      (contains(files.error_output, "Sanitizer: ") &&
       std::ranges::none_of(files.profiles, has_main));
  if (!has_failed) return std::nullopt;
  return Finding{
      .fault = Fault::profiler,
      .message = "The program is built with a sanitizer, which cannot run under the profiler.",
      .advice = "Profile a build without -fsanitize=address, thread or memory."};
}

/// Some projects' tests start Valgrind whenever it is installed, as it is wherever samegrind is.
std::optional<Finding> nested_valgrind(const RunFiles& files) {
  const auto is_launcher = [](const std::string& object) {
    return is_among(file_name(object), {"valgrind", "valgrind.bin"});
  };
  if (std::ranges::none_of(objects_in(files.before_exec), is_launcher)) return std::nullopt;
  return Finding{
      .fault = Fault::suite,
      .message = "The program starts Valgrind itself, which cannot run under the profiler.",
      .advice =
          "Turn that off. If a variable does so, set it under `env`, or give `init --env "
          "NAME=VALUE`: a run gets none of your own variables."};
}

/// " in parse (parser.c:12)", or as much of that as is known.
std::string place_of(const StackFrame& frame) {
  std::string place = frame.function.empty() ? "" : " in " + frame.function;
  if (frame.source.line != 0)
    place += fmt::format(" ({}:{})", frame.source.file, frame.source.line);
  return place;
}

std::optional<Finding> too_old_model(const Program& program, const Sample& run,
                                     const RunFiles& files) {
  const std::string need = need_of_newer_cpu(program, run, files);
  if (need.empty()) return std::nullopt;
  const StackFrame frame = files.illegal ? files.illegal->frame : StackFrame{};
  return Finding{
      .message = fmt::format("The program would {} on this processor: {}.",
                             files.illegal ? "die of an illegal instruction" : "not start", need),
      .advice =
          "Build for that processor, as with -march=x86-64, and choose newer code at run time; or "
          "take the model out of the settings.",
      .place = {frame}};
}

std::optional<Finding> crashed_child(const Program& program, const RunFiles& files) {
  if (program.children_may_crash) return std::nullopt;
  // A shell passes its child's signal on in its status, so the suite may expect this.
  const char* expected = program.exit_code > 128 ? sigabbrev_np(program.exit_code - 128) : nullptr;
  for (const Crash& crash : files.crashes) {
    if (!crash.in_child || (expected != nullptr && crash.signal == std::string("SIG") + expected))
      continue;
    return Finding{
        .message = fmt::format("A child process, {}, died of {}{}.", crash.process, crash.signal,
                               place_of(crash.frame)),
        .advice =
            "This is a fault of the program, although its parent went on. If the child is meant to "
            "crash, set `children_may_crash: true`.",
        .place = {crash.frame}};
  }
  return std::nullopt;
}

Finding deadlock_finding(const std::vector<WaitingThread>& threads) {
  Finding finding{
      .message = "The program is in a deadlock: all its threads wait, and nothing can wake any.",
      .advice = "This is a fault of the program, and under this schedule it happens every time."};
  for (const WaitingThread& thread : threads) {
    std::string line =
        fmt::format("{}thread {} waits{}",
                    threads.back().process > 1 ? fmt::format("process {}, ", thread.process) : "",
                    thread.number, thread.call.empty() ? "" : " in " + thread.call);
    for (size_t i = 0; i < std::min<size_t>(thread.stack.size(), 3); ++i)
      line += (i == 0 && thread.call.empty() ? "" : ",") + place_of(thread.stack[i]);
    finding.details.push_back(std::move(line));
    // One that only waits for another's end is not where it began.
    if (thread.stack.empty() ||
        (!finding.place.function.empty() &&
         (contains(thread.call, "join") || thread.call.starts_with("wait"))))
      continue;
    finding.place = {thread.stack[0]};
  }
  return finding;
}

Finding failed_case() {
  return {.message = "The case failed.",
          .advice =
              "A failed case has no cost to judge. Fix it, filter it out in `command`, or waive "
              "`run` for this `measurement`."};
}

Finding wrong_ending(const Program& program, const Sample& run, const RunFiles& files) {
  const Ending& ending = run.ending;
  if (ending.kind == Ending::Kind::timed_out) {
    return {.message = fmt::format("The program did not finish within {:g}s.",
                                   static_cast<double>(program.timeout.count()) / 1000),
            .advice =
                "If it does not hang, raise `timeout` or --timeout: the counter slows a program "
                "about 10 times, and Callgrind 50."};
  }
  if (contains(files.profiler_log, "Possibly corrupted debuginfo")) {
    return {.fault = Fault::profiler,
            .message = "The profiler gave up on the program's debug information.",
            .advice =
                "This is a limit of the profiler. Build with -gdwarf-4, or use a newer Valgrind."};
  }
  if (std::optional<Finding> failure = nested_valgrind(files)) return *failure;
  if (std::optional<Finding> failure = profiler_failure(program, files)) return *failure;
  if (std::optional<Finding> failure = sanitizer_failure(files)) return *failure;
  if (files.profiles.empty() && contains(files.error_output, "bad interpreter")) {
    return {.message = "The script's interpreter does not exist.",
            .advice = "Correct its first line."};
  }
  const bool profiler_spoke =
      files.error_output.starts_with("valgrind: ") || contains(files.profiler_log, "valgrind: ");
  if (files.profiles.empty() && profiler_spoke) {
    return {.fault = Fault::profiler,
            .message = fmt::format("The profiler {}.", describe(ending)),
            .advice = "The profiler could not run the program. Check its arguments."};
  }
  if (ending.kind == Ending::Kind::signalled) {
    return {.message = fmt::format("The program {}.", describe(ending)),
            .advice = "This is a fault of the program, unless it runs well without the profiler."};
  }
  if (std::optional<Finding> crash = crashed_child(program, files)) return *crash;
  if (run.case_id.is_test()) return failed_case();
  return {.message = fmt::format("The program {}, not {}.", describe(ending), program.exit_code),
          .advice = "This is a fault of the program. If that status is right, set `exit_code`."};
}

/// The children of a body end like this, but the harness's own process must not.
bool exits_in_body(const RunFiles& files) {
  static const Strings exits = split("exit _exit _Exit quick_exit", " ");
  const auto goes_on = [](const Profile& profile) {
    return profile.has_costs() && std::ranges::none_of(profile.parts, [&](const Part& part) {
             return std::ranges::any_of(part.blocks, [&](const Block& block) {
               return is_among(without_version(key_of(profile, block.function).name), exits);
             });
           });
  };
  return std::ranges::none_of(files.profiles, goes_on);
}

std::optional<Finding> missing_profile(const CaseId& id, const RunFiles& files) {
  const Harness* harness = harness_named(id.source);
  if (harness != nullptr && !harness->failed.empty() && contains(files.output, harness->failed))
    return failed_case();
  const auto missing = [](Fault fault, const char* message, const char* advice) {
    return Finding{.fault = fault, .message = message, .advice = advice};
  };
  using enum RunFiles::Defect;
  if (files.defect == none && id.is_test() && exits_in_body(files))
    return missing(
        Fault::program, "The case ended the process before its body returned.",
        "The rest of it did not run, and its harness never judged it. Remove the call of `exit`.");
  if (files.defect == none) return std::nullopt;
  if (files.defect == no_body && id.source == declared_harness_name)
    return Finding{
        .fault = Fault::suite,
        .message = fmt::format("The case's body was not seen to run: no function matched {}.",
                               in_quotes(id.body.at(0))),
        .advice =
            "Check `body` in `cases`. The function must not be inlined, nor the program stripped."};
  if (files.defect == no_body)
    return missing(Fault::suite, "The case's body was not seen to run, so nothing was measured.",
                   "The program must keep its symbols, and must pass its arguments on to the "
                   "harness. Link-time optimisation can inline the harness away.");
  if (files.defect == no_profile)
    return missing(Fault::profiler, "The run left no profile.",
                   "An `exec` that the profiler does not trace leaves none.");
  if (files.defect == cut_short)
    return missing(Fault::profiler, "The profile is cut short.",
                   "The profiler was killed or could not write.");
  if (id.is_region())
    return missing(Fault::suite, "The region was not entered in this run, so nothing was measured.",
                   "A region must run in every repeat and under every setting. Name a function "
                   "that calls it.");
  return missing(Fault::suite, "The profile has no costs: nothing was collected.",
                 "Check the profiler's arguments, such as the name in --toggle-collect.");
}

std::optional<Finding> lost_child(const Ending& ending, const RunFiles& files) {
  if (ending.left_processes) {
    return Finding{.message = "The program left processes running, which had to be ended.",
                   .advice = "This is a fault of the program: it must wait for its children."};
  }
  if (files.lost_profiles == 0) return std::nullopt;
  return Finding{
      .message = fmt::format("{} of the program's processes left no profile.", files.lost_profiles),
      .advice =
          "A process that gets SIGKILL, or outlives the program, leaves none. To judge "
          "the rest, set `checks: {run: warn}`."};
}

}  // namespace

Strings last_words(const RunFiles& files) {
  constexpr size_t most = 5;
  // A harness gives the reason before its summary.
  Strings printed = lines_of(files.output);
  std::erase_if(printed, [](const std::string& line) {
    return starts_with_any(line, {"[--", "[=="}) ||
           line.find_first_not_of("=-.~") == std::string::npos;
  });
  Strings details;
  const auto add_last = [&](const char* label, const Strings& lines, size_t count) {
    for (const std::string& line : std::span(lines).last(std::min(lines.size(), count)))
      details.push_back(label + line);
  };
  add_last("stdout: ", printed, 2 * most);
  add_last("stderr: ", lines_of(files.error_output), most);
  const Strings log = lines_of(files.profiler_log);
  for (size_t i = 0; i < std::min(log.size(), most); ++i) details.push_back("profiler: " + log[i]);
  return details;
}

std::string need_of_newer_cpu(const Program& program, const Sample& run, const RunFiles& files) {
  if (const std::optional<IllegalInstruction>& illegal = files.illegal) {
    const bool is_named = !illegal->frame.function.empty() && !is_unnamed(illegal->frame.function);
    return fmt::format("it runs {} code{}", illegal->extension,
                       is_named || illegal->object.empty() ? place_of(illegal->frame)
                                                           : " in " + shown_path(illegal->object));
  }
  if (run.cpu.empty() || run.ending.exited_with(program.exit_code)) return "";
  if (contains(files.error_output, "CPU ISA level is lower than required"))
    return "the loader refuses it, for the level that it was built for";
  return contains(files.error_output, "can only be run on AMD64 processors with")
             ? "Go's runtime refuses it, for the GOAMD64 that it was built with"
             : "";
}

Findings check_run(const Program& program, const Sample& run, const RunFiles& files) {
  Findings findings;
  if (run.is_skipped()) return findings;
  std::optional<Finding> finding = too_old_model(program, run, files);
  if (run.ending.kind == Ending::Kind::deadlocked) finding = deadlock_finding(files.waiting);
  const bool is_plain = finding.has_value();
  if (!finding)
    finding = run.ending.exited_with(program.exit_code) ? profiler_failure(program, files)
                                                        : wrong_ending(program, run, files);
  if (!finding && files.earlier_failure)
    finding = {.message = fmt::format("It {} once, and then passed twice.",
                                      describe(*files.earlier_failure)),
               .advice =
                   "It is flaky, or depends on what an earlier run has left. `samegrind hunt` "
                   "looks for the cause."};
  // A pipeline hides its status.
  if (!finding && files.profiles.size() > 1) finding = sanitizer_failure(files);
  if (!finding) finding = missing_profile(run.case_id, files);
  if (!finding) finding = crashed_child(program, files);
  if (!finding) finding = lost_child(run.ending, files);
  if (finding) {
    finding->check = Check::run;
    if (!is_plain) finding->details = last_words(files);
    finding->profile = run.profiles.empty() ? "" : run.profiles[0];
    const Harness* harness = harness_named(run.case_id.source);
    if (!program.pins.empty() && !is_plain)
      finding->advice += harness == nullptr || harness->pins.empty()
                             ? " It ran with pins, which can break a program: try without `pin`."
                             : " If it only fails here, it may need the real clock or other tests: "
                               "name it in `exclude_cases`.";
    findings.push_back(std::move(*finding));
  }
  // What a killed profiler leaves is no news.
  for (size_t i = 0; run.ending.kind == Ending::Kind::exited && i < files.readings.size(); ++i) {
    for (Finding& problem : check_format(files.readings[i])) {
      problem.profile = run.profiles[i];
      findings.push_back(std::move(problem));
    }
  }
  return findings;
}

Findings check_format(const Reading& reading) {
  Findings findings;
  const auto add = [&](const FormatProblem& problem, const char* advice, bool advisory) {
    findings.push_back({.check = Check::format,
                        .fault = Fault::profiler,
                        .message = fmt::format("Line {}: {}.", problem.line, problem.message),
                        .advice = advice,
                        .advisory = advisory,
                        .profile_lines = {problem.line}});
  };
  for (const FormatProblem& problem : reading.problems)
    add(problem, "This is a fault of the profiler, or the file was damaged later.", false);
  for (const FormatProblem& oddity : reading.oddities)
    add(oddity, "This is a fault of the profiler. The costs can be read all the same.", true);
  return findings;
}

Findings check_end(const Reading& reading, std::string_view path) {
  const std::optional<std::string> doubt = doubt_about_end(reading, path);
  if (!doubt) return {};
  return {{.check = Check::format,
           .fault = Fault::profiler,
           .message = "The profile may be cut short: " + *doubt + ".",
           .advice = "A whole file can look the same, so this only warns.",
           .advisory = true}};
}

std::string profiler_advice(const Profile& profile) {
  const std::string name = replace_all(profile.creator, "callgrind", "valgrind");
  return fmt::format("This is a fault of the profiler{}, not of the program.",
                     name.empty() ? "" : " (" + name + ")");
}

}  // namespace samegrind
