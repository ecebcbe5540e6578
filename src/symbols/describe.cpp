#include "symbols/describe.h"

#include <set>

#include "base/files.h"

namespace samegrind {
std::optional<FunctionSource> describe_function(Session& session,
                                                const SymbolTable::Function& function) {
  const std::optional<Declaration> declared = session.declaration_at(function.range.start);
  if (!declared) return std::nullopt;
  std::set<InlineChain> chains;
  const auto add_chain = [&](std::span<const Declaration> stack) {
    InlineChain chain;
    for (const Declaration& call : stack) {
      // gcc describes the pieces of a function as that function inlined into itself.
      if (call == *declared) continue;
      chain.push_back({std::string(call.name), normal_path(call.file)});
    }
    if (!chain.empty()) chains.insert(std::move(chain));
  };
  std::set<uint64_t> seen;
  for (const ElfSymbol& symbol : function.names) {
    for (const SymbolTable::Function* piece : session.binary().namesakes_of(symbol.name)) {
      if (!seen.insert(piece->range.start).second) continue;
      const std::optional<Declaration> other = session.declaration_at(piece->range.start);
      if (other == declared) session.sweep(piece->range, add_chain);
    }
  }
  return FunctionSource{{normal_path(declared->file), declared->line},
                        std::string(session.producer_at(function.range.start)),
                        {chains.begin(), chains.end()}};
}

}  // namespace samegrind
