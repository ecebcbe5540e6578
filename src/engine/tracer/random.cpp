#include "engine/tracer/random.h"

#include <elf.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <algorithm>

#include "engine/tracer/filter.h"

namespace samegrind::tracer {
namespace {

void answer_with_random(const Steering& steering, Call& call, uint64_t buffer, uint64_t size) {
  // The kernel gives no more at once.
  size = std::min<uint64_t>(size, (32U << 20U) - 1);
  std::string bytes;
  while (bytes.size() < size) bytes += bytes_of(next_random(steering, call.process));
  bytes.resize(size);
  call.answer_with(buffer, bytes, static_cast<int64_t>(size));
}

void get_random(const Steering& steering, Call& call) {
  const bool is_key = call.argument(1) == sizeof(uint64_t) && call.int_argument(2) == GRND_NONBLOCK;
  // `mkstemp` makes its name from the clock, but for a few readings turns to random bytes. The pin
  // `time` has to hold for those readings too.
  const bool stands_for_clock = is_key && call.task.previous_call == SYS_clock_gettime;
  if (!steering.pins(VARY_GETRANDOM) && !stands_for_clock) return;
  if (!is_key) return answer_with_random(steering, call, call.argument(0), call.argument(1));
  // glibc asks so for itself, as in its first `malloc`. That must not shift the program's numbers.
  const uint64_t key =
      steering.draw(VARY_GETRANDOM, ~(call.process.random_keys++ + (call.process.number << 40U)));
  call.answer_with(call.argument(0), bytes_of(key), sizeof key);
}

/// Stopping every `read` would slow all programs down, so that begins only now.
void open_file(Call& call, size_t path) {
  if (call.process.has_random_device ||
      !call.task.read_path(call.argument(path)).ends_with("random"))
    return;
  call.process.has_random_device = true;
  widen_filter(call, {SYS_read, SYS_readv, SYS_pread64});
}

void read_device(const Steering& steering, Call& call) {
  struct stat status {};
  if (!call.process.has_random_device ||
      stat(call.task.path_of("fd/" + std::to_string(call.int_argument(0))).c_str(), &status) != 0 ||
      !S_ISCHR(status.st_mode) ||
      (status.st_rdev != makedev(1, 8) && status.st_rdev != makedev(1, 9)))
    return;
  if (call.number() != SYS_readv)
    return answer_with_random(steering, call, call.argument(1), call.argument(2));
  // A read may be short, so the first buffer with any room will do.
  for (uint64_t i = 0; i < call.argument(2); ++i) {
    const std::optional<iovec> piece = call.task.get<iovec>(call.argument(1) + i * sizeof(iovec));
    if (!piece) return;
    if (piece->iov_len > 0)
      return answer_with_random(steering, call, reinterpret_cast<uint64_t>(piece->iov_base),
                                piece->iov_len);
  }
}

}  // namespace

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

void add_random_rules(const Steering& steering, Rules& rules) {
  if (steering.pins(VARY_GETRANDOM) || steering.pins(VARY_TIME))
    rules.push_back({SYS_getrandom, [&](Call& call) { get_random(steering, call); }});
  if (!steering.pins(VARY_GETRANDOM)) return;
  rules.push_back({SYS_open, [](Call& call) { open_file(call, 0); }});
  rules.push_back({SYS_openat, [](Call& call) { open_file(call, 1); }});
  for (const long number : {SYS_read, SYS_readv, SYS_pread64})
    rules.push_back({.number = number,
                     .apply = [&](Call& call) { read_device(steering, call); },
                     .on_demand = true});
}

}  // namespace samegrind::tracer
