#include "engine/tracer/task.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "base/fd.h"

namespace samegrind::tracer {
namespace {

/// Whether `process_vm_readv` or its twin failed for another reason than a bad address or a task
/// that is gone. Some containers forbid them, but allow the slower way through /proc.
bool is_refused(ssize_t result) { return result < 0 && errno != EFAULT && errno != ESRCH; }

/// /proc would write to read-only pages too, where the program is to get EFAULT.
bool is_writable(const Task& task, uint64_t address, size_t size) {
  for (const uint64_t end = address + size; address < end;) {
    const auto [next, mapping] = task.mapping_at(address);
    if (!mapping.starts_with(" rw") && !mapping.starts_with(" -w")) return false;
    address = next;
  }
  return true;
}

}  // namespace

user_regs_struct Task::registers() const {
  user_regs_struct values{};
  ptrace(PTRACE_GETREGS, tid, 0, &values);
  return values;
}

void Task::set_registers(const user_regs_struct& registers) const {
  ptrace(PTRACE_SETREGS, tid, 0, &registers);
}

std::string Task::read(uint64_t address, size_t size) const {
  std::string bytes(size, '\0');
  const iovec here{bytes.data(), size};
  const iovec there{reinterpret_cast<void*>(address), size};
  ssize_t count = process_vm_readv(tid, &here, 1, &there, 1, 0);
  if (is_refused(count)) {
    const Fd memory(open(path_of("mem").c_str(), O_RDONLY | O_CLOEXEC));
    count = pread(memory.get(), bytes.data(), size, static_cast<off_t>(address));
  }
  bytes.resize(count < 0 ? 0 : static_cast<size_t>(count));
  return bytes;
}

std::string Task::read_path(uint64_t address) const {
  const std::string bytes = read(address, PATH_MAX);
  return bytes.substr(0, bytes.find('\0'));
}

bool Task::write(uint64_t address, std::string_view bytes) const {
  const iovec here{const_cast<char*>(bytes.data()), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  ssize_t count = process_vm_writev(tid, &here, 1, &there, 1, 0);
  if (is_refused(count) && is_writable(*this, address, bytes.size())) {
    const Fd memory(open(path_of("mem").c_str(), O_WRONLY | O_CLOEXEC));
    count = pwrite(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  }
  return count == static_cast<ssize_t>(bytes.size());
}

bool Task::write_code(uint64_t address, std::string_view bytes) const {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    // Any result may be the word, so only `errno` tells of a failure.
    errno = 0;
    long word = ptrace(PTRACE_PEEKTEXT, tid, address + at, 0);
    if (errno != 0) return false;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    if (ptrace(PTRACE_POKETEXT, tid, address + at, word) != 0) return false;
  }
  return true;
}

std::pair<uint64_t, std::string> Task::mapping_at(uint64_t address) const {
  std::istringstream maps(file("maps"));
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const uint64_t start = std::strtoull(line.c_str(), &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    if (start <= address && address < end) return {end, rest};
  }
  return {};
}

std::string Task::path_of(const std::string& name) const {
  // The file `stat` directly under a thread's id would sum up all threads, which takes longer.
  return "/proc/" + std::to_string(tid) + "/task/" + std::to_string(tid) + "/" + name;
}

std::string Task::file(const std::string& name) const { return content_of(path_of(name)); }

std::string Task::path_of_descriptor(int fd) const { return path_of("fd/" + std::to_string(fd)); }

char Task::state() const {
  // "id (name) state ...", where the name may hold anything.
  const std::string text = file("stat");
  const size_t name_end = text.rfind(") ");
  return name_end == std::string::npos || text[name_end + 2] == 'X' ? 'Z' : text[name_end + 2];
}

uint64_t Task::field(const std::string& name, const std::string& key, int base) const {
  const std::string text = file(name);
  const size_t at = text.find(key);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + key.size()], nullptr, base);
}

std::string content_of(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> piece;
  for (ssize_t count = 0; (count = ::read(file.get(), piece.data(), piece.size())) > 0;)
    text.append(piece.data(), static_cast<size_t>(count));
  return text;
}

std::string link_target(const std::string& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link);
}

std::string path_of_own(int fd) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fd);
}

void fail(const std::string& what, int error) {
  throw std::system_error(error, std::generic_category(), what);
}

}  // namespace samegrind::tracer
