#include "engine/tracer/outside.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace samegrind::tracer {
namespace {

/// Those that a waiting call names.
std::vector<std::string> descriptors_of(const Task& task) {
  const user_regs_struct& call = task.call->registers;
  std::vector<std::string> descriptors;
  switch (task.call->number()) {
    case SYS_poll:
    case SYS_ppoll:
      for (uint64_t i = 0; i < static_cast<uint32_t>(call.rsi); ++i)
        descriptors.push_back(std::to_string(
            task.get<pollfd>(call.rdi + i * sizeof(pollfd)).value_or(pollfd{-1}).fd));
      break;
    case SYS_select:
    case SYS_pselect6:
      for (uint64_t fd = 0; fd < static_cast<uint32_t>(call.rdi); ++fd) {
        const auto is_in = [&](uint64_t set) {
          return set != 0 && (task.get<uint8_t>(set + fd / 8).value_or(0) >> fd % 8 & 1) != 0;
        };
        if (is_in(call.rsi) || is_in(call.rdx) || is_in(call.r10))
          descriptors.push_back(std::to_string(fd));
      }
      break;
    default:
      descriptors.push_back(std::to_string(static_cast<int>(call.rdi)));
  }
  return descriptors;
}

/// Whether the address lies in a file that another process could map too.
bool is_in_shared_file(const Task& task, uint64_t address) {
  std::istringstream maps(task.file("maps"));
  for (std::string line; std::getline(maps, line);) {
    size_t dash = 0;
    if (address >= std::stoull(line, &dash, 16) &&
        address < std::stoull(line.substr(dash + 1), nullptr, 16))
      return line.find("-s ") != std::string::npos && line.find("/dev/zero") == std::string::npos;
  }
  return false;
}

}  // namespace

OutsideWorld::OutsideWorld() {
  for (const char* fd : {"0", "1", "2"})
    inherited_.insert(link_target(std::string("/proc/self/fd/") + fd));
}

void OutsideWorld::add_rules(Rules& rules) {
  // Such a time-out is in real time, so the socket may wake its task from outside.
  rules.push_back(
      {SYS_setsockopt, [this](Call& call) {
         if (call.int_argument(1) == SOL_SOCKET &&
             (call.int_argument(2) == SO_RCVTIMEO || call.int_argument(2) == SO_SNDTIMEO))
           socket_pairs_.erase(
               link_target(call.task.path_of("fd/" + std::to_string(call.int_argument(0)))));
       }});
  rules.push_back(
      {SYS_socketpair, [this](Call& call) {
         call.on_return([this, &task = call.task, address = call.argument(3)](int64_t& result) {
           if (result != 0) return;
           for (const int fd : task.get<std::array<int, 2>>(address).value_or(std::array{-1, -1}))
             socket_pairs_.insert(link_target(task.path_of("fd/" + std::to_string(fd))));
         });
       }});
}

std::string OutsideWorld::behind(const Task& task, const std::string& descriptor) const {
  const std::string target = link_target(task.path_of("fd/" + descriptor));
  if (target.starts_with("socket:")) return socket_pairs_.contains(target) ? "" : "a socket";
  if (target.starts_with("pipe:")) return inherited_.contains(target) ? "a pipe" : "";
  if (target == "anon_inode:[eventpoll]") {
    std::istringstream words(task.file("fdinfo/" + descriptor));
    std::string found;
    for (std::string word; found.empty() && words >> word;) {
      if (word == "tfd:" && words >> word && word != descriptor) found = behind(task, word);
    }
    return found;
  }
  for (const char* ours : {"[eventfd]", "[signalfd]", "[pidfd]"}) {
    if (target.ends_with(ours)) return "";
  }
  return target.empty() || target == "/dev/null" ? "" : "a file or a device";
}

std::string OutsideWorld::awaited_by(const Task& task) const {
  if (task.is_suspended || task.process->runs_freely) return "another process";
  if (!task.call) return "";
  const user_regs_struct& call = task.call->registers;
  const auto is_any = [&](std::initializer_list<long> numbers) {
    return std::find(numbers.begin(), numbers.end(), task.call->number()) != numbers.end();
  };
  if (is_any({SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3, SYS_vfork, SYS_exit, SYS_exit_group}))
    return "";
  // Outside the profiler, time-outs are real.
  if (task.process->profiler == nullptr) return "a process that is not profiled";
  if (is_any(
          {SYS_nanosleep, SYS_clock_nanosleep, SYS_pause, SYS_rt_sigsuspend, SYS_rt_sigtimedwait}))
    return "";
  if (is_any({SYS_futex}))
    return (call.rsi & FUTEX_PRIVATE_FLAG) == 0 && is_in_shared_file(task, call.rdi)
               ? "shared memory"
               : "";
  if (is_any({SYS_flock, SYS_fcntl})) return "a lock on a file";
  if (!is_any({SYS_read, SYS_readv, SYS_write, SYS_writev, SYS_recvfrom, SYS_recvmsg, SYS_sendto,
               SYS_sendmsg, SYS_accept, SYS_accept4, SYS_connect, SYS_poll, SYS_ppoll, SYS_select,
               SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2}))
    return "system call " + std::to_string(task.call->number());
  for (const std::string& descriptor : descriptors_of(task)) {
    if (std::string found = behind(task, descriptor); !found.empty()) return found;
  }
  return "";
}

}  // namespace samegrind::tracer
