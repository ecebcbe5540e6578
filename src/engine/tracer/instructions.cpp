// The instructions that the tracer executes in the profiler's place: `cpuid`, `rdrand`, `rdseed`,
// `rdtsc` and `rdtscp`.

#include <cpuid.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <stdexcept>

#include "engine/tracer/handlers.h"
#include "engine/tracer/profiler_code.h"

namespace samegrind::tracer {
namespace {

constexpr uint32_t extended_leaf = 0x80000001;

struct Leaf {
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
};

Leaf host_leaf(uint32_t number, uint32_t subleaf = 0) {
  Leaf leaf;
  __get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

void execute_cpuid(const CpuModel& model, user_regs_struct& registers) {
  const auto number = static_cast<uint32_t>(registers.rax);
  Leaf leaf = host_leaf(number, static_cast<uint32_t>(registers.rcx));
  const CpuidBits hidden = optional_cpuid_bits - model.bits;
  if (number == 1) leaf.ecx &= ~hidden.leaf_1_ecx;
  if (number == 7) leaf.ebx &= ~hidden.leaf_7_ebx;
  if (number == extended_leaf) {
    leaf.ecx &= ~hidden.extended_ecx;
    leaf.edx &= ~hidden.extended_edx;
  }
  registers.rax = leaf.eax;
  registers.rbx = leaf.ebx;
  registers.rcx = leaf.ecx;
  registers.rdx = leaf.edx;
}

/// Each returns the length of the instruction that it has executed, or 0.
uint64_t execute_at_breakpoint(const Steering& steering, const Task& task,
                               user_regs_struct& registers) {
  const ProfilerCode* code = task.process->profiler;
  if (code == nullptr) return 0;
  const uint64_t address = --registers.rip;
  if (steering.cpu != nullptr && address == code->cpuid()) {
    execute_cpuid(*steering.cpu, registers);
    return 2;
  }
  if (std::ranges::count(code->random_instructions(), address) == 0) return 0;
  registers.r11 = static_cast<uint32_t>(next_random(steering, *task.process));
  // The carry flag says that there was a number.
  registers.eflags |= 1U;
  return 4;
}

uint64_t execute_counter_reading(const Steering& steering, const Task& task,
                                 user_regs_struct& registers) {
  const std::string code = task.read(registers.rip, 3);
  const bool names_processor = code == "\x0f\x01\xf9";
  if (!names_processor && !code.starts_with("\x0f\x31")) return 0;
  // Outside the profiler, the kernel's own code reads the real time from it.
  const uint64_t cycles = task.process->profiler != nullptr
                              ? read_cycle_counter(steering, *task.process->elapsed)
                              : __builtin_ia32_rdtsc();
  registers.rax = static_cast<uint32_t>(cycles);
  registers.rdx = cycles >> 32U;
  if (names_processor) registers.rcx = 0;
  return names_processor ? 3 : 2;
}

}  // namespace

void require_host_for(const CpuModel& model) {
  const Leaf extended = host_leaf(extended_leaf);
  const CpuidBits host{host_leaf(1).ecx, host_leaf(7).ebx, extended.ecx, extended.edx};
  if (model.bits - host != CpuidBits{})
    throw std::runtime_error("this machine's processor is too old for " + std::string(model.name));
}

void trap_cycle_counter() {
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) fail("the cycle counter cannot be trapped");
}

void set_breakpoints(const Steering& steering, const Task& task) {
  const ProfilerCode& code = *task.process->profiler;
  std::vector<uint64_t> addresses;
  if (steering.pins(VARY_GETRANDOM)) addresses = code.random_instructions();
  if (steering.cpu != nullptr) addresses.push_back(code.cpuid());
  for (const uint64_t address : addresses) {
    constexpr std::string_view int3 = "\xcc";
    if (!task.write_code(address, int3) && errno != ESRCH) fail("breakpoints are forbidden here");
  }
}

bool execute_trapped(const Steering& steering, const Task& task, int signal) {
  siginfo_t origin{};
  if ((signal != SIGTRAP && signal != SIGSEGV) ||
      ptrace(PTRACE_GETSIGINFO, task.tid, 0, &origin) != 0 || origin.si_code != SI_KERNEL)
    return false;
  user_regs_struct registers = task.registers();
  const uint64_t length = signal == SIGTRAP ? execute_at_breakpoint(steering, task, registers)
                                            : execute_counter_reading(steering, task, registers);
  registers.rip += length;
  if (length != 0) task.set_registers(registers);
  return length != 0;
}

}  // namespace samegrind::tracer
