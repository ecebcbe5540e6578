#include "model/factor.h"

#include <array>

namespace samegrind {
namespace {

struct FactorInfo {
  std::string_view name;
  std::string_view description;
  std::string_view advice;
  std::string_view entry_points;
};

constexpr auto known_factors = std::to_array<FactorInfo>({
    {"getrandom", "the system's random numbers",
     "Give the generator or the hasher a fixed seed in tests.",
     "getrandom getentropy arc4random arc4random_buf arc4random_uniform "
     "std::random_device::_M_getval() open_random_device fill_with_random"},
    {"at-random", "the random bytes at AT_RANDOM", "Seed from a constant in tests.", "getauxval"},
    {"time", "the clock", "Keep clocks out of the measured path.",
     "clock_gettime gettimeofday time timespec_get clock times getrusage"},
    {"pid", "the process id", "Keep the id out of seeds, names and output.",
     "getpid getppid gettid"},
    {"heap-layout", "addresses in memory",
     "Hash and order by content or by index, not by address: the next build or library moves "
     "them."},
    {"heap-contents", "what fresh heap happens to hold",
     "The program reads memory that it never wrote; `valgrind --track-origins=yes` shows where."},
    {"stack-alignment", "the address of the stack", "Align the buffer with alignas."},
    {"directory-order", "the order of a directory's entries", "Sort the entries before using them.",
     "readdir readdir64"},
    {"environment", "the environment's other variables",
     "Look up variables by name. `run` fixes the environment, so this shows only when the suite's "
     "`env` changes.",
     "getenv secure_getenv"},
    {"cpu-count", "the number of processors", "Give the pool a fixed size in tests.",
     "get_nprocs get_nprocs_conf sched_getaffinity pthread_getaffinity_np sysconf"},
    {"cpu-features", "the processor's features",
     "Fix the choice of code in tests, or keep one golden file a setting and turn `cpu-invariance` "
     "off."},
    {"thread-schedule", "the order in which threads run",
     "Divide the work among threads by index, and wait without spinning; or measure one thread."},
    {"profiler-layout", "the layout of the profiler's own heap",
     "This is a fault of the profiler, not of the program. `samegrind normalize` repairs a "
     "profile."},
    {"unknown", "a source that the hunt could not name",
     "Look for files that a run changes or shares, timers, the network, or instructions such as "
     "rdtsc and rdrand."},
});

const FactorInfo& info_of(Factor factor) { return known_factors.at(static_cast<size_t>(factor)); }

}  // namespace

std::vector<Factor> Factors::list() const {
  std::vector<Factor> factors;
  for (size_t i = 0; i < known_factors.size(); ++i) {
    if (has(static_cast<Factor>(i))) factors.push_back(static_cast<Factor>(i));
  }
  return factors;
}

Strings Factors::names() const {
  Strings result;
  for (const Factor factor : list()) result.emplace_back(name_of(factor));
  return result;
}

std::string_view name_of(Factor factor) { return info_of(factor).name; }

std::optional<Factor> parse_factor(std::string_view name) {
  for (const Factor factor : Factors::before(Factor::unknown).list()) {
    if (name_of(factor) == name) return factor;
  }
  return std::nullopt;
}

std::string_view description_of(Factor factor) { return info_of(factor).description; }

std::string advice_for(Factor factor, bool proved) {
  constexpr Factors worth_pinning =
      pinnable_factors - Factors{Factor::heap_layout, Factor::heap_contents, Factor::environment,
                                 Factor::cpu_features};
  std::string advice(info_of(factor).advice);
  if (proved && worth_pinning.has(factor))
    advice += " Or add `pin: [" + std::string(name_of(factor)) + "]` to the suite.";
  return advice;
}

Strings entry_points_of(Factor factor) { return split(info_of(factor).entry_points, " "); }

}  // namespace samegrind
