// What one case cost in one run, as it is kept once its profiles have left memory. Runs are
// compared by its digests, so that a matrix of any size fits; a profile is read again only to
// explain a difference.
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
#include "model/case.h"
#include "model/finding.h"
#include "model/golden.h"
#include "model/metric.h"
#include "model/variation.h"

namespace samegrind {

/// It is raised when a release corrects how something is counted, so that a finding can tell stored
/// counts from before. Golden files have it as their version.
constexpr uint64_t counting_version = 3;
constexpr const char* old_counts_detail =
    "the baseline is from an earlier samegrind, and this kind of count has been corrected since "
    "(see CHANGELOG.md); record it again, with --update for a golden file";

/// What one case or named dump cost, in all its threads, children and libraries.
struct MeasuredCost {
  /// Empty for the whole program.
  std::string name;

  /// Without the dynamic loader's own work. One that cannot be counted is missing.
  Metrics metrics;
  /// The name of the file in the results folder that has its costs by line.
  std::string breakdown;
  /// If `metrics` are the medians of samples that differ: where each true median is likely to lie.
  std::map<std::string, Range> ranges;
  /// The metrics whose growth over the base has not held in other layouts; see runs/layouts.h.
  Strings moved;

  /// Of a metric that it has.
  [[nodiscard]] Range range_of(const std::string& metric) const;
};

/// Which runs the totals of a cell come from; runs/sampling.h decides that.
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

/// What one case costs under one setting.
struct CellTotals {
  Sampling sampling = Sampling::none;
  /// Of the case, or of each of its named dumps.
  std::vector<MeasuredCost> costs;
  /// The results folder that has their breakdowns, if any has.
  std::string root;
  /// See `Sample`.
  bool repeats_parent = false;
  /// The dynamic loader's work could not be taken out of its instructions.
  bool includes_loader = false;
  /// The two estimate time differently. A golden file has only the counter's estimate.
  EngineName engine = EngineName::counter;

  /// Null if it has none of that name.
  [[nodiscard]] const MeasuredCost* cost_of(std::string_view name) const;
};

/// The object files that count as the program's own code; engine/own_code.h chooses them.
struct OwnCode {
  /// Sorted.
  Strings objects;

  [[nodiscard]] OwnCode joined_with(const OwnCode& other) const;
};

/// Each stands for one thing in which two runs can be equal. model/sameness.h decides which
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
  /// All else that the tracer saw it read or look for; see runs/input_files.h.
  FileDigests opened;
};

enum class SampleState {
  /// An interrupt came first.
  not_made,
  /// It left nothing that can be compared.
  failed,
  usable,
  /// The harness skipped its case, so it is neither usable nor at fault.
  skipped,
  /// `auto` has added its setting, which is not for this case. It is no run of the report.
  left_out,
};

struct Sample {
  std::string program;
  std::string setting;
  unsigned repeat = 0;
  /// The absolute path of the results folder that holds its files. It is not stored.
  std::string root;
  /// These count from `root`.
  std::string folder;
  Strings profiles;
  CaseId case_id;
  /// Those of its setting.
  std::string cpu;
  Strings hwcaps;
  bool is_optional = false;

  SampleState state = SampleState::not_made;
  EngineName engine = EngineName::callgrind;
  /// It is not stored either; `was_killed` and the findings say what matters of it.
  Ending ending;
  /// It ended by a time-out, or by a signal that a user or a scheduler sends. Another try may not.
  bool was_killed = false;
  /// It was taken over from an earlier command.
  bool is_reused = false;
  /// It shared its start of the profiler with other runs.
  bool is_forked = false;
  /// For hwcaps, the setting that runs all the same code, if there is one.
  std::string same_as;
  /// Why, if that is worth knowing; and what the tracer could not do.
  Strings notices;

  // The rest says nothing unless it is usable.

  /// Of its case, or of each of its named dumps. Where further runs were made for the totals, all
  /// the cell's repeats have what those came to.
  std::vector<MeasuredCost> costs;
  Sampling sampling = Sampling::none;
  /// Its costs could follow a source of variation that the suite does not pin.
  bool needs_pins = false;
  /// Those sources, as far as it is known which they are. This is not stored.
  Sources unpinned;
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

  [[nodiscard]] bool is_usable() const { return state == SampleState::usable; }
  [[nodiscard]] bool is_skipped() const { return state == SampleState::skipped; }
  [[nodiscard]] bool is_left_out() const { return state == SampleState::left_out; }
  /// Whether chance has a hand in its costs.
  [[nodiscard]] bool has_free_threads() const { return threaded && !is_scheduled; }
  /// Whether a shell waited for children without the pinned schedule. What it does then follows
  /// whether a child's signal comes before its wait or during it.
  [[nodiscard]] bool has_free_shell() const;
  /// It was left out since other settings have run all the code that its hwcaps would choose.
  [[nodiscard]] bool is_needless() const { return is_left_out() && !is_optional; }
  [[nodiscard]] std::string key_of_case() const { return case_key(program, case_id.name); }
  [[nodiscard]] std::string label() const { return case_label(program, case_id.name); }
};

using Samples = std::vector<const Sample*>;

/// Those that can be compared.
Samples usable_among(std::span<const Sample> runs);
/// Whether all can be, but those that are left out.
bool are_all_usable(std::span<const Sample> runs);
bool any_threaded(const Samples& runs);
bool any_free_threads(const Samples& runs);
/// All that is own code in any of them.
OwnCode own_code_of(const Samples& runs);
/// Runs that are in the plan's order, divided where the setting changes.
std::vector<Samples> by_setting(const Samples& runs);

/// The lower of the middle values, so that it is one that occurred. There must be a value.
uint64_t median_of(std::vector<uint64_t> values);

/// The medians of usable runs of one cell, of each metric that they all have. A range reaches from
/// the `rank`th smallest value to the `rank`th largest.
CellTotals totals_of(const Samples& runs, size_t rank = 1);
/// Gives the usable ones among a cell's repeats what its further runs came to.
void adopt_totals(const CellTotals& totals, std::span<Sample> repeats);

}  // namespace samegrind
