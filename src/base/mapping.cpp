#include "base/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>

namespace samegrind {

namespace {

const auto page_size = static_cast<size_t>(sysconf(_SC_PAGESIZE));

void on_bus_error(int signal, siginfo_t* fault, void* /*context*/) {
  char* page =
      static_cast<char*>(fault->si_addr) - reinterpret_cast<uintptr_t>(fault->si_addr) % page_size;
  if (fault->si_code == BUS_ADRERR &&
      mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
          MAP_FAILED)
    return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int survive_truncation() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

Mapping::Mapping(size_t size, int protection, int flags, int fd) {
  void* address = mmap(nullptr, size, protection, MAP_PRIVATE | flags, fd, 0);
  if (address != MAP_FAILED) data_ = {static_cast<char*>(address), Unmap{size}};
}

Mapping::Mapping(int fd, size_t size) : Mapping(size, PROT_READ, 0, fd) {
  [[maybe_unused]] static const int once = survive_truncation();
}

Mapping::Mapping(size_t size) : Mapping(size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1) {
  // It is about to be filled whole, and page faults would take as long as the filling.
  if (data_) madvise(data(), size, MADV_HUGEPAGE);
}

void Mapping::Unmap::operator()(char* address) const { munmap(address, size); }

void Mapping::populate(size_t size) const {
  // In steps, since each call holds a lock that other threads need to map memory.
  constexpr size_t step = size_t{4} << 20U;
  for (size_t at = 0; at < size; at += step)
    madvise(data() + at, std::min(step, size - at), MADV_POPULATE_WRITE);
}

void Mapping::release_file_pages(std::string_view part) {
  const size_t lead = reinterpret_cast<uintptr_t>(part.data()) % page_size;
  madvise(const_cast<char*>(part.data()) - lead, part.size() + lead, MADV_DONTNEED);
}

}  // namespace samegrind
