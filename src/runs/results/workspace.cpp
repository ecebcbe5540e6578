#include "runs/results/workspace.h"

#include <cstdlib>

#include "base/files.h"

namespace samegrind {

Workspace::Workspace() {
  const char* given = std::getenv("GITHUB_WORKSPACE");
  root_ = repository_around(".").value_or(
      real_path(given != nullptr && is_folder(given) ? given : "."));
}

std::optional<std::string> Workspace::relative(const std::string& path) const {
  if (path.empty() || root_ == "/" || !is_file(path)) return std::nullopt;
  const std::string real = real_path(path);
  if (!real.starts_with(root_ + "/")) return std::nullopt;
  return real.substr(root_.size() + 1);
}

std::optional<SourceLine> Workspace::place_of(const Finding& finding) const {
  for (const SourceLine* place : {&finding.place.source, &finding.golden}) {
    if (const auto path = relative(place->file)) return SourceLine{*path, place->line};
  }
  return std::nullopt;
}

}  // namespace samegrind
