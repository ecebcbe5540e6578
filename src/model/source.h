// Where code came from, as debug information tells it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace samegrind {

struct SourceLine {
  std::string file;
  uint64_t line = 0;
  auto operator<=>(const SourceLine&) const = default;
};

/// The source line that one instruction came from.
struct CodePlace {
  SourceLine source;
  /// The innermost inlined function; empty if the instruction is not inlined.
  std::string inlined;
  auto operator<=>(const CodePlace&) const = default;
};

/// A function, or an inlined call of one, and the line that it is at.
struct StackFrame {
  std::string function;
  SourceLine source;
  auto operator<=>(const StackFrame&) const = default;
};

/// Where a difference or a fault begins: the function and the line that a report names. The origin
/// of a difference, a line that has grown, a hunt's culprit and a finding all say it so.
struct Origin : StackFrame {
  /// The inlined calls there, as far as they are known: the innermost first, and the profile's
  /// function last.
  std::vector<StackFrame> inline_stack;

  /// The profile's function, into which `function` may be inlined.
  [[nodiscard]] const std::string& host() const {
    return inline_stack.empty() ? function : inline_stack.back().function;
  }
};

/// For a frame that is `host`'s own, or is inlined into it.
inline Origin origin_in(const std::string& host, const StackFrame& frame) {
  return frame.function == host ? Origin{frame} : Origin{frame, {frame, {host}}};
}

/// Looks up an address in an object file. `merge` answers from the shards, without the file.
using Locator = std::function<std::optional<CodePlace>(std::string_view object, uint64_t address)>;

/// By an object's file name, the addresses that came from each place.
using AddressPlaces =
    std::map<std::string, std::vector<std::pair<CodePlace, std::vector<uint64_t>>>>;

/// All that ELF and DWARF say of one address, as far as a profile can contradict it.
struct AddressFacts {
  /// Every name of the symbol that owns it, demangled and not; null if none does.
  const Strings* names = nullptr;
  /// Where that symbol starts, to tell it from others; 0 if there is none.
  uint64_t symbol = 0;
  /// It lies in an executable section.
  bool is_code = false;
  /// It is that symbol's first.
  bool is_entry = false;
  /// DWARF knows it for a compiler's code, rather than written in assembly.
  bool compiled = false;
  std::string_view file;
  uint32_t line = 0;
  /// The innermost inlined function, as in the source, as the linker has it, and demangled.
  std::array<std::string_view, 3> inlined;
  bool operator==(const AddressFacts&) const = default;
};

struct InlinedFunction {
  std::string name;
  /// The file that declares it.
  std::string file;
  auto operator<=>(const InlinedFunction&) const = default;
};

/// Nested inlined calls, the outermost first.
using InlineChain = std::vector<InlinedFunction>;

/// What debug information says of a whole function, whichever parts of it ran.
struct FunctionSource {
  SourceLine declaration;
  /// The compiler and its flags, as DWARF records them.
  std::string producer;
  /// Every distinct stack of inlined calls in the function's code, sorted.
  std::vector<InlineChain> chains;
};

}  // namespace samegrind
