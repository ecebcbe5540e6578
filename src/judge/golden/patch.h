#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace samegrind {

/// The lines of `text`, with the comments and the line endings that `old` has.
std::string with_comments_of(std::string_view old, std::string_view text);

/// A minimal patch in git's format that turns `before` into `after`, or without `before` makes the
/// file. `path` counts from the repository's root.
std::string patch_for(const std::string& path, const std::optional<std::string>& before,
                      std::string_view after);

}  // namespace samegrind
