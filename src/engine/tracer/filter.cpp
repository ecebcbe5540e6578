#include "engine/tracer/filter.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <cerrno>
#include <cstddef>
#include <system_error>

namespace samegrind::tracer {
namespace {

std::vector<sock_filter> program_for(const Filter& filter) {
  const auto verdict = [](bool stops) -> sock_filter {
    return BPF_STMT(BPF_RET | BPF_K, stops ? SECCOMP_RET_TRACE : SECCOMP_RET_ALLOW);
  };
  std::vector<sock_filter> program = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      // A 32-bit process numbers its calls otherwise.
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0), verdict(false),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  const auto let_pass = [&](uint32_t number, uint32_t argument_offset, uint32_t value) {
    program.insert(program.end(),
                   {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument_offset),
                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), verdict(false),
                    verdict(filter.numbers.contains(number) != filter.stops_others)});
  };
  for (const uint32_t number : markable_calls)
    let_pass(number, offsetof(seccomp_data, args[0]), __builtin_bswap32(number));
  // No pin needs this question, and Valgrind 3.27 asks it before each read of debug data.
  let_pass(SYS_fcntl, offsetof(seccomp_data, args[1]), F_GETFL);
  for (const long number : filter.numbers) {
    program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(number), 0, 1));
    program.push_back(verdict(!filter.stops_others));
  }
  program.push_back(verdict(filter.stops_others));
  return program;
}

}  // namespace

void install_filter(const Filter& filter) {
  std::vector<sock_filter> program = program_for(filter);
  const sock_fprog code{static_cast<uint16_t>(program.size()), program.data()};
  // The first is what lets an ordinary user do the second.
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &code) != 0)
    throw std::system_error(errno, std::generic_category(), "seccomp filters are forbidden here");
}

void widen_filter(Call& call, const std::set<long>& numbers) {
  const std::vector<sock_filter> program = program_for({numbers});
  const uint64_t there = call.place(
      {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)});
  const sock_fprog filter{static_cast<uint16_t>(program.size()),
                          reinterpret_cast<sock_filter*>(there)};
  call.replace(SYS_seccomp,
               {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, call.place(bytes_of(filter))});
  call.task.call->again = true;
}

}  // namespace samegrind::tracer
