#include "tracer/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

/// Where the run finds a path that is hidden from it, or lies in a folder that is; else the path.
std::string stand_in_for(const Steering& steering, const std::string& path) {
  for (size_t i = 0; i < steering.hidden.size(); ++i) {
    const std::string& hidden = steering.hidden[i];
    if (path == hidden || path.starts_with(hidden + "/"))
      return steering.stand_ins + "/" + std::to_string(i) + path.substr(hidden.size());
  }
  return path;
}

void use_path(const Steering& steering, Call& call, const PathArgument& argument) {
  using enum PathArgument::Use;
  const std::string path = call.absolute_path(argument.index, argument.after_folder);
  if (steering.watches_files &&
      (path == "/proc/cpuinfo" || path.starts_with("/sys/devices/system/cpu/")))
    steering.say(tracer_log::processors, "");
  if (!path.starts_with('/') || path.starts_with("/proc/") || path.starts_with("/sys/") ||
      path.find('\n') != std::string::npos)
    return;
  const std::string real = stand_in_for(steering, path);
  if (real != path) call.set_path(argument.index, real);
  if (!steering.watches_files || argument.use == other) return;

  struct stat status {};
  const bool exists = stat(real.c_str(), &status) == 0;
  const int flags = argument.use == opens ? call.int_argument(argument.index + 1) : 0;
  if (!exists && (argument.use == makes || (flags & O_CREAT) != 0))
    steering.say(tracer_log::made, path);
  if (argument.use == makes || (flags & O_ACCMODE) == O_WRONLY)
    steering.say(tracer_log::written, path);
  if (!exists || !S_ISREG(status.st_mode)) {
    const bool may_list = exists && S_ISDIR(status.st_mode) && argument.use == opens &&
                          (flags & (O_PATH | O_ACCMODE)) == 0;
    return steering.say(may_list ? tracer_log::listed : tracer_log::sought, path);
  }
  if (argument.use == makes || (flags & O_ACCMODE) != O_RDONLY)
    steering.say(tracer_log::changed, path);
  if (argument.use != makes && (flags & O_TRUNC) == 0) steering.say(tracer_log::read, path);
}

void serve(const Steering& steering, Call& call, size_t argument) {
  if (call.task.call->is_programs) return;
  const auto copy = steering.served.find(call.task.read_path(call.argument(argument)));
  // A process with a /proc of its own would not find the copy.
  if (copy != steering.served.end() &&
      access((call.task.path_of("root") + copy->second).c_str(), F_OK) == 0)
    call.set_path(argument, copy->second);
}

/// Test harnesses look here for a debugger, and then stop at a failed assertion.
void hide_tracer(Call& call, size_t argument) {
  if (call.task.read_path(call.argument(argument)) != "/proc/self/status") return;
  std::string status = content_of("/proc/" + std::to_string(call.process.pid) + "/status");
  constexpr std::string_view key = "TracerPid:\t";
  const size_t start = status.find(key);
  if (start == std::string::npos) return;
  status.replace(start + key.size(), status.find('\n', start) - start - key.size(), "0");
  const int fd = memfd_create("status", MFD_CLOEXEC);
  if (fd < 0) return;
  if (write(fd, status.data(), status.size()) > 0)
    call.set_path(argument, "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fd));
  call.on_return([fd](int64_t& /*result*/) { close(fd); });
}

/// Makes a path that the call has written longer, and yet leading to the same place.
void lengthen(const Steering& steering, Call& call, size_t buffer, bool ends_in_null) {
  std::string detour;
  for (uint32_t i = 0; i <= steering.variant % 3; ++i) detour += "/proc/self/root";
  call.on_return([=, &task = call.task, address = call.argument(buffer),
                  room = call.argument(buffer + 1)](int64_t& size) {
    if (size <= (ends_in_null ? 2 : 1)) return;
    const std::string path = task.read(address, static_cast<size_t>(size));
    if (!path.starts_with('/') || detour.size() + path.size() >= room) return;
    task.write(address, detour + path);
    size += static_cast<int64_t>(detour.size());
  });
}

/// The profiler answers for /proc/self/exe by reading the link of a descriptor that it keeps.
void read_link(const Steering& steering, Call& call, size_t argument) {
  if (call.task.read_path(call.argument(argument)).starts_with("/proc/self/fd/"))
    lengthen(steering, call, argument + 1, false);
}

}  // namespace

void add_file_rules(const Steering& steering, Rules& rules) {
  for (const PathArgument& argument : path_arguments) {
    if (steering.watches_files || !steering.hidden.empty())
      rules.push_back({argument.number, [&](Call& call) { use_path(steering, call, argument); }});
  }
  if (steering.watches_files)
    rules.push_back(
        {SYS_sched_getaffinity, [&](Call& /*call*/) { steering.say(tracer_log::processors, ""); }});
  for (const auto& [number, index] : {std::pair<long, size_t>(SYS_open, 0), {SYS_openat, 1}}) {
    rules.push_back({number, [argument = index](Call& call) { hide_tracer(call, argument); }});
    rules.push_back(
        {number, [&, argument = index](Call& call) { serve(steering, call, argument); }, true});
  }
  // A process can have only one tracer.
  if (!steering.steers()) {
    rules.push_back({SYS_ptrace, [&](Call& /*call*/) {
                       steering.say(tracer_log::in_the_way, "");
                       _exit(0);
                     }});
  }
  if (steering.variant_of(VARY_PATHS) == 0) return;
  rules.push_back({SYS_getcwd, [&](Call& call) { lengthen(steering, call, 0, true); }});
  rules.push_back({SYS_readlink, [&](Call& call) { read_link(steering, call, 0); }});
  rules.push_back({SYS_readlinkat, [&](Call& call) { read_link(steering, call, 1); }});
}

}  // namespace samegrind::tracer
