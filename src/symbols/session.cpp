#include "symbols/session.h"

#include <dwarf.h>

#include <algorithm>
#include <set>

#include "symbols/dwarf_handle.h"
#include "symbols/functions.h"

namespace samegrind {
namespace {

Frame frame_at(const LineRow& row, const FileTable& files) {
  return {{}, files.at(row.file), row.line, row.column, row.discriminator};
}

/// Of several names, the one that DWARF describes, since the file and line are that function's.
std::string_view primary_name(const SymbolTable::Function* symbol, const InlineTree* tree) {
  if (symbol == nullptr) {
    if (tree == nullptr) return {};
    return tree->linkage_name.empty() ? tree->name : tree->linkage_name;
  }
  if (tree != nullptr && symbol->names.size() > 1) {
    for (const ElfSymbol& alias : symbol->names) {
      if (alias.name == tree->name || alias.name == tree->linkage_name) return alias.name;
    }
  }
  return symbol->names.front().name;
}

}  // namespace

Session::Session(const Binary& binary) : binary_(binary) {}

Session::~Session() = default;

const Location& Session::lookup(uint64_t address) {
  location_.frames.assign(1, Frame{});
  location_.from_declaration = false;
  const InlineTree* tree = nullptr;
  if (const Unit* unit = unit_at(address)) {
    const LineTable& lines = lines_of(*unit);
    const DwarfFunction* function = function_at(*unit, address);
    if (function != nullptr) tree = &tree_of(*unit, *function);
    if (const Span* span = lines.spans().find(address)) {
      location_.frames[0] = frame_at(lines.row(*span), lines.files());
      const Span* inlined = tree != nullptr ? tree->spans.find(address) : nullptr;
      for (uint32_t i = inlined != nullptr ? inlined->index : InlinedCall::no_parent;
           i != InlinedCall::no_parent; i = tree->calls[i].parent) {
        location_.frames.back().function = tree->calls[i].function;
        location_.frames.push_back(frame_at(tree->calls[i].site, lines.files()));
      }
    } else if (function != nullptr) {
      const Declaration& declaration = declaration_of(*unit, *function);
      location_.frames[0] = {{}, declaration.file, declaration.line};
      location_.from_declaration = !declaration.file.empty();
    }
  }
  location_.frames.back().function = primary_name(binary_.symbols().find(address), tree);
  return location_;
}

std::optional<Declaration> Session::declaration_at(uint64_t address) {
  const Unit* unit = unit_at(address);
  const DwarfFunction* function = unit != nullptr ? function_at(*unit, address) : nullptr;
  if (function == nullptr) return std::nullopt;
  return declaration_of(*unit, *function);
}

std::string_view Session::producer_at(uint64_t address) {
  const Unit* unit = unit_at(address);
  if (unit == nullptr) return {};
  Dwarf_Die die = dwarf().contents_of(*unit);
  return dwarf().text(die, DW_AT_producer);
}

void Session::sweep(AddressRange range,
                    const std::function<void(std::span<const Declaration>)>& visit) {
  const Unit* unit = unit_at(range.start);
  const DwarfFunction* function = unit != nullptr ? function_at(*unit, range.start) : nullptr;
  if (function == nullptr) return;
  const InlineTree& tree = tree_of(*unit, *function);
  const SpanMap& spans = lines_of(*unit).spans();
  std::set<uint32_t> innermost;
  for (const Span* span = spans.first_ending_after(range.start);
       span != spans.end() && span->start < range.end; ++span) {
    const Span* inlined = tree.spans.find(std::max(span->start, range.start));
    if (inlined != nullptr) innermost.insert(inlined->index);
  }
  for (const uint32_t call : innermost) {
    std::vector<Declaration> stack;
    for (uint32_t i = call; i != InlinedCall::no_parent; i = tree.calls[i].parent) {
      stack.push_back(dwarf().declaration_of(dwarf().entry(*unit, tree.calls[i].die)));
    }
    std::reverse(stack.begin(), stack.end());
    visit(stack);
  }
}

DwarfHandle& Session::dwarf() {
  if (!dwarf_) {
    dwarf_ = std::make_unique<DwarfHandle>(binary_.info(), binary_.units().has_split_units);
  }
  return *dwarf_;
}

const Unit* Session::unit_at(uint64_t address) {
  const Span* span = binary_.units().spans.find(address);
  return span != nullptr ? &binary_.units().units[span->index] : nullptr;
}

const LineTable& Session::lines_of(const Unit& unit) {
  return unit.lines.get([&] { return dwarf().lines_of(unit); });
}

const DwarfFunction* Session::function_at(const Unit& unit, uint64_t address) {
  for (const Depth depth : {Depth::top, Depth::scopes, Depth::everything}) {
    const FunctionIndex& index = unit.functions.at(static_cast<size_t>(depth)).get([&] {
      return read_functions(dwarf(), unit, depth);
    });
    if (const Span* span = index.spans.find(address)) return &index.functions[span->index];
  }
  return nullptr;
}

const InlineTree& Session::tree_of(const Unit& unit, const DwarfFunction& function) {
  return function.tree.get([&] { return read_inline_tree(dwarf(), unit, function); });
}

const Declaration& Session::declaration_of(const Unit& unit, const DwarfFunction& function) {
  return function.declaration.get(
      [&] { return dwarf().declaration_of(dwarf().entry(unit, function.die)); });
}

}  // namespace samegrind
