// Makes Callgrind write its counts at the two moments when it would get them wrong by itself, and
// its stacks at a deadlock.
//
// The tracer has the stopped task call Callgrind's own routine for a dump. So it does not matter
// how the program is linked, or by which call it forks.

#include <fcntl.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "engine/tracer/call.h"
#include "engine/tracer/injection.h"
#include "engine/tracer/profiler_code.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

/// Of all threads, as `call_routine` does. Returns the files that were written.
std::set<std::string> dump_counts(const Task& task, const user_regs_struct& stopped,
                                  std::string_view trigger) {
  std::set<std::string> files;
  const auto watch = [&](const user_regs_struct& registers) {
    if (registers.orig_rax == SYS_open && (registers.rsi & O_ACCMODE) == O_WRONLY)
      files.insert(task.read_path(registers.rdi));
    if (registers.orig_rax == SYS_openat && (registers.rdx & O_ACCMODE) == O_WRONLY)
      files.insert(task.read_path(registers.rsi));
  };
  call_routine(task, stopped, task.process->profiler->dump_routine(), trigger, watch);
  return files;
}

/// Valgrind writes the stacks of all threads only when it crashes itself. So one thread of each
/// process is sent to address 0, from within Valgrind's own code.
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

void dump_inherited_counts(const Task& child) {
  const user_regs_struct stopped = child.registers();
  // To Valgrind, a child that shares its parent's memory is a thread.
  if (stopped.orig_rax == SYS_clone && (stopped.rdi & CLONE_VM) != 0) return;
  dump_counts(child, stopped, tracer_log::inherited_counts);
  child.set_registers(stopped);
}

void dump_before_exec(const Task& task) {
  const user_regs_struct stopped = task.registers();
  const std::string mark =
      std::string(tracer_log::before_exec) + std::to_string(++task.process->execs);
  // For the counts, this is the program's end.
  for (const std::string& path : dump_counts(task, stopped, "Program termination"))
    std::rename(path.c_str(), (path + mark).c_str());
  task.set_registers(to_call_again(stopped));
}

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
