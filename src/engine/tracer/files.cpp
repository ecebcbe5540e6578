// Which files a run uses, and which it is given in the place of others.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "engine/tracer/handlers.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

using PathUse = SystemCall::Path::Use;

/// Where the run finds a path that is hidden from it, or lies in a folder that is; else the path.
std::string stand_in_for(const Steering& steering, const std::string& path) {
  for (size_t i = 0; i < steering.hidden.size(); ++i) {
    const std::string& hidden = steering.hidden[i];
    if (path == hidden || path.starts_with(hidden + "/"))
      return steering.stand_ins + "/" + std::to_string(i) + path.substr(hidden.size());
  }
  return path;
}

bool is_watchable(const std::string& path) {
  return path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/sys/") &&
         path.find('\n') == std::string::npos;
}

bool shows_the_machine(const std::string& path) {
  return path.starts_with("/proc/sys/") || path == "/proc/meminfo" || path == "/proc/loadavg" ||
         path == "/proc/stat" || path == "/proc/uptime" ||
         (path.starts_with("/sys/") && !path.starts_with("/sys/devices/system/cpu/") &&
          !path.starts_with("/sys/fs/cgroup/"));
}

/// `real` is where the run finds the path.
void report_use(const Steering& steering, const std::string& path, const std::string& real,
                PathUse use, int flags) {
  struct stat status {};
  const bool exists = stat(real.c_str(), &status) == 0;
  const bool is_replaced = use == PathUse::makes || (flags & O_TRUNC) != 0;
  const bool is_only_written = is_replaced || (flags & O_ACCMODE) == O_WRONLY;
  if (!exists && (use == PathUse::makes || (flags & O_CREAT) != 0))
    steering.say(tracer_log::made, path);
  if (is_only_written) steering.say(tracer_log::written, path);
  if (!exists || !S_ISREG(status.st_mode)) {
    const bool may_list = exists && S_ISDIR(status.st_mode) && use == PathUse::opens &&
                          (flags & (O_PATH | O_ACCMODE)) == 0;
    return steering.say(may_list ? tracer_log::listed : tracer_log::sought, path);
  }
  if (use == PathUse::makes || use == PathUse::alters || (flags & O_ACCMODE) != O_RDONLY)
    steering.say(tracer_log::changed, path);
  if (!is_replaced)
    steering.say(use == PathUse::opens && !is_only_written ? tracer_log::read : tracer_log::sought,
                 path);
}

bool changes_read_only(const Call& call, const std::string& path, PathUse use, int flags) {
  const Steering& steering = call.steering;
  if (steering.read_only.empty() || use == PathUse::looks ||
      (use == PathUse::opens && (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY))
    return false;
  std::error_code ignored;
  const std::filesystem::path named = path;
  const bool follows = call.row.is(SystemCall::Trait::follows_links);
  const std::string real = weakly_canonical(follows ? named : named.parent_path(), ignored);
  return (real + "/").starts_with(steering.read_only + "/");
}

void use_path(Call& call, const SystemCall::Path& argument) {
  const Steering& steering = call.steering;
  const PathUse use = argument.use == PathUse::makes_link ? PathUse::makes : argument.use;
  const std::string path = call.absolute_path(argument);
  if (steering.watches_files) {
    if (path == "/proc/cpuinfo") steering.say(tracer_log::cpuinfo, "");
    if (path == "/proc/cpuinfo" || path.starts_with("/sys/devices/system/cpu/"))
      note_processors(call);
    // What the kernel shows of the machine, and not of a process, is an input like any file.
    if (use == PathUse::opens && shows_the_machine(path)) steering.say(tracer_log::read, path);
  }
  if (!is_watchable(path)) return;
  const int flags = use == PathUse::opens ? call.int_argument(argument.index + 1) : 0;
  if (changes_read_only(call, path, use, flags)) return call.answer(-EROFS);
  const std::string real = stand_in_for(steering, path);
  if (real != path) call.set_path(argument.index, real);
  if (!steering.watches_files) return;
  report_use(steering, path, real, use, flags);
  if (argument.use != PathUse::makes_link) return;
  // What the run reads through a link of its own is an input, although the link is not.
  const std::string target =
      (std::filesystem::path(path).parent_path() / call.task.read_path(call.argument(0)))
          .lexically_normal();
  if (is_watchable(target)) report_use(steering, target, target, PathUse::looks, 0);
}

/// Makes a path that the call has written longer, and yet leading to the same place.
void lengthen(Call& call, size_t buffer, bool ends_in_null) {
  std::string detour;
  for (uint32_t i = 0; i <= call.steering.variant % 3; ++i) detour += "/proc/self/root";
  call.on_return([=, &task = call.task, address = call.argument(buffer),
                  room = call.argument(buffer + 1)](int64_t& size) {
    if (size <= (ends_in_null ? 2 : 1)) return;
    const std::string path = task.read(address, static_cast<size_t>(size));
    if (!path.starts_with('/') || detour.size() + path.size() >= room) return;
    task.write(address, detour + path);
    size += static_cast<int64_t>(detour.size());
  });
}

}  // namespace

void use_paths(Call& call) {
  for (const SystemCall::Path& argument : call.row.paths) {
    if (!call.is_taken()) use_path(call, argument);
  }
}

/// The profiler opens a file before it lets the program execute it, and answers a failure itself.
void note_missing_executable(Call& call) {
  if (call.int_argument(1) != O_RDONLY) return;
  const std::string path = call.absolute_path(call.row.paths.at(0));
  // What it reads for itself lies under /usr, and is large.
  if (is_watchable(path) && access(path.c_str(), X_OK) != 0 &&
      (errno == ENOENT || !path.starts_with("/usr/")))
    call.steering.say(tracer_log::sought, path);
}

void note_processors(Call& call) { call.steering.say(tracer_log::processors, ""); }

void serve_copy(Call& call) {
  const auto copy = call.steering.served.find(call.path());
  // A process with a /proc of its own would not find the copy.
  if (copy != call.steering.served.end() &&
      access((call.task.path_of("root") + copy->second).c_str(), F_OK) == 0)
    call.set_path(call.path_index(), copy->second);
}

/// Once a process has named its folder itself, it may expect to be told that name.
void note_named_folder(Call& call) {
  const std::string path = call.path();
  if (path.starts_with('/')) call.process.has_named_its_folder = !path.starts_with("/proc/");
}

void lengthen_folder(Call& call) {
  if (!call.process.has_named_its_folder) lengthen(call, 0, true);
}

/// The profiler answers for /proc/self/exe by reading the link of a descriptor that it keeps.
void lengthen_link(Call& call) {
  if (call.path().starts_with("/proc/self/fd/")) lengthen(call, call.path_index() + 1, false);
}

}  // namespace samegrind::tracer
