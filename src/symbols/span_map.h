#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace samegrind {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  [[nodiscard]] bool contains(uint64_t address) const { return start <= address && address < end; }
  [[nodiscard]] uint64_t size() const { return end - start; }
};

/// A range of addresses and the index of what it belongs to.
struct Span : AddressRange {
  uint32_t index = 0;
};

/// Disjoint spans in order of address.
class SpanMap {
 public:
  /// Which span gets an address that several cover.
  enum class Winner {
    lowest_index,
    highest_index,
    /// The shortest; among those, the lowest index.
    tightest,
  };

  SpanMap() = default;
  SpanMap(std::vector<Span> spans, Winner winner);

  [[nodiscard]] const Span* find(uint64_t address) const {
    const Span* span = first_ending_after(address);
    return span != end() && span->start <= address ? span : nullptr;
  }

  [[nodiscard]] const Span* first_ending_after(uint64_t address) const {
    // Not std::partition_point: its branch is mispredicted half the time, and this has none.
    const Span* first = begin();
    size_t count = size();
    for (; count > 1; count -= count / 2)
      first += first[count / 2 - 1].end <= address ? count / 2 : 0;
    return count == 1 && first->end <= address ? first + 1 : first;
  }

  [[nodiscard]] const Span* begin() const { return spans_.data(); }
  [[nodiscard]] const Span* end() const { return spans_.data() + spans_.size(); }
  [[nodiscard]] size_t size() const { return spans_.size(); }

 private:
  std::vector<Span> spans_;
};

}  // namespace samegrind
