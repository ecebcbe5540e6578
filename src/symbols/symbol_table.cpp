#include "symbols/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace samegrind {

SymbolTable::SymbolTable(std::vector<ElfSymbol> symbols, const SpanMap& code)
    : symbols_(std::move(symbols)) {
  const auto key = [](const ElfSymbol& symbol) {
    return std::tuple(symbol.address, symbol.name.size(), symbol.name, symbol.source);
  };
  std::sort(symbols_.begin(), symbols_.end(),
            [&](const ElfSymbol& a, const ElfSymbol& b) { return key(a) < key(b); });
  // An exported name is in two tables, but two local ones are two functions.
  const auto same = [&](const ElfSymbol& a, const ElfSymbol& b) {
    return key(a) == key(b) && a.source.empty();
  };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), same), symbols_.end());

  std::vector<Span> spans;
  uint64_t covered = 0;
  for (auto first = symbols_.begin(); first != symbols_.end();) {
    const uint64_t start = first->address;
    uint64_t end = start;
    auto last = first;
    for (; last != symbols_.end() && last->address == start; ++last) {
      end = std::max(end, start + last->size);
    }
    // A symbol without a size inside a function is only a label.
    if (const Span* section = code.find(start); end == start && start >= covered && section) {
      end = last == symbols_.end() ? section->end : std::min(section->end, last->address);
    }
    if (end > start) {
      spans.push_back({{start, end}, static_cast<uint32_t>(functions_.size())});
      functions_.push_back({{start, end}, {first, last}});
      covered = std::max(covered, end);
    }
    first = last;
  }
  spans_ = SpanMap(std::move(spans), SpanMap::Winner::tightest);
}

}  // namespace samegrind
