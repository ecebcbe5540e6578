#include "engine/tracer/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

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
                PathArgument::Use use, int flags) {
  using enum PathArgument::Use;
  struct stat status {};
  const bool exists = stat(real.c_str(), &status) == 0;
  const bool is_replaced = use == makes || (flags & O_TRUNC) != 0;
  const bool is_only_written = is_replaced || (flags & O_ACCMODE) == O_WRONLY;
  if (!exists && (use == makes || (flags & O_CREAT) != 0)) steering.say(tracer_log::made, path);
  if (is_only_written) steering.say(tracer_log::written, path);
  if (!exists || !S_ISREG(status.st_mode)) {
    const bool may_list =
        exists && S_ISDIR(status.st_mode) && use == opens && (flags & (O_PATH | O_ACCMODE)) == 0;
    return steering.say(may_list ? tracer_log::listed : tracer_log::sought, path);
  }
  if (use == makes || use == alters || (flags & O_ACCMODE) != O_RDONLY)
    steering.say(tracer_log::changed, path);
  if (!is_replaced)
    steering.say(use == opens && !is_only_written ? tracer_log::read : tracer_log::sought, path);
}

bool changes_read_only(const Steering& steering, const std::string& path, PathArgument::Use use,
                       int flags) {
  using enum PathArgument::Use;
  if (steering.read_only.empty() || use == looks ||
      (use == opens && (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY))
    return false;
  // Only `open` writes through a link.
  std::error_code ignored;
  const std::filesystem::path named = path;
  const std::string real = weakly_canonical(use == opens ? named : named.parent_path(), ignored);
  return (real + "/").starts_with(steering.read_only + "/");
}

void use_path(const Steering& steering, Call& call, const PathArgument& argument) {
  using enum PathArgument::Use;
  const std::string path = call.absolute_path(argument.index, argument.after_folder);
  if (steering.watches_files && path == "/proc/cpuinfo") steering.say(tracer_log::cpuinfo, "");
  if (steering.watches_files &&
      (path == "/proc/cpuinfo" || path.starts_with("/sys/devices/system/cpu/")))
    steering.say(tracer_log::processors, "");
  // What the kernel shows of the machine, and not of a process, is an input like any file.
  if (steering.watches_files && argument.use == opens && shows_the_machine(path))
    steering.say(tracer_log::read, path);
  if (!is_watchable(path)) return;
  const int flags = argument.use == opens ? call.int_argument(argument.index + 1) : 0;
  if (changes_read_only(steering, path, argument.use, flags)) return call.answer(-EROFS);
  const std::string real = stand_in_for(steering, path);
  if (real != path) call.set_path(argument.index, real);
  if (!steering.watches_files) return;
  report_use(steering, path, real, argument.use, flags);
  if (call.number() != SYS_symlink && call.number() != SYS_symlinkat) return;
  // What the run reads through a link of its own is an input, although the link is not.
  const std::string target =
      (std::filesystem::path(path).parent_path() / call.task.read_path(call.argument(0)))
          .lexically_normal();
  if (is_watchable(target)) report_use(steering, target, target, looks, 0);
}

/// The profiler opens a file before it lets the program execute it, and answers a failure itself.
void note_missing_executable(const Steering& steering, Call& call) {
  if (call.task.call->is_programs || call.int_argument(1) != O_RDONLY) return;
  const std::string path = call.absolute_path(0, false);
  // What it reads for itself lies under /usr, and is large.
  if (is_watchable(path) && access(path.c_str(), X_OK) != 0 &&
      (errno == ENOENT || !path.starts_with("/usr/")))
    steering.say(tracer_log::sought, path);
}

void serve(const Steering& steering, Call& call, size_t argument) {
  if (call.task.call->is_programs) return;
  const auto copy = steering.served.find(call.task.read_path(call.argument(argument)));
  // A process with a /proc of its own would not find the copy.
  if (copy != steering.served.end() &&
      access((call.task.path_of("root") + copy->second).c_str(), F_OK) == 0)
    call.set_path(argument, copy->second);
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

/// Once a process has named its folder itself, it may expect to be told that name.
void change_folder(Call& call) {
  const std::string path = call.task.read_path(call.argument(0));
  if (path.starts_with('/')) call.process.has_named_its_folder = !path.starts_with("/proc/");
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
  if (steering.watches_files) {
    rules.push_back(
        {SYS_sched_getaffinity, [&](Call& /*call*/) { steering.say(tracer_log::processors, ""); }});
    rules.push_back({SYS_open, [&](Call& call) { note_missing_executable(steering, call); }, true});
  }
  rules.push_back({SYS_open, [&](Call& call) { serve(steering, call, 0); }, true});
  rules.push_back({SYS_openat, [&](Call& call) { serve(steering, call, 1); }, true});
  if (steering.variant_of(VARY_PATHS) == 0) return;
  rules.push_back({SYS_chdir, change_folder});
  rules.push_back({SYS_getcwd, [&](Call& call) {
                     if (!call.process.has_named_its_folder) lengthen(steering, call, 0, true);
                   }});
  rules.push_back({SYS_readlink, [&](Call& call) { read_link(steering, call, 0); }});
  rules.push_back({SYS_readlinkat, [&](Call& call) { read_link(steering, call, 1); }});
}

}  // namespace samegrind::tracer
