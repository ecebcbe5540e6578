// The input is a suite file. It loads, or is refused with a message that begins with its place.
#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "suite/loader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace samegrind;
  const Fd file(memfd_create("suite", 0));
  if (write(file.get(), data, size) != static_cast<ssize_t>(size)) std::abort();
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  try {
    if (load_suite(path, {}).programs.empty()) std::abort();
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with(path + ":")) std::abort();
  }
  return 0;
}
