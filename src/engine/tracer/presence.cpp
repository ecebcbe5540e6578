// Keeps a program from noticing the tracer, and from shutting it out.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "engine/tracer/handlers.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {

/// Test harnesses look here for a debugger, and then stop at a failed assertion.
void hide_from_status(Call& call) {
  const size_t argument = call.path_index();
  const std::string own = "/proc/" + std::to_string(call.process.pid) + "/status";
  const std::string path = call.path();
  if (path != "/proc/self/status" && path != own) return;
  std::string status = content_of(own);
  constexpr std::string_view key = "TracerPid:\t";
  const size_t start = status.find(key);
  if (start == std::string::npos) return;
  status.replace(start + key.size(), status.find('\n', start) - start - key.size(), "0");
  const int fd = memfd_create("status", MFD_CLOEXEC);
  if (fd < 0) return;
  if (write(fd, status.data(), status.size()) > 0) {
    call.set_path(argument, path_of_own(fd));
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

/// A process can have only one tracer.
void make_way(Call& call) {
  call.steering.say(tracer_log::in_the_way, "");
  _exit(0);
}

}  // namespace samegrind::tracer
