// The content and the text of a golden file; docs/reference/goldens.md describes it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/golden.h"
#include "model/metric.h"
#include "model/sample.h"
#include "model/toolchain.h"

namespace samegrind {

/// The entry that sums the costs of own functions declared in system headers. It is no part of a
/// shape.
constexpr const char* system_headers_entry = "(system headers)";

/// The entry for the functions that construct global objects. Compilers name and divide those as
/// they like, so they count as one.
constexpr const char* initialisers_entry = "(static initialisers)";

/// A setting's name in a form that survives as a line of text.
std::string section_name(const std::string& setting);

struct Golden {
  GoldenLevel level = GoldenLevel::shape;
  Toolchain toolchain;
  /// Holds under every setting that has no entry in `settings`.
  Snapshot common;
  /// By `section_name`.
  std::map<std::string, Snapshot> settings;

  struct TotalLine {
    Metrics metrics;
    uint64_t line = 0;
    /// It was measured under `pins_for_totals`.
    bool is_pinned = false;

    bool operator==(const TotalLine& other) const {
      return metrics == other.metrics && is_pinned == other.is_pinned;
    }
  };
  /// All that the level `total` has: by measurement, and then by `section_name`.
  std::map<std::string, std::map<std::string, TotalLine>> totals;
  /// Where it was read from, and the line of each function, so that findings can point
  /// there.
  std::string path;
  std::map<std::string, uint64_t> lines;
  /// Only for the reader and the writer; all other code asks `has_old_counts`.
  uint64_t version = counting_version;
  /// The file has a merge conflict, and this is its first side.
  bool conflicted = false;

  /// Whether its counts have been corrected since it was written. Most corrections leave the
  /// functions of a single process as they were.
  [[nodiscard]] bool has_old_counts(bool of_one_process = false) const;
  [[nodiscard]] const Snapshot& under(const std::string& setting) const;
};

/// The first such file, which a new one makes needless; null if there is none.
inline const Golden* of_another_level(const std::vector<Golden>& goldens, GoldenLevel level) {
  const auto it = std::ranges::find_if(goldens, [&](auto& other) { return other.level != level; });
  return it == goldens.end() ? nullptr : &*it;
}

/// The lines that stand for one function or library function, in the file and in a diff.
Strings golden_lines(const std::string& name, const GoldenFunction& function);
std::string golden_library_line(const std::string& name, uint64_t cost);
std::string golden_cost_line(uint64_t cost);
std::string golden_call_line(const std::string& callee, std::optional<uint64_t> count);
std::string golden_inline_line(const Strings& path);

std::string golden_text(const Golden& golden);

/// Throws an input error with the path and line.
Golden parse_golden(std::string_view text, const std::string& path);

/// Whether the text is that of this file, in any version and however it is laid out.
bool says_the_same(std::string_view text, const Golden& golden);

/// The text with the first side of each merge conflict.
std::string without_conflicts(std::string_view text);

/// Whether a later samegrind wrote it. Such a file is never overwritten.
bool is_from_later_version(std::string_view text);

}  // namespace samegrind
