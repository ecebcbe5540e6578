#include "symbols/span_map.h"

#include <queue>
#include <utility>

namespace samegrind {
namespace {

bool beats(const Span& a, const Span& b, SpanMap::Winner winner) {
  if (winner == SpanMap::Winner::highest_index) return a.index > b.index;
  if (winner == SpanMap::Winner::lowest_index) return a.index < b.index;
  return std::pair(a.size(), a.index) < std::pair(b.size(), b.index);
}

/// Sweeps over spans that are sorted by start, with a heap of those that are open.
std::vector<Span> without_overlaps(const std::vector<Span>& spans, SpanMap::Winner winner) {
  const auto loses = [winner](const Span& a, const Span& b) { return beats(b, a, winner); };
  std::priority_queue<Span, std::vector<Span>, decltype(loses)> open(loses);
  std::vector<Span> result;
  uint64_t at = 0;
  for (auto next = spans.begin(); next != spans.end() || !open.empty();) {
    if (open.empty()) at = next->start;
    for (; next != spans.end() && next->start == at; ++next) open.push(*next);
    const Span best = open.top();
    const uint64_t stop = next == spans.end() ? best.end : std::min(best.end, next->start);
    if (!result.empty() && result.back().end == at && result.back().index == best.index) {
      result.back().end = stop;
    } else {
      result.push_back({{at, stop}, best.index});
    }
    at = stop;
    while (!open.empty() && open.top().end <= at) open.pop();
  }
  return result;
}

}  // namespace

SpanMap::SpanMap(std::vector<Span> spans, Winner winner) : spans_(std::move(spans)) {
  std::erase_if(spans_, [](const Span& span) { return span.start >= span.end; });
  if (!std::ranges::is_sorted(spans_, {}, &Span::start))
    std::ranges::sort(spans_, {}, &Span::start);
  const auto overlap = [](const Span& a, const Span& b) { return a.end > b.start; };
  if (std::ranges::adjacent_find(spans_, overlap) != spans_.end()) {
    spans_ = without_overlaps(spans_, winner);
  }
  if (spans_.capacity() > spans_.size() + spans_.size() / 8) spans_.shrink_to_fit();
}

}  // namespace samegrind
