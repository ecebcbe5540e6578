// What is kept of one run of a hunt, and how two such runs are compared.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/digest.h"
#include "model/factor.h"
#include "model/finding.h"
#include "process/command.h"
#include "profile/tally.h"

namespace samegrind {

/// From this variant on the program is started through its loader, which then places it as it would
/// a library. That is the only way to move an executable: Valgrind has one address for them all.
constexpr unsigned first_loader_variant = 1'000'000;

/// The conditions of one run.
struct Trial {
  /// As `run` would have it, without the hunt's pins.
  bool as_is = false;
  Factors varied;
  unsigned variant = 0;
  /// Of the profiler's heap; by default another for each run.
  std::optional<size_t> layout;
  /// The CPU setting is misspelt, so that glibc ignores it and only the variable's text differs.
  bool placebo = false;
  /// With any, the run only serves to explain others.
  Strings profiler_args;

  [[nodiscard]] bool through_loader() const { return variant >= first_loader_variant; }
  [[nodiscard]] Trial with(Factors factors) const {
    return {.varied = factors, .variant = variant};
  }
};

/// Stands for one function, for a stream that the program printed, or for how it ended.
using Aspect = uint64_t;
using Aspects = std::set<Aspect>;

constexpr Aspect ending_aspect = 0;
constexpr Aspect output_aspect = 1;
constexpr Aspect errors_aspect = 2;
Aspect aspect_of(const FunctionKey& function);

struct Outcome {
  Trial trial;
  /// These are relative to the results folder.
  std::string folder;
  Strings profiles;
  Ending ending;
  /// What the `run` and `format` checks said.
  Findings findings;
  bool usable = false;
  /// It ran under pins that were given up since, or only served to test them.
  bool set_aside = false;
  bool threaded = false;
  Strings own_objects;

  /// A digest for each aspect that is judged, sorted.
  std::vector<std::pair<Aspect, uint64_t>> aspects;
  uint64_t instructions = 0;
  /// In libraries, without the loader and our own; and of that, in what may be a CPU's variant.
  uint64_t library_instructions = 0;
  uint64_t variant_instructions = 0;

  Digest content;
  Digest bytes;
  /// One for each split function.
  Findings splits;

  /// 0 if the run lacks it.
  [[nodiscard]] uint64_t value_of(Aspect aspect) const;
};

Aspects differing(const Outcome& a, const Outcome& b, const Aspects& ignored = {});

/// Which functions count: own code, or all but our library.
class Judged {
 public:
  Judged(const Strings& own_objects, bool whole_process, bool only_with_source);

  [[nodiscard]] bool is_own(const FunctionKey& function) const;
  [[nodiscard]] bool counts(const FunctionKey& function) const;
  [[nodiscard]] bool has_sites(std::string_view object) const;

 private:
  std::set<std::string, std::less<>> own_;
  bool whole_process_;
  /// A static executable contains libc, which its lack of debug information tells apart.
  bool only_with_source_;
};

/// Whether it is ours or Valgrind's, or no object at all: those run at addresses that we move.
bool is_apparatus(std::string_view object);

/// Fills in the functions' aspects and the counts of instructions.
void observe_functions(const Tally& tally, const Judged& judged, Outcome& outcome);

}  // namespace samegrind
