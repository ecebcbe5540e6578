// The pins `getrandom` and `at-random`, and the names of temporary files that follow from them.
#include <elf.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/fd.h"
#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

void answer_with_random(Call& call, uint64_t buffer, uint64_t size) {
  // The kernel gives no more at once.
  size = std::min<uint64_t>(size, (32U << 20U) - 1);
  std::string bytes;
  while (bytes.size() < size) bytes += bytes_of(next_random(call.steering, call.process));
  bytes.resize(size);
  call.answer_with(buffer, bytes, static_cast<int64_t>(size));
}

bool reads_random_device(const Call& call) {
  struct stat status {};
  return call.process.has_random_device &&
         stat(call.task.path_of_descriptor(call.int_argument(0)).c_str(), &status) == 0 &&
         S_ISCHR(status.st_mode) &&
         (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

}  // namespace

// Pinned runs all draw the same name for a temporary file. One that finds the name taken would draw
// another, and so cost more whenever runs overlap. It waits for the name instead.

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
    fcntl(fd_.get(), command, &range);
    return range.l_type;
  }

  Fd fd_{open("/proc/self/exe", O_RDONLY | O_CLOEXEC)};
};

namespace {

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

}  // namespace

void get_random(Call& call) {
  const Steering& steering = call.steering;
  const bool is_key = call.argument(1) == sizeof(uint64_t) && call.int_argument(2) == GRND_NONBLOCK;
  // `mkstemp` makes its name from the clock, but for a few readings turns to random bytes. The pin
  // `time` has to hold for those readings too.
  const bool stands_for_clock = is_key && call.task.previous_call == SYS_clock_gettime;
  if (!steering.pins(VARY_GETRANDOM) && !stands_for_clock) return;
  if (!is_key) return answer_with_random(call, call.argument(0), call.argument(1));
  // glibc asks so for itself, as in its first `malloc`. That must not shift the program's numbers.
  const uint64_t key =
      steering.draw(VARY_GETRANDOM, ~(call.process.random_keys++ + (call.process.number << 40U)));
  call.answer_with(call.argument(0), bytes_of(key), sizeof key);
}

/// Stopping every `read` would slow all programs down, so that begins only now.
void notice_random_device(Call& call) {
  if (call.process.has_random_device || !call.path().ends_with("random")) return;
  call.process.has_random_device = true;
  widen_filter(call);
}

void read_random_device(Call& call) {
  if (reads_random_device(call)) answer_with_random(call, call.argument(1), call.argument(2));
}

void read_random_pieces(Call& call) {
  if (!reads_random_device(call)) return;
  // A read may be short, so the first buffer with any room will do.
  for (uint64_t i = 0; i < call.argument(2); ++i) {
    const std::optional<iovec> piece = call.task.get<iovec>(call.argument(1) + i * sizeof(iovec));
    if (!piece) return;
    if (piece->iov_len > 0)
      return answer_with_random(call, reinterpret_cast<uint64_t>(piece->iov_base), piece->iov_len);
  }
}

uint64_t next_random(const Steering& steering, Process& process) {
  return steering.draw(VARY_GETRANDOM, process.random_words++ + (process.number << 40U));
}

void pin_at_random(const Steering& steering, const Task& task) {
  if (!steering.pins(VARY_AT_RANDOM)) return;
  std::string bytes;
  while (bytes.size() < 16) bytes += static_cast<char>(steering.draw(VARY_AT_RANDOM, bytes.size()));
  const std::string entries = task.file("auxv");
  for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry{};
    entries.copy(reinterpret_cast<char*>(&entry), sizeof entry, at);
    if (entry.a_type == AT_RANDOM) task.write(entry.a_un.a_val, bytes);
  }
}

void claim_temporary_name(Call& call) {
  const SystemCall::Path& argument = call.row.paths.at(0);
  // A temporary file must be new, and a temporary folder is private.
  const int how = call.int_argument(argument.index + 1);
  if (argument.use == SystemCall::Path::Use::opens ? (how & O_EXCL) == 0 : how != S_IRWXU) return;
  if (!call.run.claims) call.run.claims = std::make_shared<Claims>();
  Claims& claims = *call.run.claims;
  const std::string path = call.absolute_path(argument);
  if (claims.made.contains(path) && !claims.is_anothers(path)) return;
  claims.claim(path);
  call.on_return([&claims, &task = call.task, path](int64_t& result) {
    if (result >= 0) return void(claims.made.insert(path));
    claims.release(path);
    task.call->again = result == -EEXIST && !claims.made.contains(path) && wait_for(claims, path);
  });
}

}  // namespace samegrind::tracer
