#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace samegrind {

/// A YAML value that knows where it was written. Scalars stay text, so `010` is not 8, and merge
/// keys are already merged.
struct Yaml {
  enum class Kind { nothing, scalar, list, map };
  struct Entry;

  Kind kind = Kind::nothing;
  /// "file:line:column"
  std::string place;
  std::string text;
  std::vector<Yaml> items;
  /// In the order of the file.
  std::vector<Entry> entries;

  /// The error to throw for a fault in this value.
  [[nodiscard]] Error error(std::string_view cause) const;

  /// Each throws unless the value is of that kind. `what` names it for the user. An empty value
  /// passes for an empty map.
  [[nodiscard]] const std::string& scalar(std::string_view what) const;
  [[nodiscard]] const std::vector<Entry>& map(std::string_view what) const;

  /// Throws unless this is a map that has no other keys.
  void allow_only(std::string_view what, const Strings& keys) const;
  /// Null if the key is missing.
  [[nodiscard]] const Yaml* find(std::string_view key) const;
};

struct Yaml::Entry {
  Yaml key;
  Yaml value;
};

/// Refuses what yaml-cpp lets through: duplicate keys, further documents, and aliases that are
/// cyclic or that expand without measure.
Yaml parse_yaml(std::string_view text, const std::string& file);

}  // namespace samegrind
