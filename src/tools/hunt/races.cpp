// The plain schedule comes first, in which no thread is stopped that could go on. Random ones
// follow, until one fails where another passes. Other output counts too, but does not end the
// search, since a failure matters more. What is found is repeated, shrunk, and run once more to
// tell its story.
#include "tools/hunt/races.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "engine/libraries.h"
#include "engine/run_check.h"
#include "engine/valgrind/helpers.h"
#include "tools/hunt/culprit.h"
#include "tools/hunt/printed_lines.h"
#include "tools/hunt/schedule_runner.h"
#include "tools/hunt/schedules.h"
#include "tools/hunt/shrink.h"
#include "tools/hunt/story.h"

namespace samegrind {
namespace {

using Clock = ScheduleRunner::Clock;

/// Without a budget: so many schedules, if their runs together take no longer.
constexpr size_t usual_schedules = 1000;
constexpr std::chrono::seconds usual_time(35);
/// A forked run is about so much cheaper than a start.
constexpr size_t schedules_a_run = 20;
/// For a program that has failed every time so far.
constexpr size_t schedules_without_a_pass = 200;
constexpr std::chrono::seconds time_to_shrink(20);
/// That noise should make just these runs differ has a chance of one in 12,870.
constexpr size_t repeats_of_a_proof = 8;

Schedule replay_of(const ScheduleRun& run) {
  return {Turns(run.record.turns.begin(), run.record.turns.end())};
}

/// A crash has a place. Any other failure begins where a thread that was stopped goes on.
Turn just_before_failure(const ScheduleRun& run) {
  const ScheduleRecord& record = run.record;
  if (run.sample.ending.kind == Ending::Kind::signalled || record.turns.empty())
    return record.last_step;
  std::set<uint64_t> run_later;
  Turn last_start{record.turns.back().thread, 1};
  for (size_t i = record.turns.size(); i-- > 0;) {
    const TakenTurn* turn = &record.turns[i];
    if (run_later.insert(turn->thread).second) continue;
    if (turn->end == TakenTurn::End::stops) return static_cast<const Turn&>(*turn);
    if (turn->thread == last_start.thread)
      last_start.until = std::max(last_start.until, turn->until);
  }
  return run.sample.ending.kind == Ending::Kind::exited ? record.last_step : last_start;
}

class RaceSearch {
 public:
  RaceSearch(const TrialRunner& trials, const Budget& budget, const RacePlan& plan,
             ProgramHunt& hunt)
      : context_(trials.context),
        hunted_(trials.hunted),
        runner_(context_, hunted_),
        budget_(budget),
        deadline_(budget.deadline.value_or(Clock::time_point::max())),
        plan_(plan),
        hunt_(hunt) {}

  bool run() {
    show("running the plain schedule");
    Schedule surveyed;
    surveyed.options.orders.surveys = 1;
    std::vector<ScheduleRun> plain = runner_.run({surveyed, {}}, {}, deadline_);
    if (!plain.empty() && runner_.is_fault_of_fork(plain[0]))
      plain = runner_.run({surveyed, {}}, {}, deadline_);
    if (plain.size() < 2) throw BudgetSpent();
    if (plain[0].record.turns.empty() && !plan_.schedule) {
      hunt_.failure_of_all = plain[0].failure;
      return false;
    }
    for (const std::string& notice : plain[0].sample.notices) add_once(hunt_.notices, notice);
    runner_.most_stops = 50 * plain[0].record.stops + 2000;
    runner_.minds_crashed_children =
        !plain[0].has_crashed_child && !hunted_.program.children_may_crash;
    note_noise(plain[0], plain[1]);
    plan_.schedule ? replay(*plan_.schedule, plain[0]) : search(plain[0]);
    for (const Stream stream : all_streams) {
      const std::string left_out = streams_.at(static_cast<size_t>(stream)).what_is_left_out();
      if (!left_out.empty() && hunt_.causes.empty())
        hunt_.notices.push_back(fmt::format(
            "the search for races did not compare {} on {}, since that varies under one schedule",
            left_out, stream == Stream::output ? "stdout" : "stderr"));
    }
    return std::ranges::any_of(hunt_.causes, &Cause::fails);
  }

 private:
  void show(const std::string& detail) const {
    context_.progress({.activity = "hunting " + hunted_.subject.label(), .detail = detail});
  }

  /// Of two runs whose schedule is the same.
  void note_noise(const ScheduleRun& a, const ScheduleRun& b) {
    for (size_t i = 0; i < streams_.size(); ++i)
      streams_.at(i).learn(a.printed.at(i), b.printed.at(i));
  }

  [[nodiscard]] bool differ_in(size_t stream, const ScheduleRun& a, const ScheduleRun& b) const {
    return streams_.at(stream).differ(a.printed.at(stream), b.printed.at(stream));
  }

  [[nodiscard]] bool prints_otherwise(const ScheduleRun& run) const {
    return run.failure.empty() && good_ && (differ_in(0, *good_, run) || differ_in(1, *good_, run));
  }

  /// Another order of the threads gives each of them other readings of the clock, and a printed
  /// duration is no result.
  void set_times_aside() {
    if (std::exchange(knows_clock_, true)) return;
    std::vector<Schedule> slower(2, replay_of(good_.value()));
    slower[0].options.clock_step = 1'370'000;
    slower[1].options.clock_step = 1'370'000'000;
    for (const ScheduleRun& later : runner_.run(slower, {}, deadline_)) {
      if (later.failure.empty()) note_noise(*good_, later);
    }
  }

  [[nodiscard]] bool shows(const ScheduleRun& run, const ScheduleRun& found) const {
    return found.failure.empty() ? prints_otherwise(run) : run.failure == found.failure;
  }

  [[nodiscard]] size_t schedules_left() const {
    uint64_t steps = 0;
    for (const auto& [number, site] : sites_) steps += site.arrivals;
    size_t most = budget_.runs ? *budget_.runs * schedules_a_run : SIZE_MAX;
    // A run of a few steps has few orders.
    if (!budget_.is_set())
      most =
          runner_.time_spent < usual_time ? std::min<size_t>(usual_schedules, 100 + 20 * steps) : 0;
    if (!good_) most = std::min(most, schedules_without_a_pass);
    return most - std::min(most, hunt_.schedules);
  }

  void note(const ScheduleRun& run) {
    ++hunt_.schedules;
    for (const SwitchSite& site : run.record.sites) {
      SwitchSite& known = sites_.try_emplace(site.number, site).first->second;
      known = {std::min(known.kind, site.kind), site.number,
               std::max(known.arrivals, site.arrivals)};
    }
    if (run.failure.empty() && !good_) good_ = run;
    if (!run.failure.empty() && !failed_) failed_ = run;
    if (prints_otherwise(run)) set_times_aside();
    if (prints_otherwise(run) && !other_output_) other_output_ = run;
  }

  void search(const ScheduleRun& plain) {
    note(plain);
    plain_turns_ = plain.record.turns.size();
    // The rest is for shrinking.
    const auto end = budget_.deadline ? deadline_ - (deadline_ - Clock::now()) / 8 : deadline_;
    while (schedules_left() > 0 && Clock::now() < end) {
      show("trying schedules, after " + with_commas(hunt_.schedules));
      // The same rounds with any number of cores, since each draws on the surveys before it.
      const double each = runner_.time_spent.count() / static_cast<double>(hunt_.schedules + 1);
      const size_t size = hunt_.schedules < 9 || (each > 0.5 && !budget_.is_set()) ? 4 : 32;
      std::vector<Schedule> round;
      for (size_t i = 0; i < std::min(size, schedules_left()); ++i)
        round.push_back(draw_schedule(plan_.seed, hunt_.schedules + i, sites_));
      const auto decides = [&](const ScheduleRun& run) {
        return run.failure.empty() != good_.has_value();
      };
      for (const ScheduleRun& run : runner_.run(round, decides, end)) note(run);
      if (good_ && failed_ && report(*std::exchange(failed_, std::nullopt))) return;
    }
    if (other_output_ && report(*other_output_)) return;
    if (unsteady_) hunt_.causes.push_back(*unsteady_);
    if (!good_) hunt_.failure_of_all = plain.failure;
  }

  /// Whether each of the two schedules gives its result every time, with no other run beside it.
  bool repeats(const ScheduleRun& found) {
    show("proving a race");
    const bool was_alone = std::exchange(runner_.one_at_a_time, true);
    const uint64_t most_stops = runner_.most_stops;
    // What seems to hang may only take long.
    const bool hangs = found.sample.ending.kind == Ending::Kind::timed_out;
    if (hangs) runner_.most_stops *= 10;
    std::vector<Schedule> both;
    for (size_t i = 0; i < (hangs ? 1 : repeats_of_a_proof); ++i)
      both.insert(both.end(), {replay_of(found), replay_of(good_.value())});
    const std::vector<ScheduleRun> runs = runner_.run(both);
    size_t shown = 0;
    bool is_other_sound = true;
    for (size_t i = 0; i < runs.size(); i += 2) {
      shown += shows(runs[i], found) ? 1U : 0U;
      is_other_sound =
          is_other_sound && runs[i + 1].failure.empty() && !prints_otherwise(runs[i + 1]);
    }
    const bool does = is_other_sound && 2 * shown == runs.size();
    if (does || !hangs) runner_.most_stops = most_stops;
    runner_.one_at_a_time = was_alone || (!does && !hangs);
    if (does || hangs) return does;
    const std::string what = found.failure.empty() ? "printed something else" : found.failure;
    if (shown == 0 && is_other_sound && !was_alone) {
      add_once(hunt_.notices,
               "one run " + what + " beside others but not alone, so the rest ran one at a time");
    } else if (!unsteady_) {
      unsteady_ = {.source = Source::thread_schedule,
                   .evidence = {fmt::format(
                       "Under one schedule the program {}, but then only {} times of {}{}. So "
                       "something else has a part in that.",
                       what, shown, runs.size() / 2,
                       is_other_sound ? "" : ", and another schedule was not steady either")},
                   .changes_result = true};
    }
    return false;
  }

  Schedule shrunk(const ScheduleRun& found) {
    const auto enough = runner_.time_spent + time_to_shrink;
    const auto try_schedules = [&](const std::vector<Schedule>& all,
                                   const auto& is_better) -> std::optional<size_t> {
      for (size_t first = 0; first < all.size(); first += context_.executor.jobs()) {
        show("shrinking a schedule");
        const auto some = std::span(all).subspan(first).first(
            std::min<size_t>(all.size() - first, context_.executor.jobs()));
        const std::vector<ScheduleRun> runs =
            runner_.run({some.begin(), some.end()}, {}, deadline_);
        for (size_t i = 0; i < runs.size(); ++i) {
          if (shows(runs[i], found) && is_better(runs[i].record.turns)) return first + i;
        }
        if (runs.size() < some.size() || runner_.time_spent > enough) throw BudgetSpent();
      }
      return std::nullopt;
    };
    return shrink(found.schedule, found.record.turns, plain_turns_, try_schedules);
  }

  bool report(const ScheduleRun& found) {
    if (!repeats(found)) return false;
    Cause& cause = tell(shrunk(found));
    cause.evidence.push_back(fmt::format(
        "The search tried {}. {}", count_of(hunt_.schedules, "schedule"),
        found.sample.ending.kind == Ending::Kind::timed_out
            ? "This one hung again when it was given ten times as long, and another ended."
            : fmt::format("This result came {0} times of {0}, and under another schedule never.",
                          repeats_of_a_proof)));
    return true;
  }

  void replay(const Schedule& schedule, const ScheduleRun& plain) {
    if (plain.failure.empty()) good_ = plain;
    show("running the given schedule");
    const ScheduleRun run = runner_.run({schedule}).at(0);
    hunt_.schedules = 1;
    if (prints_otherwise(run)) set_times_aside();
    const auto has_run = [&](const Turn& turn) {
      return std::ranges::count(run.record.turns, turn.thread, &Turn::thread) > 0;
    };
    if (run.failure.empty() && !prints_otherwise(run)) {
      hunt_.complete = std::ranges::all_of(schedule.turns, has_run);
      if (!hunt_.complete)
        hunt_.notices.emplace_back("the schedule names a thread that did not run");
      return;
    }
    tell(schedule);
    if (plan_.call_for_gdb) debug(schedule, run);
  }

  ScheduleRun run_to_tell(Schedule schedule) {
    schedule.options.orders.tells_places = schedule.options.orders.surveys = 1;
    return runner_.run_and_keep(schedule);
  }

  Cause& tell(const Schedule& schedule) {
    const ScheduleRun told = run_to_tell(schedule);
    Cause cause{.source = Source::thread_schedule,
                .proved = true,
                .changes_result = true,
                .fails = !told.failure.empty(),
                .schedule = text_of(schedule),
                .story = story_of(told, context_.executor.symbolizer())};
    const size_t switches = forced_switches(told.record.turns);
    for (const RaceStep& step : cause.story) {
      const bool is_forced = step.event == RaceStep::Event::is_stopped;
      if (!step.stack.empty() && (is_forced || switches == 0)) cause.culprit = {{step.stack[0]}};
    }
    const std::optional<ScheduleRun> usual = good_ && (!cause.fails || switches == 0)
                                                 ? std::optional(run_to_tell(replay_of(*good_)))
                                                 : std::nullopt;
    if (usual && switches == 0)
      cause.meeting = first_other_meeting(told, *usual, context_.executor.symbolizer());
    if (!cause.meeting.empty()) cause.culprit = {{cause.meeting[0]}};
    if (cause.fails) {
      cause.evidence = {"The program " + told.failure + "."};
      cause.evidence += last_words({.error_output = stored_file(told.sample, run_file::errors),
                                    .output = hunted_.subject.id.is_test()
                                                  ? stored_file(told.sample, run_file::output)
                                                  : ""});
    } else {
      for (const Stream stream : all_streams) {
        if (differ_in(static_cast<size_t>(stream), usual.value(), told))
          cause.evidence += what_is_printed_otherwise(usual.value().sample, told.sample, stream);
      }
    }
    if (std::cmp_less(
            std::ranges::count(cause.story, RaceStep::Event::is_stopped, &RaceStep::event),
            switches))
      cause.evidence.push_back(fmt::format(
          "In all, threads are stopped or yield {} times; no simpler schedule was found in time.",
          with_commas(switches)));
    // A command line has room for only so many.
    if (constexpr size_t longest = 1000; cause.schedule.size() > longest) {
      const std::string path = told.sample.folder + "/" + schedule_file::record;
      write_file(context_.results.path_of(path), cause.schedule + "\n");
      cause.schedule = "@" + shown_path(context_.results.path_of(path));
    }
    return hunt_.causes.emplace_back(std::move(cause));
  }

  void debug(Schedule schedule, const ScheduleRun& run) {
    schedule.options.debugged = just_before_failure(run);
    const TemporaryFolder folder;
    const std::string prefix = "--vgdb-prefix=" + folder.path() + "/gdb";
    plan_.call_for_gdb(shell_words(
        {"gdb", "-ex", "set remotetimeout 600", "-ex",
         "target remote | " + shell_words({"vgdb", "--wait=600", "--max-invoke-ms=0", prefix}),
         shown_path(hunted_.program.executable)}));
    show("waiting for gdb, and then until it quits");
    runner_.run_and_keep(schedule, [&](Job& job) {
      // gdb needs a start of its own, in which the program is to find all as in a fork.
      if (std::exchange(job.fork_point, ForkPoint::none) != ForkPoint::none)
        job.environment = with_preloaded(job.environment, start_library_name);
      job.profiler_args += {"--vgdb=yes", "--vgdb-poll=0", prefix};
      job.timeout = std::chrono::hours(24);
    });
  }

  const HuntContext& context_;
  const HuntedProgram& hunted_;
  ScheduleRunner runner_;
  const Budget& budget_;
  const Clock::time_point deadline_;
  const RacePlan& plan_;
  ProgramHunt& hunt_;

  SwitchSites sites_;
  size_t plain_turns_ = 0;
  std::array<PrintedLines, 2> streams_;
  bool knows_clock_ = false;
  /// The first run of each kind.
  std::optional<ScheduleRun> good_;
  std::optional<ScheduleRun> failed_;
  std::optional<ScheduleRun> other_output_;
  /// For a result that did not repeat.
  std::optional<Cause> unsteady_;
};

}  // namespace

std::string why_no_race_search(const Profiler& profiler) {
  return profiler.tracer.empty()    ? profiler.why_no_tracer
         : profiler.counter.empty() ? profiler.why_no_counter
                                    : "";
}

bool may_have_race(const HuntContext& context, const HuntedProgram& hunted,
                   Clock::time_point deadline) try {
  const std::vector<ScheduleRun> runs = ScheduleRunner(context, hunted).run({{}}, {}, deadline);
  return runs.empty() || !runs[0].record.turns.empty() || !runs[0].failure.empty();
} catch (const BudgetSpent&) {
  return true;
}

bool search_races(const TrialRunner& runner, const Budget& budget, const RacePlan& plan,
                  ProgramHunt& hunt) {
  return RaceSearch(runner, budget, plan, hunt).run();
}

}  // namespace samegrind
