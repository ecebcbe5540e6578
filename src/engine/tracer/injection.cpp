#include "engine/tracer/injection.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "engine/tracer/call.h"

namespace samegrind::tracer {
namespace {

/// Lets the task run until it enters or leaves a system call. Returns false if it has died; the
/// tracer's own loop then still learns of that.
bool step_to_system_call(const Task& task) {
  for (int signal = 0, status = 0;;) {
    ptrace(PTRACE_SYSCALL, task.tid, 0, signal);
    siginfo_t change{};
    if (waitid(P_PID, static_cast<id_t>(task.tid), &change, WEXITED | WNOWAIT | __WALL) != 0 ||
        change.si_code != CLD_TRAPPED)
      return false;
    waitpid(task.tid, &status, __WALL);
    if (WSTOPSIG(status) == (SIGTRAP | 0x80)) return true;
    signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
  }
}

/// Writes it below the stack pointer. Returns its address, or 0.
uint64_t place_text(const Task& task, const user_regs_struct& stopped, std::string_view text) {
  const uint64_t address = (stopped.rsp - red_zone - text.size() - 1) / 16 * 16;
  return task.write(address, std::string(text) + '\0') ? address : 0;
}

}  // namespace

void call_routine(const Task& task, const user_regs_struct& stopped, uint64_t routine,
                  std::string_view text,
                  const std::function<void(const user_regs_struct&)>& watch) {
  user_regs_struct registers = stopped;
  registers.rdi = place_text(task, stopped, text);
  registers.rsi = 0;
  registers.rsp = registers.rdi - sizeof(uint64_t);
  registers.rip = routine;
  registers.orig_rax = no_call;
  // The routine returns to that instruction, where the task stops again. A breakpoint would not do:
  // Valgrind has its signals blocked, and the kernel would reset the handler for it.
  const uint64_t stack_at_return = registers.rdi;
  if (routine == 0 || registers.rdi == 0 ||
      !task.write(registers.rsp, bytes_of(uint64_t{stopped.rip - length_of_syscall})))
    return;
  task.set_registers(registers);
  while (step_to_system_call(task)) {
    registers = task.registers();
    if (registers.rsp == stack_at_return) {
      registers.orig_rax = SYS_getuid;
      task.set_registers(registers);
      step_to_system_call(task);
      return;
    }
    if (watch) watch(registers);
  }
}

int64_t make_call(const Task& task, const user_regs_struct& stopped, long number,
                  std::initializer_list<uint64_t> arguments, const std::string& path) {
  user_regs_struct registers = stopped;
  registers.orig_rax = static_cast<uint64_t>(number);
  size_t index = 0;
  if (!path.empty()) registers.*argument_registers.at(index++) = place_text(task, stopped, path);
  for (const uint64_t value : arguments) registers.*argument_registers.at(index++) = value;
  task.set_registers(to_call_again(registers));
  while (step_to_system_call(task)) {
    registers = task.registers();
    // At a call's entry, the kernel has put this error in the place of its result.
    const auto result = static_cast<int64_t>(registers.rax);
    if (registers.orig_rax != no_call && result != -ENOSYS) return result;
  }
  return -ESRCH;
}

}  // namespace samegrind::tracer
