// Valgrind writes the stacks of all threads only when it crashes itself. So one thread of each
// process is sent to address 0, from within Valgrind's own code.
#include "engine/tracer/deadlock.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

void show_stacks(const Task& task) {
  int status = 0;
  ptrace(PTRACE_INTERRUPT, task.tid, 0, 0);
  if (waitpid(task.tid, &status, __WALL) != task.tid) return;
  user_regs_struct registers = task.registers();
  registers.rip = registers.rax = 0;
  task.set_registers(registers);
  const uint64_t all_but_the_fault = ~(uint64_t{1} << (SIGSEGV - 1));
  ptrace(PTRACE_SETSIGMASK, task.tid, sizeof all_but_the_fault, &all_but_the_fault);
  // It is held before its end, or its parent would go on.
  for (int signal = 0; task.registers().orig_rax != SYS_exit_group;) {
    ptrace(PTRACE_CONT, task.tid, 0, signal);
    if (waitpid(-1, &status, __WALL) != task.tid || !WIFSTOPPED(status)) return;
    signal = WSTOPSIG(status) == SIGSEGV ? SIGSEGV : 0;
  }
}

}  // namespace

void end_in_deadlock(const Steering& steering, const Tasks& tasks) {
  steering.say(tracer_log::deadlock, "");
  std::set<pid_t> shown;
  for (const auto& [tid, task] : tasks) {
    // Neither a thread that has ended nor one in `vfork` can be interrupted.
    if (task.process->profiler != nullptr && task.state() == 'S' &&
        shown.insert(task.process->pid).second)
      show_stacks(task);
  }
  _exit(0);
}

}  // namespace samegrind::tracer
