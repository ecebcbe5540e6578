#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/breakdown.h"

namespace samegrind {

/// Which lines of the user's source were edited between two builds, and where the others went.
class EditedSources {
 public:
  EditedSources(const Breakdown& before, const Breakdown& after);

  /// Where an earlier line is now. One that is gone gives the line that took its place.
  [[nodiscard]] SourceLine now(const SourceLine& earlier) const;
  /// The first of the edited lines among which this present one stands; nothing if it reads as
  /// before.
  [[nodiscard]] std::optional<uint64_t> edit_around(const SourceLine& present) const;

 private:
  struct File {
    /// By the earlier number, from 1.
    std::vector<uint64_t> present;
    std::map<uint64_t, uint64_t> edits;
  };

  std::map<std::string, File> files_;
};

}  // namespace samegrind
