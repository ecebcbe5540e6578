// Makes Callgrind write its counts at the two moments when it would get them wrong by itself, and
// its stacks at a deadlock.
//
// The tracer has the stopped task call Callgrind's own routine for a dump. Valgrind makes both
// system calls with its lock held and between two blocks of the program, just as it serves a client
// request, so the routine finds all in order. The program itself runs no instruction for it, and so
// it does not matter how the program is linked, or by which call it forks.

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
#include "engine/tracer/profiler_code.h"
#include "model/tracer_log.h"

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

/// Of all threads. `stopped` are the task's registers, just past a system call's instruction; the
/// caller must put them back. Returns the files that were written.
std::set<std::string> dump_counts(const Task& task, const user_regs_struct& stopped,
                                  std::string_view trigger) {
  const uint64_t routine = task.process->profiler->dump_routine();
  user_regs_struct registers = stopped;
  registers.rdi = (stopped.rsp - red_zone - trigger.size() - 1) / 16 * 16;
  registers.rsi = 0;
  registers.rsp = registers.rdi - sizeof(uint64_t);
  registers.rip = routine;
  registers.orig_rax = no_call;
  // The routine returns to that instruction, where the task stops again. A breakpoint would not do:
  // Valgrind has its signals blocked, and the kernel would reset the handler for it.
  const uint64_t stack_at_return = registers.rdi;
  if (routine == 0 || !task.write(registers.rdi, std::string(trigger) + '\0') ||
      !task.write(registers.rsp, bytes_of(uint64_t{stopped.rip - length_of_syscall})))
    return {};
  task.set_registers(registers);

  std::set<std::string> files;
  while (step_to_system_call(task)) {
    registers = task.registers();
    if (registers.rsp == stack_at_return) {
      registers.orig_rax = SYS_getuid;
      task.set_registers(registers);
      step_to_system_call(task);
      break;
    }
    if (registers.orig_rax == SYS_open && (registers.rsi & O_ACCMODE) == O_WRONLY)
      files.insert(task.read_path(registers.rdi));
    if (registers.orig_rax == SYS_openat && (registers.rdx & O_ACCMODE) == O_WRONLY)
      files.insert(task.read_path(registers.rsi));
  }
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
