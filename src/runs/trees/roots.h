// Paths that lead into one folder of sources, as they would be in another.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/digest.h"
#include "model/suite.h"

namespace samegrind {

struct Roots {
  std::string from;
  std::string to;

  /// Each absolute path in the text that begins at `from` begins at `to` instead. The text may be a
  /// list, an option or a line for a shell. `wanted` may choose among the paths, by their new
  /// names.
  [[nodiscard]] std::string moved(
      const std::string& text,
      const std::function<bool(const std::string& path)>& wanted = nullptr) const;
  [[nodiscard]] Variables moved(Variables variables) const;
  [[nodiscard]] Program moved(Program program) const;
};

/// Stands for what is loaded of a program or a library, whichever of two equally long roots it was
/// built in. Nothing for any other file.
std::optional<Digest> loaded_digest(const std::string& path, const std::string& root);

/// Whether the path is that folder, or lies in it.
bool is_within(const std::string& path, const std::string& folder);

}  // namespace samegrind
