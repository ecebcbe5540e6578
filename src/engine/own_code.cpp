#include "engine/own_code.h"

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

OwnCode own_code_among(const std::set<std::string>& objects, const std::string& executable,
                       const Strings& entries, const ObjectFilter& is_program) {
  std::set<std::string> own;
  if (objects.contains(executable) && !executable.empty() && !is_system_program(executable))
    own.insert(executable);
  for (int wanted = 0; own.empty() && wanted <= 2; ++wanted) {
    for (const std::string& object : objects) {
      if (remoteness(object) == wanted && !object.empty() &&
          (object == executable || is_program(object)))
        own.insert(object);
    }
  }
  for (const std::string& object : objects) {
    const auto names_it = [&](const std::string& entry) {
      return own_entry_matches(entry, object);
    };
    if (std::any_of(entries.begin(), entries.end(), names_it)) own.insert(object);
  }
  return {{own.begin(), own.end()}};
}

std::set<std::string> objects_in(std::span<const Profile> profiles) {
  std::set<std::string> objects;
  for (const Profile& profile : profiles) {
    for (std::string& object : objects_of(profile)) objects.insert(std::move(object));
  }
  return objects;
}

ObjectFilter filter_of(const OwnCode& own) {
  return [&own](std::string_view object) { return own.has(object); };
}

FunctionFilter functions_in(const OwnCode& own, bool only_with_source) {
  return [&own, only_with_source](const FunctionKey& function) {
    return own.has(function.object) && !(only_with_source && function.file == "???");
  };
}

}  // namespace samegrind
