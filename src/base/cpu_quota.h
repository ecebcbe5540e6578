#pragma once

#include <optional>
#include <string>

namespace samegrind {

/// How many cores' worth of time this process's control groups allow, rounded up; nothing if they
/// set no limit. `root` stands for "/".
std::optional<unsigned> cpu_quota(const std::string& root = "/");

}  // namespace samegrind
