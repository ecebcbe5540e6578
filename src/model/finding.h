#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/check.h"
#include "model/difference.h"
#include "model/source.h"
#include "model/total.h"

namespace samegrind {

/// Whose fault a finding is.
enum class Fault { program, profiler, suite };

std::string_view name_of(Fault fault);

/// One thing that a check objects to. Fields that do not apply stay empty.
struct Finding {
  Check check = Check::run;
  Fault fault = Fault::program;
  /// What happened, in a sentence. Show it with `message_of`.
  std::string message;
  /// Evidence that is text by nature: lines of a diff, or the program's last words.
  Strings details;
  /// Whose fault it is, and what to do next.
  std::string advice;
  /// The evidence is too weak to fail a gate: a warning at most, but for `--strict`.
  bool advisory = false;
  /// Only `decide_level` sets this.
  Level level = Level::error;
  /// False where a pass would claim what was not done. It is then an error at any level.
  bool waivable = true;
  /// The reason, if it is waived.
  std::string waiver;

  std::string program;
  std::string setting;
  /// The setting that this one was compared with.
  std::string reference_setting;
  std::optional<unsigned> repeat;
  /// Its inline stack is not stored, so no report may show that.
  Origin place;
  /// Whether that is in the program's own code.
  bool own = false;
  std::string profile;
  std::vector<uint64_t> profile_lines;
  /// For a split: the last line of each block, and of the file.
  std::vector<uint64_t> profile_ends;
  uint64_t profile_length = 0;
  /// In the object file of its function.
  std::vector<uint64_t> addresses;
  /// The line of the golden file that no longer holds.
  SourceLine golden;
  std::string reproduce;
  /// How two profiles differ, for the checks that compare them. Set it with `explain`.
  std::optional<Difference> difference;

  /// Only for `regression`.
  std::string metric;
  /// The unit of work, unless that is the whole program.
  std::string measurement;
  /// Where the total has grown. Set it with `explain`.
  std::optional<Growth> growth;
  /// The line of a commit's message that would accept that.
  std::string trailer;
  /// For a flake: the command that looks for the cause.
  std::string hunt;

  /// Takes the growth, and points at the line that pays most, if that is known.
  void explain(Growth found);
  /// Takes the difference, and points at the function and line of its likeliest origin.
  void explain(Difference found);
};

using Findings = std::vector<Finding>;

/// The message, with the function in which a difference begins.
std::string message_of(const Finding& finding);

/// Equal for the findings that say the same under several settings.
std::string gist_of(const Finding& finding);

/// The measurement if the finding has a story of its own to tell, or else nothing. Findings that
/// say the same of hundreds of cases are shown as one.
std::string_view own_measurement(const Finding& finding);

/// A finding of the lowest level, which no level of a check and no waiver changes.
Finding note(std::string message, std::string program = "");
void add_notes(Findings& to, const Strings& messages);
/// Takes the notes out, and returns each of them once.
Findings take_notes(Findings& findings);

/// The one place where a finding gets its level: from that of its check, its own strength and its
/// waiver.
void decide_level(Finding& finding, Level of_check, bool strict);
/// Decides each finding's level, and drops those whose check is off.
Findings with_levels(Findings findings, const Policy& policy);

void append(Findings& to, Findings more);
bool has_error(const Findings& findings);

}  // namespace samegrind
