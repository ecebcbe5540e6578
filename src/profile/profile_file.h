// Profiles by path: plain or gzip, and "-" for standard input.
#pragma once

#include <string>

#include "profile/reader.h"

namespace samegrind {

/// The path, or "standard input".
std::string input_name(const std::string& path);

bool is_profile_file(const std::string& path);

/// Throws an input error for a file that cannot be read, is no profile, or is past a limit.
Reading read_profile_file(const std::string& path, Detail detail = Detail::records);

/// The same, but a malformed profile ends the command too, with the status of a finding.
Profile read_sound_profile(const std::string& path);

}  // namespace samegrind
