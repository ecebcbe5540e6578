#include "runner/own_code.h"

#include <algorithm>
#include <array>

namespace samegrind {
namespace {

/// The lower, the more likely it is what the user means to profile.
int remoteness(const std::string& executable) {
  constexpr auto shells =
      std::to_array<std::string_view>({"sh", "dash", "bash", "zsh", "ksh", "busybox"});
  if (!is_system_program(executable)) return 0;
  return std::find(shells.begin(), shells.end(), file_name(executable)) == shells.end() ? 1 : 2;
}

}  // namespace

bool own_entry_matches(const std::string& entry, const std::string& object) {
  if (entry.starts_with('/')) return matches_glob(entry, object);
  // Profiles name the file that the links lead to: libfoo.so.1.2 for libfoo.so.
  const std::string name(file_name(object));
  return matches_glob(entry, name) || matches_glob(entry + ".*", name);
}

bool is_system_program(const std::string& path) {
  constexpr auto folders = std::to_array<std::string_view>(
      {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/libexec/"});
  return std::any_of(folders.begin(), folders.end(),
                     [&](auto folder) { return path.starts_with(folder); });
}

Strings own_objects(const Program& program, const std::set<std::string>& objects,
                    Symbolizer& symbolizer) {
  std::set<std::string> own;
  if (objects.contains(program.executable) && !is_system_program(program.executable)) {
    own.insert(program.executable);
  }
  for (int wanted = 0; own.empty() && wanted <= 2; ++wanted) {
    for (const std::string& object : objects) {
      if (remoteness(object) == wanted &&
          (object == program.executable || symbolizer.is_program(object)))
        own.insert(object);
    }
  }
  for (const std::string& object : objects) {
    const auto names_it = [&](const std::string& entry) {
      return own_entry_matches(entry, object);
    };
    if (std::any_of(program.own.begin(), program.own.end(), names_it)) own.insert(object);
  }
  return {own.begin(), own.end()};
}

std::set<std::string> objects_in(const std::vector<Profile>& profiles) {
  std::set<std::string> objects;
  for (const Profile& profile : profiles) {
    for (std::string& object : objects_of(profile)) objects.insert(std::move(object));
  }
  return objects;
}

std::set<std::string> own_objects_of(const std::vector<const RunResult*>& runs) {
  std::set<std::string> objects;
  for (const RunResult* run : runs)
    objects.insert(run->observation->own_objects.begin(), run->observation->own_objects.end());
  return objects;
}

}  // namespace samegrind
