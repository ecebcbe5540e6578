#include "engine/tracer/profiler_code.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <span>
#include <stdexcept>

namespace samegrind::tracer {
namespace {

using namespace std::literals;

/// mov $NUMBER,%edi
std::string naming_of(const Call& call) {
  return "\xbf" + std::string(bytes_of(static_cast<uint32_t>(call.number())));
}

}  // namespace

ProfilerCode::ProfilerCode(const std::string& path) : path_(path) {
  // The kernel has just loaded this file, so its headers are sound.
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const void* image =
      mmap(nullptr, static_cast<size_t>(lseek(fd, 0, SEEK_END)), PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (image == MAP_FAILED) throw std::runtime_error("cannot read " + path);
  const auto* bytes = static_cast<const char*>(image);
  const auto* header = static_cast<const Elf64_Ehdr*>(image);
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(bytes + header->e_phoff), header->e_phnum)) {
    if (segment.p_type != PT_LOAD || header->e_type != ET_EXEC) continue;
    if ((segment.p_flags & PF_W) == 0)
      constants_[segment.p_vaddr] = {bytes + segment.p_offset, segment.p_filesz};
    if ((segment.p_flags & PF_X) == 0) continue;
    start_ = segment.p_vaddr;
    text_ = {bytes + segment.p_offset, segment.p_filesz};
  }
}

const std::vector<uint64_t>& ProfilerCode::random_instructions() const {
  if (random_) return *random_;
  random_.emplace();
  // Each is followed by setc %r12b, in Valgrind's own inline assembly.
  for (const std::string_view code :
       {"\x41\x0f\xc7\xf3\x41\x0f\x92\xc4"sv, "\x41\x0f\xc7\xfb\x41\x0f\x92\xc4"sv}) {
    for (const uint64_t address : find(code)) random_->push_back(address);
  }
  return *random_;
}

ProfilerCode* ProfilerCode::started_by(const Task& task) {
  static std::map<std::string, ProfilerCode> known;
  const std::string path = link_target(task.path_of("exe"));
  if (!path.ends_with("/callgrind-amd64-linux") && !path.ends_with(counter_name)) return nullptr;
  if (!known.contains(path)) known.emplace(path, ProfilerCode(path));
  return &known.at(path);
}

bool ProfilerCode::is_32_bit(const Task& task) {
  return link_target(task.path_of("exe")).ends_with("/callgrind-x86-linux");
}

std::vector<uint64_t> ProfilerCode::find(std::string_view bytes) const {
  std::vector<uint64_t> addresses;
  for (size_t from = 0; const void* found = memmem(text_.data() + from, text_.size() - from,
                                                   bytes.data(), bytes.size());) {
    from = static_cast<size_t>(static_cast<const char*>(found) - text_.data());
    addresses.push_back(start_ + from++);
  }
  return addresses;
}

uint64_t ProfilerCode::cpuid() const {
  // mov %esi,%ecx; mov %rdx,%rsi; cpuid. The last two bytes alone occur in many places.
  if (cpuids_.empty()) cpuids_ = find("\x89\xf1\x48\x89\xd6\x0f\xa2"sv);
  if (cpuids_.size() == 1) return cpuids_[0] + 5;
  throw std::runtime_error("the routine that asks the processor was found " +
                           std::to_string(cpuids_.size()) + " times in " + path_ + ", not once");
}

/// The routines that are called within `reach` bytes of each place where the code names the string.
std::set<uint64_t> ProfilerCode::called_after(std::string_view string, size_t reach) const {
  uint64_t address = 0;
  for (const auto& [start, bytes] : constants_) {
    if (const size_t at = bytes.find(string); at != std::string_view::npos) address = start + at;
  }
  const auto operand_at = [&](size_t at) {
    int32_t operand = 0;
    std::memcpy(&operand, text_.data() + at, sizeof operand);
    return static_cast<uint64_t>(int64_t{operand});
  };
  const auto target_at = [&](size_t at) { return start_ + at + sizeof(int32_t) + operand_at(at); };
  std::set<uint64_t> routines;
  for (size_t at = 0; address != 0 && at + reach + sizeof(uint64_t) < text_.size(); ++at) {
    if (target_at(at) != address && operand_at(at) != address) continue;
    for (size_t next = at; next < at + reach; ++next) {
      if (text_[next] == '\xe8') routines.insert(target_at(next + 1));
    }
  }
  return routines;
}

// The executable has no symbols. But only this routine serves both of the client requests for a
// dump, each of which passes a string of its own.
uint64_t ProfilerCode::dump_routine() const {
  if (dump_routine_) return *dump_routine_;
  std::set<uint64_t> routines = called_after("Client Request\0"sv, 16);
  const std::set<uint64_t> of_named = called_after("Client Request: %s"sv, 64);
  std::erase_if(routines, [&](uint64_t routine) { return !of_named.contains(routine); });
  return dump_routine_.emplace(routines.size() == 1 ? *routines.begin() : 0);
}

/// The address of these bytes among the instructions that prepare the call, or 0.
uint64_t ProfilerCode::find_in_caller(const Call& call, std::string_view bytes) const {
  constexpr uint64_t reach = 48;
  const uint64_t end = call.task.get<uint64_t>(call.registers().rsp + caller_offset_).value_or(0);
  if (end - start_ < reach || end - start_ > text_.size()) return 0;
  const size_t at = text_.substr(end - start_ - reach, reach).rfind(bytes);
  return at == std::string_view::npos ? 0 : end - reach + at;
}

// Both kinds of call come through one routine. Its caller names the number as a constant if the
// call is the profiler's own, and takes it from the program's registers otherwise. Where that
// routine keeps its return address shows at the first `getpid`, which is made before the program
// starts.
bool ProfilerCode::is_its_own(const Call& call) {
  const user_regs_struct& registers = call.registers();
  const auto is_named = [&] { return find_in_caller(call, naming_of(call)) != 0; };
  if (call_instruction_ != 0) return registers.rip == call_instruction_ && is_named();
  if (!can_tell_calls_apart())
    return call.number() == SYS_getpid || call.number() == SYS_getppid ||
           call.number() == SYS_gettid;
  if (call.number() != SYS_getpid) return true;
  while (can_tell_calls_apart() && !is_named()) caller_offset_ += sizeof(uint64_t);
  if (can_tell_calls_apart()) call_instruction_ = registers.rip;
  return true;
}

void ProfilerCode::mark(const Call& call) const {
  // Another thread could be in the middle of that code.
  if (call_instruction_ == 0 || call.process.threads != 0 ||
      !call.row.is(SystemCall::Trait::markable))
    return;
  // The argument is cleared with `xor %esi,%esi`, and two unused ones with `push $0`. In the same
  // space go `mov %edi,%esi; bswap %esi` and two shorter pushes.
  const std::string naming = naming_of(call);
  if (const uint64_t address = find_in_caller(call, "\x31\xf6" + naming + "\x6a\0\x6a\0"s))
    call.task.write_code(address, naming + "\x89\xfe\x0f\xce\x56\x56");
}

}  // namespace samegrind::tracer
