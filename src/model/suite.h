// A suite with its variables expanded and its paths made absolute.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/check.h"
#include "model/difference.h"
#include "model/finding.h"
#include "model/golden.h"
#include "model/metric.h"
#include "model/source.h"
#include "model/variation.h"

namespace samegrind {

/// Excuses a known fault. A pattern that is empty matches anything.
struct Waiver {
  /// A check or a group.
  std::string check;
  std::string program;
  std::string measurement;
  std::string setting;
  std::string function;
  std::string profiler;
  std::string reason;
  /// The last day on which it holds, as YYYY-MM-DD; empty for ever.
  std::string until;
  /// Where the suite has it.
  SourceLine place;

  // A commit's trailer (runs/trees/trailers.h) has only these, `check` and `reason`.
  std::string commit;
  /// For PROGRAM or PROGRAM/NAME.
  std::string pattern;
  /// How far what matches may grow.
  double percent = 0;
};

struct Fixture;

using Variables = std::map<std::string, std::string>;

struct Setting {
  std::string name;
  /// Entries of glibc's `glibc.cpu.hwcaps` tunable, such as `-AVX2`.
  Strings hwcaps;
  Variables env;
  /// One of model/cpu_model.h; empty for the processor that the profiler presents by itself.
  std::string cpu;
  /// `auto` has added this model, for those programs that ask the processor and can run on it.
  bool is_optional = false;
};

/// What is binding for a program that turns out to have threads.
enum class ThreadPolicy { warn, calls, cost };

/// Whose files stay in the results folder.
enum class Keep { all, failing, none };

/// What profiles a program. Only a suite says `automatic`.
enum class EngineName { automatic, counter, callgrind };

/// In the order of the enumerators.
Strings engine_names();
Strings thread_policy_names();
Strings keep_names();
std::string name_of(ThreadPolicy policy);
std::string name_of(Keep keep);
std::string name_of(EngineName engine);

struct GoldenOptions {
  GoldenLevel level = GoldenLevel::shape;
  /// Patterns; without any, the own functions that have debug information.
  Strings functions;
  Tolerance tolerance;
};

/// A harness that samegrind does not know.
struct DeclaredHarness {
  /// The arguments that make it print a name on each line, and those that run one case.
  Strings list;
  Strings run;
  /// Patterns for the functions that are a case's own work.
  Strings body = {"main"};
};

/// Stands for the name of the case in `run` and `body`.
constexpr const char* case_placeholder = "{case}";

/// runs/results/suite_members.h says of each member whether it is stored, and whether a run is the
/// same without it. It does not compile until it does.
struct Program {
  std::string name;
  /// The first word holds a slash and leads from `cwd` to `executable`.
  Strings command;
  /// With links resolved, as profiles name it.
  std::string executable;
  std::string cwd;
  std::string stdin_path = "/dev/null";
  /// For a base's program, the checkout: the tracer keeps it from changing anything there.
  std::string read_only;
  Variables env;
  int exit_code = 0;
  /// The status with which a test of Meson skips itself.
  std::optional<int> skip_code;
  bool children_may_crash = false;
  /// Whether two runs of one command of it may be made at once.
  bool may_overlap = true;
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  EngineName engine = EngineName::automatic;
  /// Those that its limits need, the suite's, and then its own.
  Strings profiler_args;
  /// More own code: absolute paths, or patterns for file names.
  Strings own;
  ThreadPolicy threads = ThreadPolicy::warn;
  /// The sources of variation that are held still.
  Sources pins;
  /// Own code may take another path under any setting.
  bool dispatches = false;
  /// A profile without any `cfni=` marker is at fault.
  bool markers_required = false;
  bool compare_stdout = true;
  bool compare_stderr = true;
  /// `discover` has found it.
  bool discovered = false;
  /// Another program of the suite is the same executable.
  bool shares_executable = false;
  /// What CTest would run around it, if anything, and the locks that it would hold meanwhile.
  std::shared_ptr<const Fixture> fixture;
  Strings locks;
  std::optional<GoldenOptions> golden;
  /// As the suite names them, or the usual ones for a golden file of totals.
  Limits limits;
  Levels checks;
  /// The error for a file that it needs and this machine lacks. It only counts if the program is
  /// selected, so that one can be run without building the others.
  std::string unusable;

  /// Patterns for the functions that are measured.
  Strings region;
  /// A harness, `auto`, or empty.
  std::string cases;
  DeclaredHarness declared_harness;
  /// Patterns for those of its cases that are left out.
  Strings excluded_cases;
  /// Patterns for the names of measurements, and the limits that those have besides.
  std::vector<std::pair<std::string, Limits>> measurements;

  [[nodiscard]] bool has_cases() const { return !region.empty() || !cases.empty(); }
  /// Whether a user's pattern names one of its measurements.
  [[nodiscard]] bool is_named(const std::string& pattern, const std::string& measurement) const;
  /// `usual` with the limits that `measurements` gives this one.
  [[nodiscard]] Limits limits_of(const std::string& measurement, Limits usual) const;
  /// `usual` with each metric that any measurement has a limit on.
  [[nodiscard]] Limits all_limits(Limits usual) const;

  [[nodiscard]] GoldenLevel golden_level() const {
    return golden ? golden->level : GoldenLevel::shape;
  }
};

/// What lists a project's tests.
enum class TestRunner { ctest, meson, cargo, go };
/// As `discover` names them, in that order, and as their makers do.
Strings test_runner_names();
std::string name_of(TestRunner runner);
std::string title_of(TestRunner runner);

/// The programs that a test runner lists.
struct Discovery {
  TestRunner runner = TestRunner::ctest;
  /// The build folder of CMake or Meson, or that of a Cargo workspace or of Go packages.
  std::string folder;
  /// Only for Go: whether the packages below that folder count too.
  bool has_subfolders = false;
  std::string config;
  /// Patterns. Without any of the first two, all tests are taken.
  Strings names;
  Strings labels;
  Strings exclude;
  Strings exclude_labels;
  /// They follow each test's own.
  Strings arguments;
  /// What each program has, besides what the runner says of it.
  Program defaults;
  /// Where the suite has it, for errors.
  std::string place;
};

struct BuildCommand {
  Strings words;
  /// For messages: as the suite has it, with the names of variables and not their values.
  std::string written;
};

/// For Cargo and Go, the command that builds all tests with optimisation and debug information.
/// `folder` is the discovery's, from that of the suite.
Strings usual_build(TestRunner runner, const std::string& folder);

struct Suite {
  /// The file as the user named it, and the folder that its paths count from. A bare command has
  /// no file.
  std::string path;
  std::string folder;
  /// A name to look up on PATH, or a path.
  std::string profiler = "valgrind";
  unsigned repeats = 2;
  /// Empty if there is no golden check.
  std::string golden_dir;
  /// Empty for `auto`.
  std::vector<Setting> settings;
  Levels checks;
  std::vector<Waiver> waivers;
  std::vector<Program> programs;
  Keep keep = Keep::all;
  /// Whether kept profiles are gzipped.
  bool compress = false;
  /// The commands that build the programs. Only `--against` runs them.
  std::optional<std::vector<BuildCommand>> build;
  /// Patterns for the files that say what to run, and not how, from `folder`. Without the key they
  /// are guessed; see runs/trees/workload.h.
  std::optional<Strings> workload;
  std::optional<Discovery> discovery;
  /// The values from `--define`, which are never stored or shown. One that every program has in its
  /// command is not among them, since each profile names its command.
  Variables secrets;

  /// Text from outside, such as what a tool has printed, with `${name}` for each secret.
  [[nodiscard]] std::string without_secrets(std::string printed) const;
};

/// Where a secret has to be searched for, a shorter one would be found by chance.
constexpr size_t shortest_secret = 6;

/// The most runs in one plan, beside those that `auto` may add; and so the most repeats.
constexpr unsigned most_runs = 1'000'000;

}  // namespace samegrind
