// What is kept of one run once its profiles have left memory. Runs are compared by its digests, so
// that a matrix of any size fits; a profile is read again only to explain a difference.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "base/ending.h"
#include "base/text.h"
#include "model/finding.h"
#include "model/golden.h"
#include "model/metric.h"
#include "model/unit.h"

namespace samegrind {

/// It is raised when a release corrects how something is counted, so that a finding can tell stored
/// counts from before. Golden files have it as their version.
constexpr uint64_t counting_version = 3;
constexpr const char* old_counts_detail =
    "the baseline is from an earlier samegrind, and this kind of count has been corrected since "
    "(see CHANGELOG.md); record it again, with --update for a golden file";

/// What one unit of work cost, in all its threads, children and libraries.
struct UnitCost {
  /// Empty for the whole program.
  std::string name;

  /// Without the dynamic loader's own work. One that cannot be counted is missing.
  Metrics metrics;
  /// The name of the file in the results folder that has its costs by line.
  std::string breakdown;
  /// If `metrics` are the medians of samples that differ: where each true median is likely to lie.
  std::map<std::string, Range> ranges;
};

/// Which runs the totals of a cell come from; matrix/sampling.h decides that.
enum class Sampling {
  /// Its repeats, since nothing was to be judged by them.
  none,
  /// Its repeats, which can be trusted.
  repeats,
  /// Further runs, under `pins_for_totals`.
  pinned,
  /// Further runs as the suite has them, since the pins could not be had on both sides.
  unpinned,
};

std::string name_of(Sampling sampling);

/// By `Program::id` and setting.
using CellSampling = std::map<std::pair<std::string, std::string>, Sampling>;

/// The object files that count as the program's own code; measure/own_code.h chooses them.
struct OwnCode {
  /// Sorted.
  Strings objects;

  [[nodiscard]] bool has(std::string_view object) const { return is_among(object, objects); }
  [[nodiscard]] OwnCode joined_with(const OwnCode& other) const;
};

/// Each stands for one thing in which two runs can be equal. difference/sameness.h decides which
/// of them count.
struct RunDigests {
  /// Every cost, call and jump of every process, whatever their order in the files.
  Digest content;
  /// The files' bytes.
  Digest layout;
  /// The instructions of own code at each address, and its calls.
  Digest own_costs;
  /// Which own functions ran, and how often they called each other.
  Digest own_calls;
  /// Zero for a stream that the suite does not compare.
  Digest output;
  Digest errors;
};

/// The content of files, by their paths or names.
using FileDigests = std::map<std::string, Digest>;

/// The files that a run depended on.
struct RunInputs {
  /// All that ran, own or not.
  FileDigests objects;
  /// Those that the command names, those that ran before an `exec`, and the profiler's.
  FileDigests others;
  /// All else that the tracer saw it read or look for; see matrix/input_files.h.
  FileDigests opened;
};

struct Measurement {
  std::string program;
  std::string setting;
  unsigned repeat = 0;
  /// The absolute path of the results folder that holds its files. It is not stored.
  std::string root;
  /// These count from `root`.
  std::string folder;
  Strings profiles;
  Unit unit;
  /// Those of its setting.
  std::string cpu;
  Strings hwcaps;
  bool is_optional = false;

  /// It is not stored either; `was_killed` and the findings say what matters of it.
  Ending ending;
  /// It ended by a time-out, or by a signal that a user or a scheduler sends. Another try may not.
  bool was_killed = false;
  /// The harness skipped its case, so it is neither usable nor at fault.
  bool skipped = false;
  /// It was taken over from an earlier command.
  bool is_reused = false;
  /// `auto` has added its setting, which is not for this program. It is no run of the report.
  bool left_out = false;
  /// For hwcaps, the setting that runs all the same code, if there is one.
  std::string same_as;
  /// Why, if that is worth knowing; and what the tracer could not do.
  Strings notices;

  /// Whether it can be compared with other runs. If not, the rest of this paragraph says nothing.
  bool usable = false;
  /// Of its unit, or of each of its named dumps. Where further runs were made for the totals, all
  /// the cell's repeats have what those came to.
  std::vector<UnitCost> costs;
  Sampling sampling = Sampling::none;
  /// Its costs could follow chance, the clock or the number of processors.
  bool needs_pins = false;
  /// It started another process or another program.
  bool has_children = false;
  /// With the dynamic loader's.
  uint64_t instructions = 0;
  uint64_t own_instructions = 0;
  OwnCode own;
  bool threaded = false;
  /// It ran under the pin `thread-schedule`.
  bool is_scheduled = false;
  /// Own code then contains libc.
  bool static_executable = false;
  /// Its case is a death test, for which GoogleTest names a file at random.
  bool has_death_test = false;
  /// Something other than glibc asks what the processor can do. It is only looked for in a cell's
  /// first repeat.
  bool asks_cpu = false;
  /// A child began with its parent's counts, so that those are in the totals twice.
  bool repeats_parent = false;
  /// A process called `exec` without the tracer, and Callgrind forgot what it had done.
  bool lacks_work_before_exec = false;
  /// A shell formats its parent's process id, so libc's costs follow the lengths of the ids.
  std::string pid_lengths;
  /// Stands for the state of the loader's cache during the run, which the loader's costs follow.
  std::string loader_cache;

  /// Under `auto`: those of `Probe::choices` whose code ran, if that is known.
  std::optional<std::set<std::string>> selected;
  /// Why its allocations cannot be counted, as the end of a sentence.
  std::string uncounted;
  /// A source file that was edited after the program was built.
  std::string newer_source;
  RunDigests digests;
  /// Functions written in more than one block, whatever the level of `contiguity`.
  uint64_t splits = 0;

  /// What the checks of a single run found, but for `attribution`.
  Findings findings;
  /// Most runs of a program are alike in these three, and share one copy. So the findings do not
  /// name their run, and their `profile` is only a file's name.
  std::shared_ptr<const Findings> attribution;
  std::shared_ptr<const GoldenSample> golden;
  std::shared_ptr<const RunInputs> inputs;
  /// Stands for how it was run and judged.
  Digest key;
  /// Those that it has in its folder; none once `keep` has removed them.
  FileDigests files;

  /// Null if it has none of that name.
  [[nodiscard]] const UnitCost* cost_of(std::string_view name) const;
  /// Whether chance has a hand in its costs.
  [[nodiscard]] bool has_free_threads() const { return threaded && !is_scheduled; }
  /// It was left out since other settings have run all the code that its hwcaps would choose.
  [[nodiscard]] bool is_needless() const { return left_out && !is_optional; }
  [[nodiscard]] std::string id() const { return unit_id(program, unit.name); }
  [[nodiscard]] std::string label() const { return unit_label(program, unit.name); }
};

using Measurements = std::vector<const Measurement*>;

/// Those that can be compared.
Measurements usable_among(std::span<const Measurement> runs);
/// Whether all can be, but those that are left out.
bool are_all_usable(std::span<const Measurement> runs);
bool any_threaded(const Measurements& runs);
bool any_free_threads(const Measurements& runs);
/// All that is own code in any of them.
OwnCode own_code_of(const Measurements& runs);
/// Runs that are in the plan's order, divided where the setting changes.
std::vector<Measurements> by_setting(const Measurements& runs);

/// The lower of the middle values, so that it is one that occurred. There must be a value.
uint64_t median_of(std::vector<uint64_t> values);

/// Of a metric that the repeats have.
Range range_of(const Measurements& repeats, const std::string& unit, const std::string& metric);

/// Of each metric that all the repeats have of this unit.
Metrics median_metrics(const Measurements& repeats, const std::string& unit);

}  // namespace samegrind
