#include "tools/hunt/leftovers.h"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "base/files.h"
#include "engine/libraries.h"
#include "engine/own_code.h"

namespace samegrind {
namespace {

/// The files and folders that the run looks at and could have made, if they are newer than all that
/// its command names.
Strings recent_files(const Program& program, const FileUse& used) {
  Strings named = files_named_by(program);
  std::optional<int64_t> built;
  for (std::string& path : named) {
    built = std::max(built, modification_time(path));
    path = real_path(path);
  }
  std::set<std::string> seen = used.read;
  seen.insert(used.sought.begin(), used.sought.end());
  seen.insert(used.listed.begin(), used.listed.end());
  Strings recent;
  for (const std::string& path : seen) {
    const auto is_in_it = [&](const std::string& other) {
      return (other + "/").starts_with(join_path(real_path(path), ""));
    };
    const bool is_data =
        is_folder(path) || (is_file(path) && !used.written.contains(path) && !is_executable(path) &&
                            access(path.c_str(), R_OK) == 0 && read_file(path, 4) != "\177ELF");
    if (is_data && modification_time(path) > built && !is_machine(owner_of({.object = path})) &&
        !starts_with_any(path, {"/etc/", "/usr/"}) && parent_folder(path) != "/" &&
        access(parent_folder(path).c_str(), W_OK) == 0 && !used.made.contains(path) &&
        std::ranges::none_of(named, is_in_it))
      recent.push_back(path);
  }
  // A file says more than the folder around it.
  std::ranges::stable_sort(recent, std::greater(), [](const std::string& path) {
    return std::pair(is_file(path), modification_time(path));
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
    if (std::ranges::none_of(made.paths, holds_it)) made.paths.push_back(path);
  }
  // Of its outputs, only what the next run looks at is worth naming.
  Strings read;
  for (const std::string& path : first.made) {
    if (is_file(path) && as_is[1]->files.looks_at(path)) read.push_back(shown_path(path));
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
    if (later.looks_at(path) && !later.made.contains(path)) files.push_back(shown_path(path));
  }
  return files;
}

}  // namespace samegrind
