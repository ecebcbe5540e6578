#include "engine/tracer/presence.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

/// Test harnesses look here for a debugger, and then stop at a failed assertion.
void hide_from_status(Call& call, size_t argument) {
  const std::string own = "/proc/" + std::to_string(call.process.pid) + "/status";
  const std::string path = call.task.read_path(call.argument(argument));
  if (path != "/proc/self/status" && path != own) return;
  std::string status = content_of(own);
  constexpr std::string_view key = "TracerPid:\t";
  const size_t start = status.find(key);
  if (start == std::string::npos) return;
  status.replace(start + key.size(), status.find('\n', start) - start - key.size(), "0");
  const int fd = memfd_create("status", MFD_CLOEXEC);
  if (fd < 0) return;
  if (write(fd, status.data(), status.size()) > 0) {
    call.set_path(argument, "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fd));
    // That path is a link.
    call.set_argument(argument + 1, call.argument(argument + 1) & ~uint64_t{O_NOFOLLOW});
  }
  call.on_return([fd](int64_t& /*result*/) { close(fd); });
}

/// Programs that hold secrets forbid core dumps, which would also close their memory to the tracer.
void stay_dumpable(Call& call) {
  bool& is_undumpable = call.process.seems_undumpable;
  if (call.int_argument(0) == PR_SET_DUMPABLE) is_undumpable = call.argument(1) == 0;
  if (is_undumpable &&
      (call.int_argument(0) == PR_SET_DUMPABLE || call.int_argument(0) == PR_GET_DUMPABLE))
    call.answer(0);
}

}  // namespace

void add_presence_rules(const Steering& steering, Rules& rules) {
  rules.push_back({SYS_open, [](Call& call) { hide_from_status(call, 0); }});
  rules.push_back({SYS_openat, [](Call& call) { hide_from_status(call, 1); }});
  rules.push_back({SYS_prctl, stay_dumpable});
  if (steering.steers()) return;
  // A process can have only one tracer.
  rules.push_back({SYS_ptrace, [&](Call& /*call*/) {
                     steering.say(tracer_log::in_the_way, "");
                     _exit(0);
                   }});
}

}  // namespace samegrind::tracer
