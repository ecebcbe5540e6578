#include "engine/valgrind/features.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>

#include <bit>

#include "base/files.h"
#include "base/text.h"

namespace samegrind {

std::string CpuFeatures::text() const { return fmt::format("{:x}", fmt::join(words, ",")); }

CpuFeatures CpuFeatures::changed_like(const CpuFeatures& before, const CpuFeatures& after) const {
  CpuFeatures result = *this;
  for (size_t i = 0; i < words.size(); ++i) {
    const uint32_t changed = before.words.at(i) ^ after.words.at(i);
    result.words[i] = (words[i] & ~changed) | (after.words[i] & changed);
  }
  return result;
}

size_t CpuFeatures::bits_unlike(const CpuFeatures& other) const {
  size_t count = 0;
  for (size_t i = 0; i < words.size(); ++i)
    count += static_cast<size_t>(std::popcount(words[i] ^ other.words.at(i)));
  return count;
}

std::string processor_features() {
  const std::string info = read_file_or_nothing("/proc/cpuinfo", 8192);
  std::string features;
  for (const std::string& line : split(info.substr(0, info.find("\n\n")), "\n")) {
    for (const char* key : {"model name", "cache size", "flags", "Features"}) {
      if (line.starts_with(key)) features += line + "\n";
    }
  }
  return features;
}

std::string features_that_valgrind_reads() {
  std::string all = processor_features();
  const Strings words = split(all, " \t\n");
  // It is no x86 processor.
  if (!is_among("sse2", words)) return all;
  Strings read = {"pni", "ssse3", "cx16", "xsave", "avx",    "avx2",   "bmi1",
                  "abm", "fma",   "fma4", "f16c",  "rdtscp", "rdrand", "rdseed"};
  std::erase_if(read, [&](const std::string& flag) { return !is_among(flag, words); });
  return join(read, " ");
}

std::string loader_path() {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);
  return loader.dli_fname != nullptr ? loader.dli_fname : "";
}

std::optional<CpuFeatures> parse_diagnostics(std::string_view text) {
  constexpr std::string_view prefix = "x86.cpu_features.";
  std::vector<uint32_t> words;
  Strings named;
  uint32_t preferred = 0;
  unsigned preferences = 0;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    const size_t equals = line.find('=');
    if (!line.starts_with(prefix) || equals == std::string_view::npos) continue;
    const std::string_view key = line.substr(prefix.size(), equals - prefix.size());
    const auto value =
        static_cast<uint32_t>(parse_decimal_or_hex(line.substr(equals + 1)).value_or(0));
    if (contains(key, ".active[")) {
      words.push_back(value);
    } else if (key.starts_with("preferred.") && preferences < 32) {
      // They are printed in the order of their bits.
      preferred |= value << preferences++;
    } else if (key == "features[0x0].cpuid[0x2]" || key == "features[0x0].cpuid[0x3]" ||
               key == "features[0x1].cpuid[0x1]" || key == "features[0x1].cpuid[0x2]") {
      named.push_back(fmt::format("{:08x}", value));
    }
  }
  if (words.empty() || preferences == 0) return std::nullopt;
  words.push_back(preferred);
  return CpuFeatures{words, join(named, ".")};
}

}  // namespace samegrind
