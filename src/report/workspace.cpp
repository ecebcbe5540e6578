#include "report/workspace.h"

#include <cstdlib>

#include "base/error.h"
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
  for (const SourceLine* place : {&finding.source, &finding.golden}) {
    if (const auto path = relative(place->file)) return SourceLine{*path, place->line};
  }
  return std::nullopt;
}

Workspace::Excerpt Workspace::excerpt(const SourceLine& at, uint64_t before, uint64_t after) const {
  const std::optional<std::string> path = relative(at.file);
  if (!path || at.line == 0 || contains("/" + *path, "/.")) return {};

  Excerpt excerpt{at.line > before ? at.line - before : 1};
  try {
    const std::string text = read_file(at.file, size_t{16} << 20U);
    std::string_view rest = text;
    for (uint64_t number = 1; !rest.empty() && number <= at.line + after; ++number) {
      const std::string_view line = take_line(rest);
      if (number >= excerpt.first_line)
        excerpt.lines.push_back(replace_all(line.substr(0, 300), "\t", "    "));
    }
  } catch (const Error&) {
    // The finding stands without it.
  }
  return excerpt;
}

}  // namespace samegrind
