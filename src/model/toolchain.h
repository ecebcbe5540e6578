#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"

namespace samegrind {

/// What costs depend on besides the source. A fact that is unknown, or does not matter, is empty.
struct Toolchain {
  std::string architecture;
  /// Each with its flags, where the debug information has those.
  std::set<std::string> compilers;
  /// What the processor says of itself; only for a program whose own code asks.
  std::string cpuid;
  std::string profiler;
  std::string c_library;
  /// Stands for the functions that glibc selects for this processor.
  std::string cpu;
  std::string loader_cache;
  std::string path_lengths;
  std::string environment;
  /// What identifies each one's build, by its file name.
  std::map<std::string, std::string> libraries;
  /// Facts of a stored file that this version does not know.
  std::map<std::string, std::string> others;

  /// As files and reports name them: "compiler", "library libc.so.6".
  using Facts = std::map<std::string, std::string>;
  [[nodiscard]] Facts facts() const;
  void set_fact(const std::string& name, const std::string& value);
  /// Takes the other's facts where it has none itself.
  void complete_from(const Toolchain& other);

  bool operator==(const Toolchain&) const = default;
};

/// The compilers in one line, as the fact "compiler" has them.
std::string compilers_text(const std::set<std::string>& compilers);

/// A compiler and its flags as DWARF records them, without paths or debug options.
std::string compiler_in(std::string_view producer);

/// One fact in which two toolchains differ. A side that lacks it is empty.
struct ToolchainChange {
  std::string fact;
  std::string before;
  std::string after;
  /// If not, it only moves costs inside libraries.
  bool moves_own_costs = false;
  /// A change of the program is enough to cause it, as by loading one more library.
  bool follows_program = false;
};

/// In the order of the facts' names.
std::vector<ToolchainChange> changes_between(const Toolchain& before, const Toolchain& after);
/// One line for each fact that both have, and in which they differ.
Strings contradictions(const Toolchain& a, const Toolchain& b);

}  // namespace samegrind
