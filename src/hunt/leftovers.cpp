#include "hunt/leftovers.h"

#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "measure/libraries.h"
#include "measure/own_code.h"

namespace samegrind {
namespace {

/// Those that the run reads and could have written, if they are newer than all that its command
/// names.
Strings recent_files(const Program& program, const FileUse& used) {
  const Strings named = files_named_by(program);
  std::optional<int64_t> built;
  for (const std::string& path : named) built = std::max(built, modification_time(path));
  Strings recent;
  for (const std::string& path : used.read) {
    const auto is_it = [&](const std::string& other) {
      return real_path(other) == real_path(path);
    };
    if (modification_time(path) > built && !is_system_program(path) && !path.starts_with("/etc/") &&
        !path.starts_with("/usr/") && !path.starts_with("/lib") &&
        access(parent_folder(path).c_str(), W_OK) == 0 && !used.changed.contains(path) &&
        !used.made.contains(path) && is_file(path) && read_file(path, 4) != "\177ELF" &&
        std::none_of(named.begin(), named.end(), is_it))
      recent.push_back(path);
  }
  std::stable_sort(recent.begin(), recent.end(), [](const std::string& a, const std::string& b) {
    return modification_time(a) > modification_time(b);
  });
  constexpr size_t most = 4;
  recent.resize(std::min(recent.size(), most));
  return recent;
}

}  // namespace

std::vector<Leftover> leftovers_of(const Program& program, const Trials& as_is) {
  const FileUse& first = as_is[0]->files;
  Leftover made;
  for (const std::string& path : first.made) {
    if (!path_exists(path)) continue;
    if (is_file(path)) made.files.push_back(shown_path(path));
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
    if (std::none_of(made.paths.begin(), made.paths.end(), holds_it)) made.paths.push_back(path);
  }
  // Of its outputs, only what the next run looks at is worth naming.
  Strings read;
  for (const std::string& path : as_is[1]->files.read) {
    if (is_among(shown_path(path), made.files)) read.push_back(shown_path(path));
  }
  if (!read.empty()) made.files = read;
  for (const std::string& path : made.files.empty() ? made.paths : Strings())
    made.files.push_back(shown_path(path));

  std::vector<Leftover> leftovers;
  if (!made.paths.empty()) leftovers.push_back(made);
  for (const std::string& path : recent_files(program, first))
    leftovers.push_back({{path}, {shown_path(path)}, true});
  return leftovers;
}

Strings files_rewritten_by(const Trials& as_is) {
  Strings files;
  const FileUse& later = as_is[1]->files;
  for (const std::string& path : later.changed) {
    if (later.read.contains(path) && !later.made.contains(path)) files.push_back(shown_path(path));
  }
  return files;
}

}  // namespace samegrind
