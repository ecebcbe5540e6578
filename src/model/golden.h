// What a golden file records.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"

namespace samegrind {

enum class GoldenLevel { shape, cost, process };

std::string_view name_of(GoldenLevel level);
std::optional<GoldenLevel> parse_golden_level(std::string_view text);

struct GoldenFunction {
  /// Its own instructions.
  std::optional<uint64_t> cost;
  /// Own callees, with a count unless that follows the thread schedule.
  std::map<std::string, std::optional<uint64_t>> calls;
  /// The tree of inlined calls, as the path to each of its nodes. Sorted, that is depth first.
  std::set<Strings> inlines;
  bool operator==(const GoldenFunction&) const = default;
};

/// The entry that sums the costs of own functions declared in system headers. It is no part of a
/// shape.
constexpr const char* system_headers_entry = "(system headers)";

/// One run, as far as a golden file describes it.
struct Snapshot {
  std::map<std::string, GoldenFunction> functions;
  /// Instructions by "object function"; at the `process` level only.
  std::map<std::string, uint64_t> library;
  bool operator==(const Snapshot&) const = default;
};

/// What costs depend on besides the source, by name: "compiler", "profiler", "library libc.so.6".
using Toolchain = std::map<std::string, std::string>;

/// Stands between the sorted entries of the "compiler" fact.
constexpr std::string_view compiler_separator = " | ";

/// What the processor says of itself; only for a program whose own code asks.
constexpr const char* cpuid_fact = "cpuid";

/// Whether own costs depend on this fact. The others matter to library costs alone.
bool affects_own_costs(std::string_view fact);

/// A setting's name in a form that survives as a line of text.
std::string section_name(const std::string& setting);

struct Golden {
  GoldenLevel level = GoldenLevel::shape;
  Toolchain toolchain;
  /// Holds under every setting that has no entry in `settings`.
  Snapshot common;
  /// By `section_name`.
  std::map<std::string, Snapshot> settings;

  /// Where it was read from, and the line of each function, so that findings can point there.
  std::string path;
  std::map<std::string, uint64_t> lines;

  [[nodiscard]] const Snapshot& under(const std::string& setting) const;
};

/// The lines that stand for one function or library function, in the file and in a diff.
Strings golden_lines(const std::string& name, const GoldenFunction& function);
std::string golden_library_line(const std::string& name, uint64_t cost);
std::string golden_cost_line(uint64_t cost);
std::string golden_call_line(const std::string& callee, std::optional<uint64_t> count);
std::string golden_inline_line(const Strings& path);

}  // namespace samegrind
