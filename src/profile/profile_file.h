// Profiles by path: plain or gzip, and "-" for standard input.
#pragma once

#include <optional>
#include <string>

#include "profile/reader.h"

namespace samegrind {

/// The path, or "standard input".
std::string input_name(const std::string& path);

bool is_profile_file(const std::string& path);

/// Throws an input error for a file that cannot be read, is no profile, or is past a limit.
Reading read_profile_file(const std::string& path, Detail detail = Detail::records);

/// The same, but a malformed profile ends the command too, with the status of a finding. A doubt
/// about its end is added to `notices`.
Profile read_sound_profile(const std::string& path, Strings& notices);

/// Why a whole reading may be cut short all the same. A combined file that breaks off after its
/// first dump or thread equals that one's own file in all but its name.
std::optional<std::string> doubt_about_end(const Reading& reading, std::string_view path);

}  // namespace samegrind
