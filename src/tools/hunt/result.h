// All that `hunt` found, ready for any renderer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/report.h"
#include "model/variation.h"

namespace samegrind {

struct CountChange {
  std::string function;
  Change count;
};

/// Where two runs first take other paths. The function is the profile's, and empty if none can be
/// named.
struct Culprit : Origin {
  /// For a function of a standard library, the nearest caller in the user's own source.
  std::optional<StackFrame> reached_from;
  /// Where own code asks for the value that varies.
  std::optional<StackFrame> read_at;
  /// Whether own code itself takes another path. If not, `function` only makes the call that
  /// differs.
  bool own_path = false;
  /// Of `function`, or of the library call in `callee`.
  CountChange instructions;
  std::string callee;
  /// Own functions that are merely called more or less often, with their calls.
  std::vector<CountChange> consequences;
  /// Own functions that also run differently although they are called equally often.
  Strings others;
};

/// One turn of a thread, in the story of a race.
struct RaceStep {
  /// How the turn ends. `exits` ends the whole program, and `goes_on` a story of a hang.
  enum class Event { is_stopped, waits, ends, exits, crashes, goes_on };

  uint64_t thread = 0;
  Event event = Event::ends;
  /// Those since the last step, which are not told.
  size_t turns_before = 0;
  /// The rest of a sleep or a time-out, which passed although another thread could have run.
  uint64_t nanoseconds_waited = 0;
  /// "before", "in" or "after" the call of libc; without a call, "before" an access to memory, or
  /// "within" one that loads and stores.
  std::string moment;
  std::string call;
  /// In the user's source, the innermost first.
  std::vector<StackFrame> stack;
};

struct Cause {
  Source source = Source::unknown;
  /// Changing it alone changed the result, and changing it back restored it.
  bool proved = false;
  Level level = Level::error;
  Culprit culprit;
  Strings evidence;
  /// What `--vary` takes to show it again; empty if it cannot be switched.
  std::string variation;
  std::string reproduce;
  /// Of a run without it and a run with it, relative to the results folder.
  Strings profiles;
  /// It is unproved only because the hunt had to end.
  bool out_of_budget = false;
  /// The program prints or ends otherwise, and does not only cost otherwise.
  bool changes_result = false;
  /// For `file-state`.
  Strings files;
  /// For a race: whether it makes the program fail, what `--schedule` takes to replay it, and what
  /// happens then.
  bool fails = false;
  std::string schedule;
  std::vector<RaceStep> story;
  /// If no thread has to be stopped for it: two lines that use the same memory in this order, and
  /// do not in a run with the usual result.
  std::vector<StackFrame> meeting;

  [[nodiscard]] std::string advice() const;
};

/// One distinct result, and how often each kind of run gave it.
struct OutcomeCount {
  uint64_t instructions = 0;
  /// Numbers the distinct things that were printed, from 1.
  size_t output = 0;
  std::string ending;
  size_t as_is = 0;
  size_t pinned = 0;
  size_t varied = 0;
};

struct ProgramHunt {
  std::string program;
  std::vector<Cause> causes;
  /// What moves costs inside libraries only, and so is no flake.
  std::vector<Cause> library_effects;
  std::vector<OutcomeCount> outcomes;
  size_t runs = 0;
  /// Runs in which all of `cleared` varied and nothing changed.
  size_t clean_trials = 0;
  Sources cleared;
  size_t layouts = 0;
  /// Those of the search for races.
  size_t schedules = 0;
  /// How it ended under all of them, if that was a failure.
  std::string failure_of_all;
  /// False if the budget ended before anything could be said.
  bool complete = true;
  Strings notices;
  /// The case or region, if it has them.
  std::string measurement;

  [[nodiscard]] std::string label() const { return case_label(program, measurement); }

  /// A flake in more than this share of trials would have shown, with 95% confidence.
  [[nodiscard]] std::optional<double> excluded_rate() const;
};

struct HuntReport {
  std::string profiler;
  bool whole_process = false;
  /// From `--function`.
  std::string function;
  std::vector<ProgramHunt> programs;
  /// Of programs that could not be hunted.
  Findings findings;
  /// With `--races`: the programs and cases that were passed over, since they have one thread.
  size_t without_threads = 0;
  bool only_races = false;
  /// With `--schedule`.
  bool is_replay = false;
  /// As in `Matrix`.
  std::string project;
  std::string commit;

  [[nodiscard]] Verdict verdict() const;
};

}  // namespace samegrind
