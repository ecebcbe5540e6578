#include "symbols/binary.h"

#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <tuple>

#include "model/function_names.h"

namespace samegrind {
namespace {

SymbolTable read_symbols(const DebugInfo& info) {
  std::vector<ElfSymbol> symbols = info.binary().function_symbols();
  if (info.separate_file() != nullptr && info.binary().section(".symtab") == nullptr) {
    const std::vector<ElfSymbol> more = info.separate_file()->function_symbols();
    symbols.insert(symbols.end(), more.begin(), more.end());
  }
  return {std::move(symbols), info.code()};
}

}  // namespace

SymbolTable::SymbolTable(std::vector<ElfSymbol> symbols, const SpanMap& code)
    : symbols_(std::move(symbols)) {
  const auto key = [](const ElfSymbol& symbol) {
    return std::tuple(symbol.address, symbol.name.size(), symbol.name, symbol.source);
  };
  std::ranges::sort(symbols_, {}, key);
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

Binary::Binary(const std::string& path, DebugSearch search, std::span<const AddressRange> wanted)
    : info_(path, std::move(search),
            [&](const DebugInfo& info) { early_ = read_ahead(info, wanted); }) {
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_invoke([&] { symbols_ = read_symbols(info_); },
                         [&] { units_ = read_units(info_); });
  });
  adopt(std::move(early_), units_);
}

std::vector<const SymbolTable::Function*> Binary::namesakes_of(std::string_view name) const {
  const std::vector<Named>& named = by_name_.get([&] {
    std::vector<Named> all;
    for (const SymbolTable::Function& function : symbols_.functions()) {
      for (const ElfSymbol& symbol : function.names)
        all.emplace_back(without_clone_suffix(symbol.name), &function);
    }
    std::ranges::stable_sort(all, {}, &Named::first);
    return all;
  });
  name = without_clone_suffix(name);
  std::vector<const SymbolTable::Function*> functions;
  for (auto it = std::ranges::lower_bound(named, name, {}, &Named::first);
       it != named.end() && it->first == name; ++it)
    functions.push_back(it->second);
  return functions;
}

}  // namespace samegrind
