// Functions whose names say which processor they are for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace samegrind {

/// One of several own functions that do the same job.
struct CpuVariant {
  std::string name;
  /// Its file's name, and its address there.
  std::string object;
  uint64_t address = 0;
  std::string family;
};

/// The name without the words that stand for a processor: `crc_avx2`, `crc.default` and `crc` give
/// the same.
std::string family_of(std::string_view function);

/// Whether it has such a word. `plain` and the like only count with `or_fallback`.
bool names_processor(std::string_view function, bool or_fallback);
bool names_avx_512(std::string_view function);

}  // namespace samegrind
