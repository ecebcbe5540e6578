#include "symbols/binary.h"

#include <algorithm>

#include "model/function_names.h"

namespace samegrind {
namespace {

SymbolTable read_symbols(const DebugInfo& info) {
  std::vector<ElfSymbol> symbols = info.binary().function_symbols();
  if (info.separate_file() != nullptr) {
    const std::vector<ElfSymbol> more = info.separate_file()->function_symbols();
    symbols.insert(symbols.end(), more.begin(), more.end());
  }
  return {std::move(symbols), info.code()};
}

}  // namespace

Binary::Binary(const std::string& path, DebugSearch search)
    : info_(path, std::move(search)), symbols_(read_symbols(info_)), units_(read_units(info_)) {}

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
