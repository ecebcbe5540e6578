// What the command line asks of the tracer. docs/tracer.md has an overview.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/cpu_model.h"
#include "model/variation_bits.h"

namespace samegrind::tracer {

/// The mask of some of the sources in model/variation_bits.h.
template <typename... Source>
constexpr uint32_t mask_of(Source... sources) {
  return ((1U << static_cast<unsigned>(sources)) | ...);
}

struct Steering {
  /// Null leaves the processor to the profiler.
  const CpuModel* cpu = nullptr;
  /// Masks of sources.
  uint32_t pinned = 0;
  uint32_t varied = 0;
  uint32_t variant = 0;
  /// Under the pin `thread-schedule`: 0 takes the tasks in turn, and any other number is a seed.
  uint32_t schedule = 0;
  /// The counter has switch points, and a file says how to choose at them; see model/schedule.h.
  bool has_switch_points = false;
  /// Under the pin `time`: a year ends when so many nanoseconds have passed; 0 for the usual date.
  int64_t midnight = 0;
  bool logs_clock = false;
  /// The pinned clock moves a microsecond at each reading, and not a millisecond.
  bool has_slow_clock = false;
  bool watches_files = false;
  /// The moment of engine/preload/start.h at which the run is held, to serve forks; 0 for none.
  uint32_t fork_at = 0;
  /// The counts are dumped there, so that each fork begins with none.
  bool drops_start_up = false;
  /// Absolute paths that the run is to find free, and the folder that takes what it puts there.
  std::vector<std::string> hidden;
  std::string stand_ins;
  /// A folder in which the run can change nothing; empty for none.
  std::string read_only;
  /// For some paths that the profiler opens for itself, what it gets instead.
  std::map<std::string, std::string> served;
  /// The file for what the tracer has to say; empty for standard error.
  std::string log;
  /// The lines that are in it.
  mutable std::set<std::string> said;

  [[nodiscard]] bool pins(int source) const { return (pinned & mask_of(source)) != 0; }
  /// Whether the program is to find anything otherwise than without the tracer.
  [[nodiscard]] bool steers() const { return cpu != nullptr || pinned != 0 || !hidden.empty(); }
  /// 0 stands for the pinned value, and any other number for another that is just as repeatable.
  [[nodiscard]] uint32_t variant_of(int source) const {
    return (varied & mask_of(source)) != 0 ? variant : 0;
  }
  /// The `index`th number of a stream that depends on the source and its variant alone. It is the
  /// stream of the preloaded library, so a program gets the same values where that stands in.
  [[nodiscard]] uint64_t draw(int source, uint64_t index) const;

  /// Adds a line to the log, unless it is there. `kind` is one of model/tracer_log.h.
  void say(std::string_view kind, const std::string& text) const;
};

/// Returns the command that follows the options. Throws if there is none, or an unknown option.
char** read_options(char** words, Steering& steering);

uint64_t mix(uint64_t value);

}  // namespace samegrind::tracer
