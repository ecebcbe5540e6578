#include "engine/tracer/tracer.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "engine/tracer/clock.h"
#include "engine/tracer/directories.h"
#include "engine/tracer/dumps.h"
#include "engine/tracer/files.h"
#include "engine/tracer/instructions.h"
#include "engine/tracer/presence.h"
#include "engine/tracer/processors.h"
#include "engine/tracer/profiler_code.h"
#include "engine/tracer/random.h"
#include "engine/tracer/temporary_names.h"
#include "engine/tracer/waits.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

pid_t event_message(const Task& task) {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, task.tid, 0, &message);
  return static_cast<pid_t>(message);
}

std::shared_ptr<Process> child_of(Process& parent, pid_t pid) {
  const uint64_t birth = ++parent.forks;
  return std::make_shared<Process>(
      Process{.pid = pid,
              .number = parent.number == 0 ? birth : mix(mix(parent.number) + birth),
              .profiler = parent.profiler,
              .elapsed = std::make_shared<Elapsed>(*parent.elapsed),
              .has_random_device = parent.has_random_device,
              .runs_freely = parent.runs_freely,
              .seems_undumpable = parent.seems_undumpable,
              .has_named_its_folder = parent.has_named_its_folder});
}

}  // namespace

Tracer::Tracer(const Steering& steering, pid_t first_process, pid_t its_parent)
    : steering_(steering), ids_(steering, first_process, its_parent) {
  tasks_[first_process] = {first_process, std::make_shared<Process>(Process{first_process})};
  elapsed_ = tasks_[first_process].process->elapsed;
  Rules rules;
  ids_.add_rules(rules);
  for (const auto add_rules :
       {add_clock_rules, add_wait_rules, add_random_rules, add_processor_rules, add_directory_rules,
        add_file_rules, add_presence_rules, add_temporary_name_rules})
    add_rules(steering, rules);
  if (steering.pins(VARY_THREAD_SCHEDULE))
    scheduler_.emplace(steering, tasks_, *elapsed_).add_rules(rules);
  // `on_call` needs these itself: `ProfilerCode::is_its_own` learns from the first.
  for (const long number : {SYS_getpid, SYS_execve, SYS_execveat})
    rules.push_back({number, [](Call&) {}});
  for (Rule& rule : rules) rules_.emplace(rule.number, std::move(rule));
}

Filter Tracer::filter() const {
  Filter filter = scheduler_ ? Filter{Scheduler::harmless_calls(), true} : Filter{};
  for (const auto& [number, rule] : rules_) {
    if (rule.on_demand) continue;
    if (filter.stops_others) {
      filter.numbers.erase(number);
    } else {
      filter.numbers.insert(number);
    }
  }
  return filter;
}

int Tracer::attach() const {
  constexpr long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP |
                           PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                           PTRACE_O_TRACEVFORK;
  const Task& task = tasks_.begin()->second;
  // From here on, a failed read or write is taken for a bad address of the program's. This process
  // is a fork of that one, so the variable lies at the same address there.
  static int scratch = 0;
  const auto address = reinterpret_cast<uint64_t>(&scratch);
  if (!task.get<int>(address) || !task.write(address, bytes_of(scratch))) return EPERM;
  return ptrace(PTRACE_SEIZE, task.tid, 0, options) == 0 ? 0 : errno;
}

void Tracer::follow() {
  if (scheduler_) {
    // Its pauses are shorter than the usual slack.
    prctl(PR_SET_TIMERSLACK, 1000);
    while (const std::optional<TaskChange> change = scheduler_->next())
      on_change(change->tid, change->status);
    return;
  }
  int status = 0;
  for (pid_t tid = 0; (tid = waitpid(-1, &status, __WALL)) > 0;) on_change(tid, status);
}

void Tracer::on_change(pid_t tid, int status) {
  const auto known = tasks_.find(tid);
  if (known == tasks_.end()) return void(early_[tid] = status);
  if (!WIFSTOPPED(status)) return on_end(tid);
  Task& task = known->second;
  task.is_suspended = false;
  const int signal = WSTOPSIG(status);
  switch (const int event = status >> 16) {
    case PTRACE_EVENT_SECCOMP:
      on_call(task);
      break;
    case PTRACE_EVENT_CLONE:
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
      on_new_task(task, event);
      break;
    case PTRACE_EVENT_EXEC:
      on_exec(task);
      break;
    case PTRACE_EVENT_STOP:
      if (std::exchange(task.has_parents_counts, false)) dump_inherited_counts(task);
      // A process that was told to stop stays so until SIGCONT.
      task.is_suspended = signal != SIGTRAP;
      if (task.is_suspended) return void(ptrace(PTRACE_LISTEN, tid, 0, 0));
      break;
    default:
      if (signal != (SIGTRAP | 0x80)) return resume(task, on_signal(task, signal));
      if (task.call) finish_call(task);
  }
  resume(task);
}

void Tracer::on_call(Task& task) {
  Call call(task);
  ProfilerCode* profiler = task.process->profiler;
  if (profiler != nullptr && (call.number() == SYS_execve || call.number() == SYS_execveat) &&
      !std::exchange(task.has_dumped_for_exec, true)) {
    task.call.reset();
    return dump_before_exec(task);
  }
  const bool is_programs = profiler != nullptr && !profiler->is_its_own(call);
  if (is_programs && !profiler->can_tell_calls_apart() && steering_.pins(VARY_PID))
    steering_.say(tracer_log::note, "the pin `pid` does not hold under this build of the profiler");
  if (profiler != nullptr && !is_programs) profiler->mark(call);
  task.call->is_programs = is_programs;
  const auto [first, end] = rules_.equal_range(call.number());
  for (auto it = first; it != end && profiler != nullptr && !call.is_taken(); ++it) {
    if (is_programs || it->second.also_for_profiler) it->second.apply(call);
  }

  if (is_programs && task.call->number() != SYS_getrandom) task.previous_call = task.call->number();
  // The scheduler must see the return of each call that may sleep, or wake another.
  if (scheduler_ && !call.is_taken() && !Scheduler::harmless_calls().contains(call.number()))
    call.on_return([](int64_t& /*result*/) {});
  call.commit();
}

void Tracer::on_new_task(Task& parent, int event) {
  const pid_t tid = event_message(parent);
  if (tid == 0) return;
  Process& process = *parent.process;
  const bool is_thread =
      event == PTRACE_EVENT_CLONE &&
      access(("/proc/" + std::to_string(process.pid) + "/task/" + std::to_string(tid)).c_str(),
             F_OK) == 0;
  Task& task = tasks_[tid] = {tid, is_thread ? parent.process : child_of(process, tid)};
  task.has_parents_counts = !is_thread && process.profiler != nullptr;
  ids_.add(tid, is_thread ? mix(mix(process.number) - ++process.threads) : task.process->number);
  if (parent.call) parent.call->is_vfork = event == PTRACE_EVENT_VFORK;
  if (scheduler_) {
    task.process->elapsed = elapsed_;
    // Only the profiler's time slices end a thread that spins.
    if (is_thread && process.profiler == nullptr) {
      process.runs_freely = true;
      steering_.say(tracer_log::note,
                    "`thread-schedule` cannot hold the threads of a process that is not profiled");
    }
    scheduler_->on_new_task(tid);
  }
  if (const auto early = early_.extract(tid)) on_change(tid, early.mapped());
}

void Tracer::on_exec(Task& task) {
  // The thread that called `exec` takes over the first thread's id.
  if (const pid_t caller = event_message(task); caller != task.tid && tasks_.contains(caller))
    on_end(caller);
  if (scheduler_) scheduler_->on_exec(task);
  task = {task.tid, task.process};
  task.process->seems_undumpable = false;
  task.process->profiler = ProfilerCode::started_by(task);
  if (steering_.watches_files) steering_.say(tracer_log::started, link_target(task.path_of("exe")));
  if (task.process->profiler != nullptr) {
    set_breakpoints(steering_, task);
    pin_at_random(steering_, task);
  } else if (ProfilerCode::is_32_bit(task) && !steering_.steers()) {
    // It could not be watched.
    steering_.say(tracer_log::in_the_way, "");
    _exit(0);
  } else if (ProfilerCode::is_32_bit(task)) {
    steering_.say(tracer_log::note,
                  "a 32-bit process is out of the reach of `cpu` and of most pins");
    task.process->runs_freely = true;
  }
}

void Tracer::on_end(pid_t tid) {
  if (scheduler_) scheduler_->on_end(tasks_.at(tid));
  tasks_.erase(tid);
}

int Tracer::on_signal(Task& task, int signal) {
  if (execute_trapped(steering_, task, signal)) return 0;
  keep_wait_through(task, signal);
  ids_.translate_signal(task);
  return signal;
}

void Tracer::resume(Task& task, int signal) {
  ptrace(task.call ? PTRACE_SYSCALL : PTRACE_CONT, task.tid, 0, signal);
}

}  // namespace samegrind::tracer
