// The pin `pid`: ids are translated on their way into the kernel, and out of it.
#include <fcntl.h>
#include <sched.h>
#include <sys/ptrace.h>

#include <cstdlib>

#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

/// Made-up ids lie above all that the kernel hands out. So a real one is never taken for one of
/// them, and a signal that we fail to redirect reaches no stranger.
constexpr int64_t lowest_id = 5'000'000;

int64_t look_up(const std::map<int64_t, int64_t>& ids, int64_t id) {
  const auto it = ids.find(std::abs(id));
  return it == ids.end() ? id : id < 0 ? -it->second : it->second;
}

void make_real(Call& call, size_t index) {
  const int id = call.int_argument(index);
  if (const int64_t real = call.run.ids.real(id); real != id)
    call.set_argument(index, static_cast<uint64_t>(real));
}

/// Returns false for a signal that names no sender.
bool make_up_sender(const Ids& ids, siginfo_t& origin) {
  if (origin.si_signo != SIGCHLD && origin.si_code != SI_USER && origin.si_code != SI_TKILL &&
      origin.si_code != SI_QUEUE)
    return false;
  origin.si_pid = static_cast<pid_t>(ids.made_up(origin.si_pid));
  return true;
}

/// For a call that fills in a `siginfo_t`.
void translate_origin(Call& call, size_t index) {
  call.on_return(
      [&ids = call.run.ids, &task = call.task, address = call.argument(index)](int64_t& result) {
        std::optional<siginfo_t> origin = result >= 0 ? task.get<siginfo_t>(address) : std::nullopt;
        if (origin && make_up_sender(ids, *origin)) task.write(address, bytes_of(*origin));
      });
}

}  // namespace

Ids::Ids(const Steering& steering, pid_t first_process, pid_t its_parent)
    : first_(lowest_id + 1 + static_cast<int64_t>(steering.draw(VARY_PID, 0) % 3'000'000)),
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

void translate_signal(const TracedRun& run, const Task& task) {
  siginfo_t origin{};
  if (run.steering.pins(VARY_PID) && task.process->profiler != nullptr &&
      ptrace(PTRACE_GETSIGINFO, task.tid, 0, &origin) == 0 && make_up_sender(run.ids, origin))
    ptrace(PTRACE_SETSIGINFO, task.tid, 0, &origin);
}

void translate_ids(Call& call) {
  for (const SystemCall::Id& id : call.row.ids) make_real(call, id.index);
}

/// As in /proc/5000001/task/5000002/stat.
void translate_paths(Call& call) {
  for (const SystemCall::Path& argument : call.row.paths) {
    const std::string given = call.task.read_path(call.argument(argument.index));
    if (!given.starts_with("/proc/")) continue;
    std::string path = given;
    for (size_t at = 0; (at = path.find('/', at)) != std::string::npos;) {
      char* end = nullptr;
      const int64_t id = std::strtoll(&path[++at], &end, 10);
      if (id > 0 && call.run.ids.real(id) != id)
        path.replace(at, static_cast<size_t>(end - &path[at]),
                     std::to_string(call.run.ids.real(id)));
    }
    if (path != given) call.set_path(argument.index, path);
  }
}

/// The id of a process's clock holds that of the process, inverted, above three other bits.
void translate_clock(Call& call) {
  if (const int64_t clock = call.int_argument(0); clock < 0)
    call.set_argument(0,
                      static_cast<uint64_t>(~call.run.ids.real(~(clock >> 3)) * 8 + (clock & 7)));
}

void translate_owner(Call& call) {
  if (call.int_argument(1) == F_SETOWN) make_real(call, 2);
}

void translate_timer_thread(Call& call) {
  std::optional<sigevent> event = call.get<sigevent>(1);
  if (!event || event->sigev_notify != SIGEV_THREAD_ID) return;
  event->_sigev_un._tid = static_cast<pid_t>(call.run.ids.real(event->_sigev_un._tid));
  call.set_argument(1, call.place(bytes_of(*event)));
}

void translate_result(Call& call) {
  call.on_return([&ids = call.run.ids](int64_t& id) { id = id > 0 ? ids.made_up(id) : id; });
}

/// A thread's id stays real here, as libc gives it to the kernel in locks.
void translate_clone(Call& call) {
  if ((call.argument(0) & CLONE_THREAD) == 0) translate_result(call);
}

void translate_child(Call& call) { translate_origin(call, 2); }

void translate_sender(Call& call) { translate_origin(call, 1); }

}  // namespace samegrind::tracer
