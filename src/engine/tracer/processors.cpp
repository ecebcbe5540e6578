// The pin `cpu-count`.
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

unsigned processor_count(const Steering& steering) {
  constexpr std::array counts = {4U, 1U, 8U, 3U, 16U, 6U, 12U, 5U, 32U, 7U};
  const uint32_t variant = steering.variant_of(VARY_CPU_COUNT);
  return variant == 0 ? 2 : counts.at((variant - 1) % counts.size());
}

/// The path of a file in the tracer's memory that lists so many processors, as the kernel does.
std::string make_list(unsigned count) {
  const int fd = memfd_create("processors", MFD_CLOEXEC);
  dprintf(fd, count == 1 ? "0\n" : "0-%u\n", count - 1);
  return path_of_own(fd);
}

}  // namespace

void open_processor_list(Call& call) {
  const std::string path = call.path();
  // Rust and Go take a container's quota for the number of processors.
  if (path.starts_with("/sys/fs/cgroup/") &&
      (path.ends_with("/cpu.max") || path.ends_with("/cpu.cfs_quota_us")))
    return call.answer(-ENOENT);
  if (!path.starts_with("/sys/devices/system/cpu/") ||
      (!path.ends_with("cpu/online") && !path.ends_with("cpu/possible") &&
       !path.ends_with("cpu/present")))
    return;
  static const std::string list = make_list(processor_count(call.steering));
  call.set_path(call.path_index(), list);
}

void answer_getcpu(Call& call) {
  for (const size_t index : {0U, 1U}) call.task.write(call.argument(index), bytes_of(0U));
  call.answer(0);
}

void get_affinity(Call& call) {
  const uint64_t mask = (uint64_t{1} << processor_count(call.steering)) - 1;
  if (call.argument(1) >= sizeof mask)
    call.answer_with(call.argument(2), bytes_of(mask), sizeof mask);
}

/// The processors that it asks for may not exist.
void ignore_affinity(Call& call) { call.answer(0); }

}  // namespace samegrind::tracer
