#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/finding.h"
#include "profile/profile.h"

namespace samegrind {

/// The second opinion on one object file.
struct ObjectOpinion {
  /// One for each address that was asked about; none if the file cannot be read.
  std::vector<const AddressFacts*> facts;
  /// Why not.
  std::string failure;
  /// Why the facts are poorer than they could be.
  Strings problems;
  /// Whether the linker folded several functions at the address. Each has its own lines there.
  std::function<bool(uint64_t address)> is_folded;
  /// The file was written after the profile.
  bool is_newer = false;
  bool is_own = false;
};

using SecondOpinion =
    std::function<ObjectOpinion(const std::string& object, std::span<const uint64_t> addresses)>;

/// The function, file, line and `cfni=` name of each address agree with ELF and DWARF. There is one
/// finding for each function and kind of disagreement, or one for an object that is missing or has
/// been rebuilt. The profile needs its records.
Findings check_attribution(const Profile& profile, const SecondOpinion& ask, bool markers_required);

}  // namespace samegrind
