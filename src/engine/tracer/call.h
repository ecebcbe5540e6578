// A system call as its handlers see it.
#pragma once

#include <array>
#include <initializer_list>

#include "engine/tracer/run.h"
#include "engine/tracer/system_calls.h"

namespace samegrind::tracer {

/// The kernel's own results for a call that it will make again, the second unless a handler runs.
constexpr int64_t restart_first = -512;
constexpr int64_t restart_unless_handled = -514;
constexpr int64_t restart_last = -516;

/// A function may use so many bytes below the stack pointer.
constexpr uint64_t red_zone = 128;
constexpr uint64_t length_of_syscall = 2;
/// In place of a call's number, it makes the kernel skip the call.
constexpr auto no_call = static_cast<unsigned long long>(-1);

inline constexpr std::array argument_registers = {&user_regs_struct::rdi, &user_regs_struct::rsi,
                                                  &user_regs_struct::rdx, &user_regs_struct::r10,
                                                  &user_regs_struct::r8,  &user_regs_struct::r9};

/// The registers with which a task makes a call once more.
user_regs_struct to_call_again(user_regs_struct registers);

/// Of a task that the filter has stopped. All changes to its registers are undone on its return.
class Call {
 public:
  Call(TracedRun& its_run, Task& caller, const user_regs_struct& registers);

  [[nodiscard]] long number() const { return static_cast<long>(now_.orig_rax); }
  [[nodiscard]] uint64_t argument(size_t index) const;
  [[nodiscard]] int int_argument(size_t index) const { return static_cast<int>(argument(index)); }
  [[nodiscard]] const user_regs_struct& registers() const { return now_; }
  void set_argument(size_t index, uint64_t value);
  /// What the argument points to; nothing for a bad address.
  template <typename T>
  [[nodiscard]] std::optional<T> get(size_t index) const {
    return task.get<T>(argument(index));
  }

  /// Copies the bytes to below the task's stack pointer, and returns where they are. That is the
  /// profiler's stack, which the program never sees.
  uint64_t place(std::string_view bytes);

  /// Of the first of the paths that its row names.
  [[nodiscard]] size_t path_index() const { return row.paths.at(0).index; }
  [[nodiscard]] std::string path() const { return task.read_path(argument(path_index())); }
  /// Empty if the argument is.
  [[nodiscard]] std::string absolute_path(const SystemCall::Path& path) const;
  void set_path(size_t index, const std::string& path) {
    set_argument(index, place({path.c_str(), path.size() + 1}));
  }

  /// Gives this result, without the kernel.
  void answer(int64_t result);
  /// The same, after a value has been stored for the caller.
  void answer_with(uint64_t address, std::string_view bytes, int64_t result = 0);
  /// The same for an argument that may be a null pointer.
  void answer_if_asked(size_t index, std::string_view bytes, int64_t result = 0);
  /// Makes another call in its place.
  void replace(long number, std::initializer_list<uint64_t> arguments);
  void on_return(std::function<void(int64_t& result)> action);

  /// Whether a handler has dealt with it, so that no other should.
  [[nodiscard]] bool is_taken() const { return now_.orig_rax != task.call->registers.orig_rax; }
  /// Hands the changes to the task. It keeps the call only if its return must be seen.
  void commit();

  TracedRun& run;
  const Steering& steering;
  Task& task;
  Process& process;
  const SystemCall& row;

 private:
  user_regs_struct now_;
  uint64_t free_stack_;
};

/// For a task that is stopped at the return of its pending call.
void finish_call(Task& task);

}  // namespace samegrind::tracer
