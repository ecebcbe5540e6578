#include "symbols/binary.h"

#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <algorithm>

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

Binary::Binary(const std::string& path, DebugSearch search, std::span<const AddressRange> samples)
    : info_(path, std::move(search),
            [&](const DebugInfo& info) { early_ = read_ahead(info, samples); }) {
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_invoke([&] { symbols_ = read_symbols(info_); },
                         [&] { units_ = read_units(info_); });
  });
  adopt(std::move(early_), units_);
}

std::vector<const SymbolTable::Function*> Binary::namesakes_of(std::string_view name) const {
  const auto before = [](const Named& a, const Named& b) { return a.name < b.name; };
  const std::vector<Named>& named = by_name_.get([&] {
    std::vector<Named> all;
    for (const SymbolTable::Function& function : symbols_.functions()) {
      for (const ElfSymbol& symbol : function.names) {
        all.push_back({without_clone_suffix(symbol.name), &function});
      }
    }
    std::stable_sort(all.begin(), all.end(), before);
    return all;
  });
  const auto [first, last] = std::equal_range(named.begin(), named.end(),
                                              Named{without_clone_suffix(name), nullptr}, before);
  std::vector<const SymbolTable::Function*> functions;
  std::transform(first, last, std::back_inserter(functions),
                 [](const Named& n) { return n.function; });
  return functions;
}

}  // namespace samegrind
