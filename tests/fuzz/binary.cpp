// The input is a whole ELF file.
#include <sys/mman.h>

#include "symbols/address_table.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace samegrind;
  const Fd file(memfd_create("binary", 0));
  if (write(file.get(), data, size) < 0) return 0;
  try {
    const Binary binary("/proc/self/fd/" + std::to_string(file.get()));
    Session session(binary);
    for (const SymbolTable::Function& function : binary.symbols().functions()) {
      for (uint64_t offset = 0; offset < 64; offset += 7)
        session.lookup(function.range.start + offset);
      session.aliases(function.range.start);
      describe_function(session, function);
    }
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
