#include "symbols/address_table.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

AddressFacts ask(Session& session, uint64_t address) {
  AddressFacts facts{.compiled = session.is_compiled(address)};
  const Location& location = session.lookup(address);
  const Frame& innermost = location.frames.front();
  if (!location.from_declaration) {
    facts.file = innermost.file;
    facts.line = innermost.line;
  }
  if (location.frames.size() > 1) {
    facts.inlined[1] = innermost.function;
    facts.inlined[0] = session.inlined_name_at(address);
  }
  return facts;
}

}  // namespace

std::vector<const AddressFacts*> AddressTable::facts_of(std::span<const uint64_t> addresses) {
  const std::lock_guard lock(mutex_);
  std::vector<const AddressFacts*> result = known(addresses);
  std::vector<uint64_t> missing;
  for (size_t i = 0; i < result.size(); ++i) {
    if (result[i] == nullptr) missing.push_back(addresses[i]);
  }
  if (missing.empty()) return result;
  resolve(std::move(missing));
  return known(addresses);
}

std::vector<const AddressFacts*> AddressTable::known(std::span<const uint64_t> addresses) {
  std::vector<const AddressFacts*> result(addresses.size());
  const Page* page = nullptr;
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (i == 0 || addresses[i] / page_size != addresses[i - 1] / page_size)
      page = &pages_[addresses[i] / page_size];
    result[i] = (*page)[addresses[i] % page_size];
  }
  return result;
}

void AddressTable::resolve(std::vector<uint64_t> addresses) {
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  std::vector<AddressRange> ranges;
  ranges.reserve(addresses.size());
  for (const uint64_t address : addresses) ranges.push_back({address, address + 1});
  sessions_.load(ranges);
  constexpr size_t slice = 16384;
  for (size_t at = 0; at < addresses.size(); at += slice)
    resolve_slice(std::span(addresses).subspan(at, std::min(slice, addresses.size() - at)));
}

void AddressTable::resolve_slice(std::span<const uint64_t> addresses) {
  std::vector<AddressFacts> answers(addresses.size());
  // Isolated, since this thread holds the table's lock while it waits.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<size_t>(0, addresses.size(), 256), [&](const auto& chunk) {
      Session& session = sessions_.local();
      for (size_t i = chunk.begin(); i != chunk.end(); ++i) answers[i] = ask(session, addresses[i]);
    });
  });

  for (size_t i = 0; i < addresses.size(); ++i) {
    AddressFacts& facts = answers[i];
    facts.inlined[2] = demangled(facts.inlined[1]);
    facts.is_code = binary_.info().code().find(addresses[i]) != nullptr;
    if (const SymbolTable::Function* symbol = binary_.symbols().find(addresses[i])) {
      facts.names = &spellings_of(*symbol);
      facts.symbol = symbol->range.start;
      facts.is_entry = symbol->range.start == addresses[i];
    }
    // Most instructions are on the line of the one before.
    if (facts_.empty() || facts_.back() != facts) facts_.push_back(facts);
    pages_[addresses[i] / page_size][addresses[i] % page_size] = &facts_.back();
  }
}

const Strings& AddressTable::spellings_of(const SymbolTable::Function& symbol) {
  const auto [it, is_new] = spellings_.try_emplace(symbol.range.start);
  if (!is_new) return it->second;
  for (const ElfSymbol& alias : symbol.names) it->second.push_back(demangle(alias.name));
  for (const ElfSymbol& alias : symbol.names) it->second.emplace_back(alias.name);
  return it->second;
}

std::string_view AddressTable::demangled(std::string_view name) {
  const auto [it, is_new] = demangled_.try_emplace(name);
  if (is_new) it->second = demangle(name);
  return it->second;
}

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
