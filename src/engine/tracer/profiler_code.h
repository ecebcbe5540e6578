// What the tracer knows of the machine code of the profiler, a static executable at a fixed
// address, and what it does with that knowledge.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "engine/tracer/call.h"

namespace samegrind::tracer {

class ProfilerCode {
 public:
  /// Null unless the task has just started Callgrind for x86-64, or the counter. It lasts as long
  /// as the tracer.
  static ProfilerCode* started_by(const Task& task);
  /// Whether it has started Callgrind for 32-bit programs.
  static bool is_32_bit(const Task& task);

  /// The address of the instruction through which the profiler asks the host what it can do. Throws
  /// unless there is exactly one.
  [[nodiscard]] uint64_t cpuid() const;
  /// Of the `rdrand` and the `rdseed` that it executes for the program. Both write to r11d.
  [[nodiscard]] const std::vector<uint64_t>& random_instructions() const;

  /// The counter gets a fork and an `exec` right by itself.
  [[nodiscard]] bool needs_dumps() const { return !path_.ends_with(counter_name); }
  /// The address of `void dump(const char* trigger, bool only_this_thread)`; 0 if it is not found.
  [[nodiscard]] uint64_t dump_routine() const;

  /// Whether the profiler makes this call for itself, rather than for the program.
  bool is_its_own(const Call& call);
  /// If not, every call for an id is left to be the profiler's.
  [[nodiscard]] bool can_tell_calls_apart() const { return caller_offset_ <= deepest_caller; }
  /// If this call of its own is `markable`, has the code that makes it mark it from
  /// now on. Where that code has another form, the call goes on stopping, which only takes time.
  void mark(const Call& call) const;

 private:
  static constexpr std::string_view counter_name = "/counter-amd64-linux";
  static constexpr uint64_t deepest_caller = 128;

  explicit ProfilerCode(const std::string& path);
  [[nodiscard]] std::vector<uint64_t> find(std::string_view bytes) const;
  [[nodiscard]] std::set<uint64_t> called_after(std::string_view string, size_t reach) const;
  [[nodiscard]] uint64_t find_in_caller(const Call& call, std::string_view bytes) const;

  std::string path_;
  uint64_t start_ = 0;
  std::string_view text_;
  /// The segments that are not written to, by their addresses.
  std::map<uint64_t, std::string_view> constants_;
  /// Most runs need none of these, so each is looked for when it is first asked for.
  mutable std::vector<uint64_t> cpuids_;
  mutable std::optional<std::vector<uint64_t>> random_;
  mutable std::optional<uint64_t> dump_routine_;
  /// The instruction that makes the calls which cannot block, and how far above the stack pointer
  /// the address lies to which that routine returns.
  uint64_t call_instruction_ = 0;
  uint64_t caller_offset_ = 0;
};

// instructions.cpp

/// Throws if the host lacks what the model has, since the profiler needs it to emulate that.
void require_host_for(const CpuModel& model);

/// Makes reading the cycle counter a fault, in this process and all its descendants.
void trap_cycle_counter();

/// For a task that has just started the profiler.
void set_breakpoints(const Steering& steering, const Task& task);

/// If an instruction that the tracer executes raised the signal, executes it and returns true.
bool execute_trapped(const Steering& steering, const Task& task, int signal);

// dumps.cpp

/// A forked child begins with a copy of the counts of all its parent's threads. They are written
/// under a trigger that marks them as not its own. The child must be at its first stop.
void dump_inherited_counts(const Task& child);

/// Callgrind writes nothing at `exec`, and the next program empties its file. So the counts are
/// written, and the file gets another name. The task must be stopped at that call, and will make it
/// again.
void dump_before_exec(const Task& task);

/// For a run whose tasks all sleep for good. Has the profiler write where each one waits, and ends
/// the tracer, and with it the run.
[[noreturn]] void end_in_deadlock(const Steering& steering, const Tasks& tasks);

}  // namespace samegrind::tracer
