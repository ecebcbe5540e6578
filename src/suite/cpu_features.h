#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/suite.h"

namespace samegrind {

/// The settings that `settings: auto` and `doctor` try, without the baseline.
std::vector<Setting> candidate_settings();

/// One for each CPU model, under its name, as `auto` adds them.
std::vector<Setting> model_settings();

/// As a suite has it between braces, without its `env`.
std::string keys_of(const Setting& setting);

/// Why glibc would silently misread this `hwcaps` entry; nothing if it may be right. A name that
/// is merely unknown passes, since a newer glibc may know it: the probe is the judge of those.
std::optional<std::string> hwcap_problem(const std::string& entry);

/// A likely reason why this entry changes nothing; nothing if it looks right.
std::optional<std::string> hwcap_hint(const std::string& entry);

}  // namespace samegrind
