#include "cli/commands/profile_paths.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "profile/profile_file.h"

namespace samegrind {
namespace {

/// With `--separate-threads=yes`, Callgrind leaves this file empty and writes the threads beside
/// it.
bool is_empty_base_file(const std::string& path) {
  return is_file(path) && is_file(path + "-01") && read_file(path, 1).empty();
}

/// A file that is named like a profile counts whatever it holds: passing over one that is empty or
/// damaged would be a silent pass.
bool is_profile(const std::string& path) {
  if (file_name(path).starts_with("callgrind.out")) return !is_empty_base_file(path);
  return is_profile_file(path);
}

void search(const std::string& folder, std::set<std::string>& visited, ProfilePaths& found) {
  if (!visited.insert(real_path(folder)).second) return;
  for (const std::string& name : list_folder(folder)) {
    const std::string path = join_path(folder, name);
    if (is_folder(path)) {
      search(path, visited, found);
    } else if (is_file(path)) {
      (is_profile(path) ? found.paths : found.skipped).push_back(path);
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
      (arguments.size() > 1 && is_empty_base_file(argument) ? found.skipped : found.paths)
          .push_back(argument);
      continue;
    }
    const size_t before = found.paths.size();
    std::set<std::string> visited;
    search(argument, visited, found);
    if (found.paths.size() == before) throw input_error(argument + ": no profile in this folder");
  }
  if (found.paths.empty())
    throw input_error(found.skipped.front() + ": not a profile: it is empty");
  return found;
}

}  // namespace samegrind
