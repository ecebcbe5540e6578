#include "engine/tracer/ids.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <array>
#include <cstdlib>

#include "engine/tracer/files.h"

namespace samegrind::tracer {
namespace {

/// Made-up ids lie above all that the kernel hands out. So a real one is never taken for one of
/// them, and a signal that we fail to redirect reaches no stranger.
constexpr int64_t lowest_id = 5'000'000;

struct CallArgument {
  long number;
  size_t index;
};

// clang-format off
constexpr auto id_arguments = std::to_array<CallArgument>({
    {SYS_kill, 0}, {SYS_tkill, 0}, {SYS_tgkill, 0}, {SYS_tgkill, 1}, {SYS_rt_sigqueueinfo, 0},
    {SYS_rt_tgsigqueueinfo, 0}, {SYS_rt_tgsigqueueinfo, 1}, {SYS_wait4, 0}, {SYS_waitid, 1},
    {SYS_setpgid, 0}, {SYS_setpgid, 1}, {SYS_getpgid, 0}, {SYS_getsid, 0}, {SYS_prlimit64, 0},
    {SYS_getpriority, 1}, {SYS_setpriority, 1}, {SYS_ioprio_get, 1}, {SYS_ioprio_set, 1},
    {SYS_sched_getaffinity, 0}, {SYS_sched_setaffinity, 0}, {SYS_sched_getparam, 0},
    {SYS_sched_setparam, 0}, {SYS_sched_getscheduler, 0}, {SYS_sched_setscheduler, 0},
    {SYS_sched_getattr, 0}, {SYS_sched_setattr, 0}, {SYS_sched_rr_get_interval, 0},
    {SYS_pidfd_open, 0}, {SYS_process_vm_readv, 0}, {SYS_process_vm_writev, 0}});


constexpr std::array id_results = {
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgrp, SYS_getpgid, SYS_getsid, SYS_setsid, SYS_wait4};
// clang-format on

int64_t look_up(const std::map<int64_t, int64_t>& ids, int64_t id) {
  const auto it = ids.find(std::abs(id));
  return it == ids.end() ? id : id < 0 ? -it->second : it->second;
}

}  // namespace

Ids::Ids(const Steering& steering, pid_t first_process, pid_t its_parent)
    : steering_(steering),
      first_(lowest_id + 1 + static_cast<int64_t>(steering.draw(VARY_PID, 0) % 3'000'000)),
      made_up_{{its_parent, first_ - 1}},
      real_{{first_ - 1, its_parent}} {
  add(first_process, 0);
}

void Ids::add(pid_t real, uint64_t number) {
  int64_t id = first_ + static_cast<int64_t>(number % 1'000'000);
  while (real_.contains(id)) ++id;
  made_up_[real] = id;
  real_[id] = real;
}

int64_t Ids::made_up(int64_t id) const { return look_up(made_up_, id); }

int64_t Ids::real(int64_t id) const { return look_up(real_, id); }

/// Returns false for a signal that names no sender.
bool Ids::translate(siginfo_t& origin) const {
  if (origin.si_signo != SIGCHLD && origin.si_code != SI_USER && origin.si_code != SI_TKILL &&
      origin.si_code != SI_QUEUE)
    return false;
  origin.si_pid = static_cast<pid_t>(made_up(origin.si_pid));
  return true;
}

void Ids::translate_signal(const Task& task) const {
  siginfo_t origin{};
  if (steering_.pins(VARY_PID) && task.process->profiler != nullptr &&
      ptrace(PTRACE_GETSIGINFO, task.tid, 0, &origin) == 0 && translate(origin))
    ptrace(PTRACE_SETSIGINFO, task.tid, 0, &origin);
}

/// As in /proc/5000001/task/5000002/stat.
void Ids::translate_path(Call& call, size_t argument) const {
  const std::string given = call.task.read_path(call.argument(argument));
  if (!given.starts_with("/proc/")) return;
  std::string path = given;
  for (size_t at = 0; (at = path.find('/', at)) != std::string::npos;) {
    char* end = nullptr;
    const int64_t id = std::strtoll(&path[++at], &end, 10);
    if (real_.contains(id))
      path.replace(at, static_cast<size_t>(end - &path[at]), std::to_string(real(id)));
  }
  if (path != given) call.set_path(argument, path);
}

void Ids::add_rules(Rules& rules) const {
  if (!steering_.pins(VARY_PID)) return;
  const auto to_real = [this](Call& call, size_t index) {
    const int id = call.int_argument(index);
    if (real(id) != id) call.set_argument(index, static_cast<uint64_t>(real(id)));
  };
  const auto translate_result = [this](Call& call) {
    call.on_return([this](int64_t& id) { id = id > 0 ? made_up(id) : id; });
  };
  const auto translate_origin = [this](Call& call, size_t index) {
    call.on_return([this, &task = call.task, address = call.argument(index)](int64_t& result) {
      std::optional<siginfo_t> origin = result >= 0 ? task.get<siginfo_t>(address) : std::nullopt;
      if (origin && translate(*origin)) task.write(address, bytes_of(*origin));
    });
  };
  for (const CallArgument id : id_arguments)
    rules.push_back({id.number, [=](Call& call) { to_real(call, id.index); }, true});
  for (const PathArgument path : path_arguments)
    rules.push_back({path.number, [=, this](Call& call) { translate_path(call, path.index); }});
  // The id of a process's clock holds that of the process, inverted, above three other bits.
  for (const long number :
       {SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_timer_create})
    rules.push_back({number, [this](Call& call) {
                       const int64_t clock = call.int_argument(0);
                       if (clock < 0)
                         call.set_argument(
                             0, static_cast<uint64_t>(~real(~(clock >> 3)) * 8 + (clock & 7)));
                     }});
  for (const long number : id_results) rules.push_back({number, translate_result});
  // The profiler forks in the program's place, and only passes the result on. A thread's id stays
  // real there, as libc gives it to the kernel in locks.
  rules.push_back({SYS_fork, translate_result, true});
  rules.push_back({SYS_clone,
                   [=](Call& call) {
                     if ((call.argument(0) & CLONE_THREAD) == 0) translate_result(call);
                   },
                   true});
  rules.push_back({SYS_waitid, [=](Call& call) { translate_origin(call, 2); }});
  // The profiler also collects the program's signals with this.
  rules.push_back({SYS_rt_sigtimedwait, [=](Call& call) { translate_origin(call, 1); }, true});
  rules.push_back({SYS_fcntl, [=](Call& call) {
                     if (call.int_argument(1) == F_SETOWN) to_real(call, 2);
                   }});
  rules.push_back({SYS_timer_create, [this](Call& call) {
                     std::optional<sigevent> event = call.task.get<sigevent>(call.argument(1));
                     if (!event || event->sigev_notify != SIGEV_THREAD_ID) return;
                     event->_sigev_un._tid = static_cast<pid_t>(real(event->_sigev_un._tid));
                     call.set_argument(1, call.place(bytes_of(*event)));
                   }});
}

}  // namespace samegrind::tracer
