#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/difference/cost_graph.h"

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
  /// The innermost frame that was edited, or else the innermost, at its present line.
  [[nodiscard]] StackFrame frame_of(const std::string& host, const CostItem& item,
                                    bool is_after) const;

  /// The nearest edited line that ran in a function of the present graph; and the same in that
  /// function or else in its nearest caller that has one.
  [[nodiscard]] std::optional<StackFrame> edit_in(const CostGraph& graph,
                                                  const StackFrame& place) const;
  [[nodiscard]] std::optional<StackFrame> edit_leading_to(const CostGraph& graph,
                                                          const StackFrame& place) const;

 private:
  struct File {
    /// By the earlier number, from 1.
    std::vector<uint64_t> present;
    std::map<uint64_t, uint64_t> edits;
  };

  std::map<std::string, File> files_;
};

}  // namespace samegrind
