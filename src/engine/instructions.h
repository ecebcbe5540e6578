// What the instructions that ran say of the processor that a program needs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/logs.h"
#include "engine/valgrind/probe.h"
#include "model/cpu_model.h"
#include "profile/profile.h"

namespace samegrind {

/// An instruction that a run came to, and that its CPU model does not have.
struct IllegalInstruction {
  /// Empty if that is not known.
  std::string extension;
  StackFrame frame;
  /// Both empty unless it was found in a file.
  std::string object;
  uint64_t address = 0;
};

/// Whether any code but the platform's, such as glibc, asked what the processor can do.
bool asks_processor(const std::vector<const Profile*>& profiles);

/// Those of the probe's choices whose code ran. Nothing if the profiles cannot tell, or if
/// something else may follow glibc's features too.
std::optional<std::set<std::string>> choices_used(const Probe& probe,
                                                  const std::vector<const Profile*>& profiles,
                                                  bool may_lack_start = false);

/// Those of them that can change a test's verdict, if these profiles are what counts of it. The
/// variants of a function of libm may round otherwise, also in a set-up, and those of `memcmp`
/// return other numbers. The rest give the same results, so they only matter if they are a tenth of
/// the work.
std::set<std::string> choices_that_matter(const Probe& probe, std::set<std::string> used,
                                          const std::vector<const Profile*>& profiles);

/// Counts system calls from the instructions that made them, where those can be read. Callgrind's
/// own count is only right for a whole program: it goes on while collection is off, outlasts a
/// request to zero the counts, and is charged to another thread after a call that slept.
void recount_system_calls(Profile& profile);

/// The one that the run died of, or else one that the profiler executed all the same.
std::optional<IllegalInstruction> illegal_under(const CpuModel& model,
                                                const std::vector<const Profile*>& profiles,
                                                const std::vector<Crash>& crashes);

struct Extension {
  /// As its maker names it; empty for what every x86-64 processor has.
  std::string_view name;
  /// The first that has it.
  CpuGeneration generation = CpuGeneration::sse2;
};

/// Of the 64-bit instruction that `code` begins with. One that an older processor takes for another
/// instruction, as it does `tzcnt` and `endbr64`, belongs to none.
Extension extension_of(std::string_view code);

}  // namespace samegrind
