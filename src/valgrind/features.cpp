#include "valgrind/features.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include "base/text.h"

namespace samegrind {

std::string loader_path() {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);
  return loader.dli_fname != nullptr ? loader.dli_fname : "";
}

std::optional<CpuFeatures> parse_diagnostics(std::string_view text) {
  constexpr std::string_view prefix = "x86.cpu_features.";
  Strings words;
  Strings named;
  uint64_t preferred = 0;
  unsigned preferences = 0;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const size_t equals = line.find('=');
    if (!line.starts_with(prefix) || equals == std::string_view::npos) continue;
    const std::string_view key = line.substr(prefix.size(), equals - prefix.size());
    const uint64_t value = parse_decimal_or_hex(line.substr(equals + 1)).value_or(0);
    if (contains(key, ".active[")) {
      words.push_back(fmt::format("{:x}", value));
    } else if (key.starts_with("preferred.") && preferences < 32) {
      // They are printed in the order of their bits.
      preferred |= value << preferences++;
    } else if (key == "features[0x0].cpuid[0x2]" || key == "features[0x0].cpuid[0x3]" ||
               key == "features[0x1].cpuid[0x1]" || key == "features[0x1].cpuid[0x2]") {
      named.push_back(fmt::format("{:08x}", value));
    }
  }
  if (words.empty() || preferences == 0) return std::nullopt;
  words.push_back(fmt::format("{:x}", preferred));
  return CpuFeatures{join(words, ","), join(named, ".")};
}

}  // namespace samegrind
