// Valgrind presents an older processor, but still executes much that such a one lacks: SSE4 under
// x86-64, and AVX2 under sandybridge. So each instruction that ran is looked up here.
#include "measure/extensions.h"

#include <algorithm>
#include <initializer_list>

namespace samegrind {
namespace {

/// The opcode maps, as VEX numbers them.
enum OpcodeMap : unsigned { one_byte, map_0f, map_0f38, map_0f3a };

struct Opcode {
  unsigned map = one_byte;
  unsigned byte = 0;
  /// 0x66, 0xf2, 0xf3 or 0.
  unsigned prefix = 0;
  unsigned mod_rm = 0;
  /// REX.W, or with VEX 256 bits.
  bool is_wide = false;

  [[nodiscard]] bool is(unsigned in_map, std::initializer_list<unsigned> bytes) const {
    return map == in_map && std::find(bytes.begin(), bytes.end(), byte) != bytes.end();
  }
  [[nodiscard]] bool is_within(unsigned in_map, unsigned first, unsigned last) const {
    return map == in_map && byte >= first && byte <= last;
  }
  [[nodiscard]] unsigned digit() const { return mod_rm >> 3U & 7U; }
  [[nodiscard]] bool has_memory_operand() const { return mod_rm < 0xc0; }
};

Extension legacy_extension(const Opcode& op) {
  using enum CpuGeneration;
  if (op.is(one_byte, {0xdb, 0xdd, 0xdf}) && op.digit() == 1 && op.has_memory_operand())
    return {"SSE3", sse4};
  if (op.is(map_0f, {0x7c, 0x7d, 0xd0, 0xf0}) || (op.is(map_0f, {0x12, 0x16}) && op.prefix >= 0xf2))
    return {"SSE3", sse4};
  if (op.is(map_0f, {0xb8})) return {"POPCNT", sse4};
  // An older processor takes it for BSR, whose result is another. TZCNT is not here, since
  // compilers use it where BSF gives the same.
  if (op.is(map_0f, {0xbd}) && op.prefix == 0xf3) return {"LZCNT", avx2};
  if (op.is(map_0f, {0xc7}) && op.digit() == 1 && op.is_wide) return {"CMPXCHG16B", sse4};
  if (op.is(map_0f, {0xc7}) && op.digit() >= 6 && !op.has_memory_operand())
    return {op.digit() == 6 ? "RDRAND" : "RDSEED", later};
  if (op.is(map_0f, {0x01}) && op.mod_rm == 0xf9) return {"RDTSCP", sse4};
  if (op.is(map_0f, {0x01}) && op.mod_rm == 0xd0) return {"XSAVE", avx};
  if (op.map < map_0f38) return {};
  if (op.is(map_0f38, {0xf0, 0xf1}))
    return op.prefix == 0xf2 ? Extension{"SSE4.2", sse4} : Extension{"MOVBE", avx2};
  if (op.is(map_0f38, {0xf6})) return {"ADX", later};
  if (op.is_within(map_0f38, 0xc8, 0xcd) || op.is(map_0f3a, {0xcc})) return {"SHA", later};
  if (op.is(map_0f38, {0xcf}) || op.is(map_0f3a, {0xce, 0xcf})) return {"GFNI", later};
  if (op.is_within(map_0f38, 0xdb, 0xdf) || op.is(map_0f3a, {0xdf})) return {"AES", sse4};
  if (op.is(map_0f3a, {0x44})) return {"PCLMUL", sse4};
  if (op.is_within(map_0f38, 0x00, 0x0b) || op.is_within(map_0f38, 0x1c, 0x1e) ||
      op.is(map_0f3a, {0x0f}))
    return {"SSSE3", sse4};
  return {op.is(map_0f38, {0x37}) || op.is_within(map_0f3a, 0x60, 0x63) ? "SSE4.2" : "SSE4.1",
          sse4};
}

/// AVX has 256 bits only for floating-point numbers and for moves.
bool is_avx_at_256_bits(const Opcode& op) {
  if (op.map == map_0f)
    return op.byte < 0x60 ||
           op.is(map_0f, {0x6f, 0x77, 0x7c, 0x7d, 0x7f, 0xc2, 0xc6, 0xd0, 0xe6, 0xe7, 0xf0});
  return op.is(map_0f38,
               {0x0c, 0x0d, 0x0e, 0x0f, 0x17, 0x18, 0x19, 0x1a, 0x2c, 0x2d, 0x2e, 0x2f}) ||
         op.is(map_0f3a, {0x04, 0x05, 0x06, 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x18, 0x19, 0x40,
                          0x4a, 0x4b});
}

Extension vex_extension(const Opcode& op) {
  using enum CpuGeneration;
  if (op.is_within(map_0f, 0x41, 0x4b) || op.is_within(map_0f, 0x90, 0x99) ||
      op.is_within(map_0f3a, 0x30, 0x33))
    return {"AVX-512", later};
  if (op.is_wide && (op.is_within(map_0f38, 0xdc, 0xdf) || op.is(map_0f3a, {0x44})))
    return {op.map == map_0f38 ? "VAES" : "VPCLMULQDQ", later};
  if (op.is_within(map_0f38, 0x50, 0x53)) return {"AVX-VNNI", later};
  if (op.is_within(map_0f38, 0xf2, 0xf7) || op.is(map_0f3a, {0xf0})) return {"BMI", avx2};
  if (op.is_within(map_0f38, 0x96, 0xbf)) return {"FMA", avx2};
  if (op.is(map_0f38, {0x13}) || op.is(map_0f3a, {0x1d})) return {"F16C", avx2};
  const bool is_avx2 =
      op.is(map_0f38,
            {0x45, 0x46, 0x47, 0x58, 0x59, 0x78, 0x79, 0x8c, 0x8e, 0x90, 0x91, 0x92, 0x93}) ||
      op.is(map_0f3a, {0x02}) || (op.is(map_0f38, {0x18, 0x19}) && !op.has_memory_operand()) ||
      (op.is_wide && !is_avx_at_256_bits(op));
  return is_avx2 ? Extension{"AVX2", avx2} : Extension{"AVX", avx};
}

}  // namespace

Extension extension_of(std::string_view code) {
  const auto take = [&]() -> unsigned {
    if (code.empty()) return 0;
    const auto byte = static_cast<unsigned char>(code.front());
    code.remove_prefix(1);
    return byte;
  };
  Opcode op{.byte = take()};
  constexpr std::string_view prefixes = "\x66\xf2\xf3\xf0\x67\x26\x2e\x36\x3e\x64\x65";
  for (; prefixes.find(static_cast<char>(op.byte)) != std::string_view::npos; op.byte = take()) {
    if (op.byte >= 0xf2 || (op.byte == 0x66 && op.prefix == 0)) op.prefix = op.byte;
  }
  if (op.byte == 0x62) return {"AVX-512", CpuGeneration::later};
  const bool is_vex = op.byte == 0xc4 || op.byte == 0xc5;
  if (is_vex) {
    op.map = op.byte == 0xc4 ? take() & 0x1fU : map_0f;
    op.is_wide = (take() & 4U) != 0;
    op.byte = take();
  } else if (op.byte >> 4U == 4) {
    op.is_wide = (op.byte & 8U) != 0;
    op.byte = take();
  }
  if (op.is(one_byte, {0x0f})) op = {map_0f, take(), op.prefix, 0, op.is_wide};
  if (!is_vex && op.is(map_0f, {0x38, 0x3a}))
    op = {op.byte == 0x38 ? map_0f38 : map_0f3a, take(), op.prefix};
  op.mod_rm = take();
  return is_vex ? vex_extension(op) : legacy_extension(op);
}

}  // namespace samegrind
