#pragma once

#include <optional>
#include <string>
#include <string_view>

// The units of work that a program can be divided into.
namespace samegrind {

constexpr const char* region_source = "region";

/// A case or a region. Each runs in processes of its own, so that no other can move its counts.
struct Unit {
  /// Empty for the whole program.
  std::string name;
  /// The name of a harness, or `region_source`.
  std::string source;
  /// Which of the cases in its run it is, from 1, if the harness cannot run it alone.
  std::optional<unsigned> position;

  [[nodiscard]] bool is_region() const { return source == region_source; }
  [[nodiscard]] bool is_case() const { return !source.empty() && !is_region(); }
  /// "case", "region" or "program".
  [[nodiscard]] const char* noun() const;
};

/// Tells a program's units apart in folders and stored files: "bench+BM_sort".
std::string unit_id(const std::string& program, const std::string& name);
/// For people: "bench / BM_sort", or only the program.
std::string unit_label(const std::string& program, const std::string& name);
/// A name that a program gave, in the form that survives as a line of a golden file.
std::string unit_name(std::string_view given);

}  // namespace samegrind
