#include "commands/profile_paths.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "profile/reader.h"

namespace samegrind {
namespace {

/// A file that is named like a profile counts whatever it holds: passing over one that is empty or
/// damaged would be a silent pass. But with `--separate-threads=yes` the base file stays empty.
bool is_profile(const std::string& folder, const std::string& name, const Strings& siblings) {
  constexpr size_t telling_bytes = 65536;
  const std::string start = read_file(join_path(folder, name), telling_bytes);
  if (looks_like_profile(start)) return true;
  const bool has_threads = std::binary_search(siblings.begin(), siblings.end(), name + "-01");
  return name.starts_with("callgrind.out") && !(start.empty() && has_threads);
}

void search(const std::string& folder, std::set<std::string>& visited, ProfilePaths& found) {
  if (!visited.insert(real_path(folder)).second) return;
  const Strings names = list_folder(folder);
  for (const std::string& name : names) {
    const std::string path = join_path(folder, name);
    if (is_folder(path)) {
      search(path, visited, found);
    } else if (is_file(path)) {
      (is_profile(folder, name, names) ? found.paths : found.skipped).push_back(path);
    }
  }
}

}  // namespace

ProfilePaths find_profiles(const Strings& arguments) {
  if (std::count(arguments.begin(), arguments.end(), "-") > 1) {
    throw input_error("standard input can be read only once");
  }
  ProfilePaths found;
  for (const std::string& argument : arguments) {
    if (argument == "-" || !is_folder(argument)) {
      found.paths.push_back(argument);
      continue;
    }
    const size_t before = found.paths.size();
    std::set<std::string> visited;
    search(argument, visited, found);
    if (found.paths.size() == before) throw input_error(argument + ": no profile in this folder");
  }
  return found;
}

}  // namespace samegrind
