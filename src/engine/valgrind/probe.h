// Asks glibc, under the profiler, what each setting makes it select. Feature bits would not do:
// some flip and select nothing new.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/cache.h"
#include "engine/valgrind/profiler.h"
#include "model/suite.h"

namespace samegrind {

struct Variant {
  std::string object;
  uint64_t address = 0;
  bool operator==(const Variant&) const = default;
};

struct Probe {
  /// By the function's name.
  std::map<std::string, Variant> selection;
  /// The same for every resolver, also of functions without a public name. Only on x86-64.
  std::map<std::string, Variant> choices;
  /// The features that the processor itself names, under the profiler.
  std::string cpuid;
  /// Why there is no answer; empty if there is one.
  std::string failure;
};

/// The address of the resolver that a key of `Probe::choices` stands for.
uint64_t resolver_of(const std::string& choice);

/// One probe for each setting, of which only the hwcaps and the CPU model count. They run in
/// parallel.
std::vector<Probe> probe_settings(const Profiler& profiler, const std::vector<Setting>& settings,
                                  CommandRunner& runner, const Cache& cache = {});

/// Its two ways, which agree. The first is quick, and gives nothing where it cannot be used.
std::vector<Probe> probe_through_loader(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        CommandRunner& runner);
std::vector<Probe> probe_under_profiler(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        CommandRunner& runner);

}  // namespace samegrind
