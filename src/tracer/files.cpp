#include "tracer/files.h"

#include <fcntl.h>
#include <sys/stat.h>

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
  if (!exists || !S_ISREG(status.st_mode)) return;
  if (argument.use == makes || (flags & O_ACCMODE) != O_RDONLY)
    steering.say(tracer_log::changed, path);
  if (argument.use != makes && (flags & O_TRUNC) == 0) steering.say(tracer_log::read, path);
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
  if (steering.variant_of(VARY_PATHS) == 0) return;
  rules.push_back({SYS_getcwd, [&](Call& call) { lengthen(steering, call, 0, true); }});
  rules.push_back({SYS_readlink, [&](Call& call) { read_link(steering, call, 0); }});
  rules.push_back({SYS_readlinkat, [&](Call& call) { read_link(steering, call, 1); }});
}

}  // namespace samegrind::tracer
