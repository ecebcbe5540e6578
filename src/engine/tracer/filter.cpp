#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstddef>

#include "engine/tracer/call.h"

namespace samegrind::tracer {
namespace {

/// `stops_others` is for the calls that the table lacks.
std::vector<sock_filter> program_for(const std::function<bool(const SystemCall&)>& stops,
                                     bool stops_others) {
  const auto load = [](size_t offset) -> sock_filter {
    return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
  };
  const auto skip_unless = [](long value, uint8_t count) -> sock_filter {
    return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(value), 0, count);
  };
  const auto verdict = [](bool stop) -> sock_filter {
    return BPF_STMT(BPF_RET | BPF_K, stop ? SECCOMP_RET_TRACE : SECCOMP_RET_ALLOW);
  };
  // A 32-bit process numbers its calls otherwise.
  std::vector<sock_filter> program = {load(offsetof(seccomp_data, arch)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
                                      verdict(false), load(offsetof(seccomp_data, nr))};
  for (const SystemCall& row : system_calls()) {
    if (const auto& passes = row.passes_with; passes && stops(row)) {
      program.insert(program.end(),
                     {skip_unless(row.number, 4),
                      load(offsetof(seccomp_data, args) + passes->index * sizeof(uint64_t)),
                      skip_unless(passes->value, 1), verdict(false), verdict(true)});
    } else if (stops(row) != stops_others) {
      program.insert(program.end(), {skip_unless(row.number, 1), verdict(!stops_others)});
    }
  }
  program.push_back(verdict(stops_others));
  return program;
}

}  // namespace

std::vector<sock_filter> filter_for(const Steering& steering) {
  const bool is_scheduled = steering.pins(VARY_THREAD_SCHEDULE);
  const auto stops = [&](const SystemCall& row) {
    const auto is_needed = [&](const auto& handler) { return handler.is_needed(steering); };
    return row.is(SystemCall::Trait::always_stops) ||
           (is_scheduled && row.waits_for != SystemCall::WaitsFor::nothing) ||
           (!row.is(SystemCall::Trait::on_demand) && std::ranges::any_of(row.handlers, is_needed));
  };
  return program_for(stops, is_scheduled);
}

void install_filter(const Steering& steering) {
  std::vector<sock_filter> program = filter_for(steering);
  const sock_fprog code{static_cast<uint16_t>(program.size()), program.data()};
  // The first is what lets an ordinary user do the second.
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &code) != 0)
    fail("seccomp filters are forbidden here");
}

void widen_filter(Call& call) {
  const std::vector<sock_filter> program = program_for(
      [](const SystemCall& row) { return row.is(SystemCall::Trait::on_demand); }, false);
  const uint64_t there = call.place(
      {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)});
  const sock_fprog filter{static_cast<uint16_t>(program.size()),
                          reinterpret_cast<sock_filter*>(there)};
  call.replace(SYS_seccomp,
               {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, call.place(bytes_of(filter))});
  call.task.call->again = true;
}

}  // namespace samegrind::tracer
