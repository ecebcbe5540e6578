#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/files.h"
#include "profile/profile.h"

namespace samegrind {

/// Walks a profile in the one order that depends on nothing but its content: names sorted, each
/// function once, records sorted and summed by place. The result is never in memory as a whole.
class CanonicalOrder {
 public:
  explicit CanonicalOrder(const Profile& profile);

  /// The ids that a walk gives are indexes into these.
  [[nodiscard]] const std::vector<std::string_view>& names() const { return sorted_; }

  /// A record's costs may stop short. Returns false if a sum does not fit.
  bool walk(const Part& part, const std::function<void(const FunctionId&)>& begin_function,
            const std::function<void(const Record&)>& visit) const;
  /// Whether that would be so in any part.
  [[nodiscard]] bool overflows() const;

 private:
  class RecordMerger;

  [[nodiscard]] FunctionId ranked(const FunctionId& id) const {
    return {ranks_[id.object], ranks_[id.file], ranks_[id.name]};
  }

  const Profile& profile_;
  std::vector<NameId> ranks_;
  std::vector<std::string_view> sorted_;
};

/// No viewer reads a `bb` column. Without `instr` it takes that one's place.
void drop_basic_blocks(Profile& profile);

/// Makes one part of all dumps and threads. Returns false, and leaves the profile as it is, if
/// their columns differ.
bool merge_parts(Profile& profile);

/// Equal for profiles with equal canonical content. Headers and time events do not count.
Digest content_digest(const Profile& profile);

/// Equal for profiles that are equal byte for byte, but for `pid:`, `thread:` and `desc:`, which
/// may hold ids. Time events make bytes useless, so with them only the order of the blocks counts.
Digest layout_digest(std::string_view text, const Profile& profile);

/// Writes the canonical form, piece by piece. Names and positions are spelled out, so that
/// each line means the same to every reader and a change to one function touches no other.
void write_profile(const Profile& profile, const CanonicalOrder& order, const ByteSink& write);
std::string canonical_text(const Profile& profile);

}  // namespace samegrind
