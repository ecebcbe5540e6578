#include "base/edits.h"

#include <dtl/dtl.hpp>

#include <algorithm>

namespace samegrind {

std::vector<EditedLine> edits_between(const Lines& a, const Lines& b) {
  dtl::Diff<std::string_view> diff(a, b);
  diff.compose();
  std::vector<EditedLine> edits;
  for (const auto& [text, info] : diff.getSes().getSequence()) {
    const char mark = info.type == dtl::SES_ADD ? '+' : '-';
    edits.push_back({info.type == dtl::SES_COMMON ? ' ' : mark, text});
  }
  const auto is_common = [](const EditedLine& line) { return line.mark == ' '; };
  for (auto first = edits.begin(); first != edits.end();) {
    const auto last = std::find_if(first, edits.end(), is_common);
    std::stable_partition(first, last, [](const EditedLine& line) { return line.mark == '-'; });
    first = std::find_if_not(last, edits.end(), is_common);
  }
  return edits;
}

}  // namespace samegrind
