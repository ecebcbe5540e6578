// Valgrind presents an older processor, but still executes much that such a one lacks: SSE4 under
// x86-64, and AVX2 under sandybridge. So each instruction that ran is looked up here.
#include "engine/extensions.h"

#include <Zydis/Decoder.h>

#include <array>

namespace samegrind {
namespace {

/// By how Zydis's name for a set of instructions begins. The first row that fits counts.
constexpr auto known_extensions = [] {
  using enum CpuGeneration;
  // clang-format off
  return std::to_array<std::pair<std::string_view, Extension>>({
      {"SSE3", {"SSE3", sse4}}, {"SSSE3", {"SSSE3", sse4}}, {"SSE42", {"SSE4.2", sse4}},
      {"SSE4A", {"SSE4a", later}}, {"SSE4", {"SSE4.1", sse4}}, {"POPCNT", {"POPCNT", sse4}},
      {"CMPXCHG16B", {"CMPXCHG16B", sse4}}, {"RDTSCP", {"RDTSCP", sse4}}, {"AES", {"AES", sse4}},
      {"PCLMULQDQ", {"PCLMUL", sse4}},
      {"AVX512", {"AVX-512", later}}, {"AVX_VNNI", {"AVX-VNNI", later}}, {"AVX_GFNI", {"GFNI", later}},
      {"AVX2", {"AVX2", avx2}}, {"AVX", {"AVX", avx}}, {"XSAVE", {"XSAVE", avx}},
      {"BMI", {"BMI", avx2}}, {"FMA4", {"FMA4", later}}, {"FMA", {"FMA", avx2}}, {"F16C", {"F16C", avx2}},
      {"LZCNT", {"LZCNT", avx2}}, {"MOVBE", {"MOVBE", avx2}},
      {"RDRAND", {"RDRAND", later}}, {"RDSEED", {"RDSEED", later}}, {"ADOX_ADCX", {"ADX", later}},
      {"SHA", {"SHA", later}}, {"GFNI", {"GFNI", later}}, {"VAES", {"VAES", later}},
      {"VPCLMULQDQ", {"VPCLMULQDQ", later}}});
  // clang-format on
}();

}  // namespace

Extension extension_of(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // Compilers use TZCNT where BSF, which an older processor takes it for, gives the same.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_TZCNT, ZYAN_FALSE);
  // Valgrind shows only the first bytes of an instruction that it does not know.
  std::array<char, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  code.copy(bytes.data(), bytes.size());
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), bytes.size(),
                                                  &instruction)))
    return {};
  const std::string_view set = ZydisISASetGetString(instruction.meta.isa_set);
  for (const auto& [start, extension] : known_extensions) {
    if (set.starts_with(start)) return extension;
  }
  return {};
}

}  // namespace samegrind
