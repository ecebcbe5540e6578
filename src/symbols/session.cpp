// ELF symbols say which function owns an address; DWARF says where it came from. The unit is chosen
// first, then the tightest line span and function within it.
//
// A cache here may only ever save a search. So each holds a span of a map whose spans are disjoint,
// and is trusted only for addresses inside that span; or a whole answer, under its own address.
#include "symbols/session.h"

#include <dwarf.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <set>

#include "model/function_names.h"
#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

bool is_named(const InlineTree& tree, std::string_view name) {
  return name == tree.name || name == tree.linkage_name;
}

/// Of several names, the one that DWARF describes, since the file and line are that function's.
std::string_view primary_name(const SymbolTable::Function* symbol, const InlineTree* tree) {
  if (symbol == nullptr) {
    if (tree == nullptr) return {};
    return tree->linkage_name.empty() ? tree->name : tree->linkage_name;
  }
  if (tree != nullptr && symbol->names.size() > 1) {
    for (const ElfSymbol& alias : symbol->names) {
      if (is_named(*tree, alias.name)) return alias.name;
    }
    for (const ElfSymbol& alias : symbol->names) {
      if (is_named(*tree, without_clone_suffix(alias.name))) return alias.name;
    }
  }
  return symbol->names.front().name;
}

bool covers(const Span* span, uint64_t address) {
  return span != nullptr && span->contains(address);
}

void count_loaded(const CompileUnit& unit, SymbolStatistics& statistics) {
  if (const LineTable* lines = unit.lines.peek()) {
    ++statistics.loaded_units;
    statistics.spans += lines->spans().size();
  }
  size_t functions = 0;
  for (const Lazy<FunctionIndex>& depth : unit.functions) {
    const FunctionIndex* index = depth.peek();
    if (index == nullptr) continue;
    // A deeper search finds again what the one before it found.
    functions = index->functions.size();
    for (const DwarfFunction& function : index->functions) {
      if (const InlineTree* tree = function.tree.peek())
        statistics.inlined_calls += tree->calls.size();
    }
  }
  statistics.functions += functions;
}

}  // namespace

Session::Session(const Binary& binary, CacheOptions options)
    : binary_(binary), options_(options), stacks_(options.one_pass ? 0 : options.stacks) {}

Session::~Session() = default;

void Session::load(const CompileUnit& unit) {
  unit.lines.get([&] { return dwarf().lines_of(unit); });
  unit.functions[0].get([&] { return read_functions(dwarf(), unit, Depth::top); });
}

const Location& Session::lookup(uint64_t address) {
  if (stacks_.empty()) {
    resolve(address, location_);
    return location_;
  }
  constexpr uint64_t spread = 0x9E3779B97F4A7C15;
  Remembered& slot = stacks_[((address * spread) >> 32U) * stacks_.size() >> 32U];
  if (counts_.stack.count(slot.address == address)) return slot.location;
  slot.address.reset();  // In case `resolve` throws half-way.
  resolve(address, slot.location);
  slot.address = address;
  return slot.location;
}

std::vector<Frame> Session::candidates(uint64_t address) {
  std::vector<Frame> frames;
  const Span* span = enter_unit(address) ? line_at(address) : nullptr;
  if (span == nullptr) return frames;
  for (const LineRow& row : lines().candidates(*span)) frames.push_back(frame_at(row));
  return frames;
}

std::vector<Alias> Session::aliases(uint64_t address) {
  const SymbolTable::Function* symbol = symbol_at(address);
  if (symbol == nullptr) return {};
  if (binary_.info().image() != nullptr) {
    return binary_.aliases_of(*symbol, declaration_at(address).value_or(Declaration{}), dwarf());
  }
  std::vector<Alias> names;
  for (const ElfSymbol& alias : symbol->names) names.push_back({alias.name});
  return names;
}

std::optional<Declaration> Session::declaration_at(uint64_t address) {
  const DwarfFunction* function = enter_unit(address) ? function_at(address) : nullptr;
  if (function == nullptr) return std::nullopt;
  return declaration_of(*function);
}

std::string_view Session::inlined_name_at(uint64_t address) {
  const DwarfFunction* function = enter_unit(address) ? function_at(address) : nullptr;
  const Span* span = function != nullptr ? tree_of(*function).spans.find(address) : nullptr;
  if (span == nullptr) return {};
  Dwarf_Die call = dwarf().entry(*cursor_.unit, tree_of(*function).calls[span->index].die);
  return dwarf().text(call, DW_AT_name);
}

std::string_view Session::producer_at(uint64_t address) {
  if (!enter_unit(address)) return {};
  Dwarf_Die die = dwarf().contents_of(*cursor_.unit);
  return dwarf().text(die, DW_AT_producer);
}

bool Session::is_compiled(uint64_t address) {
  if (!enter_unit(address) || function_at(address) == nullptr) return false;
  Dwarf_Die die = dwarf().contents_of(*cursor_.unit);
  return dwarf_srclang(&die) != DW_LANG_Mips_Assembler;
}

void Session::sweep(AddressRange range,
                    const std::function<void(std::span<const Declaration>)>& visit) {
  const DwarfFunction* function =
      enter_unit(range.start, false) ? function_at(range.start) : nullptr;
  if (function == nullptr) return;
  std::optional<InlineTree> private_tree;
  const InlineTree* tree = function->tree.peek();
  if (tree == nullptr)
    tree = &private_tree.emplace(read_inline_tree(dwarf(), *cursor_.unit, *function));
  if (tree->calls.empty()) return;

  const SpanMap& spans = lines().spans();
  std::set<uint32_t> innermost;
  for (const Span* span = spans.first_ending_after(range.start);
       span != spans.end() && span->start < range.end; ++span) {
    const Span* inlined = tree->spans.find(std::max(span->start, range.start));
    if (inlined != nullptr) innermost.insert(inlined->index);
  }
  for (const uint32_t call : innermost) {
    std::vector<Declaration> stack;
    for (uint32_t i = call; i != InlinedCall::no_parent; i = tree->calls[i].parent) {
      stack.push_back(dwarf().declaration_of(dwarf().entry(*cursor_.unit, tree->calls[i].die)));
    }
    std::ranges::reverse(stack);
    visit(stack);
  }
}

DwarfHandle& Session::dwarf() {
  if (!dwarf_)
    dwarf_ = std::make_unique<DwarfHandle>(binary_.info(), binary_.units().has_split_units);
  return *dwarf_;
}

void Session::resolve(uint64_t address, Location& location) {
  location.frames.assign(1, Frame{});
  location.from_declaration = false;
  const InlineTree* tree = nullptr;
  if (enter_unit(address)) {
    const DwarfFunction* function = function_at(address);
    if (function != nullptr) tree = &tree_of(*function);
    if (const Span* span = line_at(address)) {
      location.frames[0] = frame_at(lines().row(*span));
      if (tree != nullptr) add_inlined_frames(*tree, address, location);
    } else if (function != nullptr) {
      const Declaration& declaration = declaration_of(*function);
      location.frames[0] = {{}, declaration.file, declaration.line};
      location.from_declaration = !declaration.file.empty();
    }
  }
  location.frames.back().function = primary_name(symbol_at(address), tree);
}

void Session::add_inlined_frames(const InlineTree& tree, uint64_t address, Location& location) {
  const Span* span = tree.spans.find(address);
  if (span == nullptr) return;
  for (uint32_t i = span->index; i != InlinedCall::no_parent; i = tree.calls[i].parent) {
    location.frames.back().function = tree.calls[i].function;
    location.frames.push_back(frame_at(tree.calls[i].site));
  }
}

Frame Session::frame_at(const LineRow& row) {
  return {{}, lines().files().at(row.file), row.line, row.column, row.discriminator};
}

bool Session::enter_unit(uint64_t address, bool keep) {
  const UnitIndex& index = binary_.units();
  const Span* span = options_.last_span && covers(cursor_.unit_span, address)
                         ? cursor_.unit_span
                         : index.spans.find(address);
  if (span == nullptr) return false;
  const CompileUnit* unit = &index.units[span->index];
  if ((!keep || options_.one_pass) && unit->functions[0].peek() == nullptr) {
    if (!private_unit_ || private_unit_->die != unit->die) {
      cursor_ = {};
      private_unit_ = std::make_unique<CompileUnit>();
      private_unit_->die = unit->die;
    }
    unit = private_unit_.get();
  }
  if (unit != cursor_.unit) cursor_ = {.unit = unit};
  cursor_.unit_span = span;
  return true;
}

const LineTable& Session::lines() {
  if (cursor_.lines == nullptr) {
    cursor_.lines = &cursor_.unit->lines.get([&] { return dwarf().lines_of(*cursor_.unit); });
  }
  return *cursor_.lines;
}

const Span* Session::line_at(uint64_t address) {
  const SpanMap& spans = lines().spans();
  if (!options_.last_span) return spans.find(address);
  const Span* span = cursor_.line;
  if (span != nullptr && !span->contains(address) && ++span == spans.end()) span = nullptr;
  return cursor_.line = counts_.span.count(covers(span, address)) ? span : spans.find(address);
}

const DwarfFunction* Session::function_at(uint64_t address) {
  const CompileUnit& unit = *cursor_.unit;
  for (const Depth depth : {Depth::top, Depth::scopes, Depth::everything}) {
    const FunctionIndex& index = unit.functions.at(static_cast<size_t>(depth)).get([&] {
      return read_functions(dwarf(), unit, depth);
    });
    const bool top = depth == Depth::top;
    const Span* span = top && options_.last_span && covers(cursor_.top_function, address)
                           ? cursor_.top_function
                           : index.spans.find(address);
    if (top) cursor_.top_function = span;
    if (span != nullptr) return &index.functions[span->index];
  }
  return nullptr;
}

const SymbolTable::Function* Session::symbol_at(uint64_t address) {
  const SymbolTable& symbols = binary_.symbols();
  if (!options_.last_span || !covers(cursor_.symbol, address))
    cursor_.symbol = symbols.spans().find(address);
  return cursor_.symbol != nullptr ? &symbols.functions()[cursor_.symbol->index] : nullptr;
}

const InlineTree& Session::tree_of(const DwarfFunction& function) {
  return function.tree.get([&] { return read_inline_tree(dwarf(), *cursor_.unit, function); });
}

const Declaration& Session::declaration_of(const DwarfFunction& function) {
  return function.declaration.get(
      [&] { return dwarf().declaration_of(dwarf().entry(*cursor_.unit, function.die)); });
}

// LeakSanitizer cannot see into the memory of oneTBB's own allocator.
struct SessionPool::Sessions
    : tbb::enumerable_thread_specific<std::unique_ptr<Session>,
                                      std::allocator<std::unique_ptr<Session>>> {};

SessionPool::SessionPool(const Binary& binary, CacheOptions options)
    : binary_(binary), options_(options), sessions_(std::make_unique<Sessions>()) {}

SessionPool::~SessionPool() = default;

Session& SessionPool::local() {
  std::unique_ptr<Session>& session = sessions_->local();
  if (!session) session = std::make_unique<Session>(binary_, options_);
  return *session;
}

void SessionPool::load(std::span<const AddressRange> ranges) {
  const UnitIndex& index = binary_.units();
  std::vector<bool> touched(index.units.size());
  std::vector<const CompileUnit*> missing;
  const Span* last = nullptr;
  for (const AddressRange& range : ranges) {
    if (last != nullptr && last->start <= range.start && range.end <= last->end) continue;
    for (const Span* span = index.spans.first_ending_after(range.start);
         span != index.spans.end() && span->start < range.end; ++span) {
      last = span;
      const CompileUnit& unit = index.units[span->index];
      if (!touched[span->index] && unit.lines.peek() == nullptr) missing.push_back(&unit);
      touched[span->index] = true;
    }
  }
  // Isolated, so that the caller may hold a lock that other tasks want.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, missing.size(), [&](size_t i) { local().load(*missing[i]); });
  });
}

SymbolStatistics SessionPool::statistics() const {
  SymbolStatistics statistics{.units = binary_.units().units.size(),
                              .symbols = binary_.symbols().functions().size(),
                              .sessions = sessions_->size()};
  for (const CompileUnit& unit : binary_.units().units) count_loaded(unit, statistics);
  for (const std::unique_ptr<Session>& session : *sessions_) {
    for (const auto cache : {&CacheCounts::span, &CacheCounts::stack}) {
      (statistics.caches.*cache).hits += (session->counts().*cache).hits;
      (statistics.caches.*cache).misses += (session->counts().*cache).misses;
    }
  }
  return statistics;
}

}  // namespace samegrind
