#include "engine/tracer/temporary_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <set>

namespace samegrind::tracer {
namespace {

/// Tells the tracers of other runs which paths this run has made. A claim is a lock on one byte,
/// far past the end of a file that they all have, so it leaves nothing behind.
class Claims {
 public:
  void claim(const std::string& path) const { lock(path, F_OFD_SETLK, F_RDLCK); }
  void release(const std::string& path) const { lock(path, F_OFD_SETLK, F_UNLCK); }
  [[nodiscard]] bool is_anothers(const std::string& path) const {
    return lock(path, F_OFD_GETLK, F_WRLCK) == F_RDLCK;
  }

  std::set<std::string> made;

 private:
  short lock(const std::string& path, int command, short type) const {
    const auto byte = static_cast<off_t>(std::hash<std::string>()(path) >> 2U);
    struct flock range {
      .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
    };
    fcntl(fd_, command, &range);
    return range.l_type;
  }

  int fd_ = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
};

/// Returns whether the path is free now.
bool wait_for(const Claims& claims, const std::string& path) {
  // Two runs could each hold what the other waits for, so it gives up in the end.
  constexpr int most_milliseconds = 60'000;
  struct stat status {};
  for (int waited = 0; waited < most_milliseconds && claims.is_anothers(path); waited += 5) {
    if (lstat(path.c_str(), &status) != 0) return true;
    usleep(5000);
  }
  return lstat(path.c_str(), &status) != 0;
}

void create(Call& call, size_t argument) {
  static Claims claims;
  const std::string path = call.absolute_path(argument, argument == 1);
  if (claims.made.contains(path) && !claims.is_anothers(path)) return;
  claims.claim(path);
  call.on_return([&task = call.task, path](int64_t& result) {
    if (result >= 0) return void(claims.made.insert(path));
    claims.release(path);
    task.call->again = result == -EEXIST && !claims.made.contains(path) && wait_for(claims, path);
  });
}

}  // namespace

void add_temporary_name_rules(const Steering& steering, Rules& rules) {
  if ((steering.pinned & mask_of(VARY_GETRANDOM, VARY_AT_RANDOM, VARY_TIME, VARY_PID)) == 0) return;
  rules.push_back({SYS_open, [](Call& call) {
                     if ((call.int_argument(1) & O_EXCL) != 0) create(call, 0);
                   }});
  rules.push_back({SYS_openat, [](Call& call) {
                     if ((call.int_argument(2) & O_EXCL) != 0) create(call, 1);
                   }});
  // A temporary folder is private.
  rules.push_back({SYS_mkdir, [](Call& call) {
                     if (call.int_argument(1) == S_IRWXU) create(call, 0);
                   }});
  rules.push_back({SYS_mkdirat, [](Call& call) {
                     if (call.int_argument(2) == S_IRWXU) create(call, 1);
                   }});
}

}  // namespace samegrind::tracer
