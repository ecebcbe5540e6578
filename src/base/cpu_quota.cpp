#include "base/cpu_quota.h"

#include <algorithm>

#include "base/files.h"

namespace samegrind {
namespace {

/// Version 2 has both numbers in one file. No limit is "max" there, and -1 in version 1.
std::optional<unsigned> quota_in(const std::string& folder) {
  std::string text;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    text += read_file_or_nothing(join_path(folder, name));
  const Strings words = split(text, " \n");
  if (words.size() != 2) return std::nullopt;
  const uint64_t quota = parse_number(words[0]).value_or(0);
  const uint64_t period = parse_number(words[1]).value_or(0);
  if (quota == 0 || period == 0) return std::nullopt;
  return static_cast<unsigned>(std::min<uint64_t>((quota + period - 1) / period, UINT32_MAX));
}

}  // namespace

std::optional<unsigned> cpu_quota(const std::string& root) {
  std::optional<unsigned> least;
  for (const std::string& line :
       split(read_file_or_nothing(join_path(root, "proc/self/cgroup")), "\n")) {
    // "0::/path", or in version 1 "3:cpu,cpuacct:/path".
    const size_t first = line.find(':');
    const size_t second = line.find(":/", first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && !contains("," + controllers + ",", ",cpu,")) continue;
    // Any ancestor may set the limit. In a container, the mount's root is the group itself.
    std::string folder =
        join_path(root, controllers.empty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (const std::string& step : split("./" + line.substr(second + 1), "/")) {
      folder = join_path(folder, step);
      if (const std::optional<unsigned> quota = quota_in(folder))
        least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

}  // namespace samegrind
