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

  [[nodiscard]] Verdict verdict() const;
};

}  // namespace samegrind
