#include "symbols/functions.h"

#include <dwarf.h>

#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

/// DW_AT_GNU_discriminator, which elfutils 0.188 does not name.
constexpr unsigned gnu_discriminator = 0x2136;

/// Visits the entries below `root` in the order of the file. `visit` gets an entry and the state
/// of its parent, and returns the state for its children, or nothing to pass them by. It keeps a
/// stack of its own, since a damaged file can nest without bound.
template <typename State, typename Visit>
void walk(const DwarfHandle& dwarf, Dwarf_Die root, State state, Visit visit) {
  std::vector<std::pair<Dwarf_Die, State>> pending;
  const auto push = [&](int status, const Dwarf_Die& die, State with) {
    if (status < 0) throw dwarf.failure();
    if (status == 0) pending.emplace_back(die, with);
  };
  Dwarf_Die next;
  push(dwarf_child(&root, &next), next, state);
  while (!pending.empty()) {
    auto [die, parent] = pending.back();
    pending.pop_back();
    const std::optional<State> inside = visit(die, parent);
    push(dwarf_siblingof(&die, &next), next, parent);
    if (inside) push(dwarf_child(&die, &next), next, *inside);
  }
}

bool is_class(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool worth_entering(int tag, Depth depth, bool in_function) {
  if (depth != Depth::scopes) return depth == Depth::everything;
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block || (in_function && is_class(tag));
}

bool has_code(Dwarf_Die& die) {
  return dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0;
}

InlinedCall read_call(const DwarfHandle& dwarf, Dwarf_Die& die, uint32_t parent) {
  const std::string_view linkage_name = dwarf.linkage_name(die);
  return {linkage_name.empty() ? dwarf.text(die, DW_AT_name) : linkage_name,
          dwarf_dieoffset(&die),
          parent,
          {static_cast<uint32_t>(number_of(die, DW_AT_call_file)),
           static_cast<uint32_t>(number_of(die, DW_AT_call_line)),
           static_cast<uint32_t>(number_of(die, gnu_discriminator)),
           static_cast<uint16_t>(number_of(die, DW_AT_call_column))}};
}

}  // namespace

FunctionIndex read_functions(DwarfHandle& dwarf, const Unit& unit, Depth depth) {
  std::vector<uint64_t> entries;
  std::vector<Span> spans;
  walk(dwarf, dwarf.contents_of(unit), false,
       [&](Dwarf_Die& die, bool in_function) -> std::optional<bool> {
         const int tag = dwarf_tag(&die);
         if (tag == DW_TAG_subprogram && has_code(die)) {
           dwarf.add_ranges(die, static_cast<uint32_t>(entries.size()), spans);
           entries.push_back(dwarf_dieoffset(&die));
         }
         if (!worth_entering(tag, depth, in_function)) return std::nullopt;
         return in_function || tag == DW_TAG_subprogram;
       });
  FunctionIndex index{std::vector<DwarfFunction>(entries.size()),
                      SpanMap(std::move(spans), SpanMap::Winner::tightest)};
  for (size_t i = 0; i < entries.size(); ++i) index.functions[i].die = entries[i];
  return index;
}

InlineTree read_inline_tree(DwarfHandle& dwarf, const Unit& unit, const DwarfFunction& function) {
  Dwarf_Die root = dwarf.entry(unit, function.die);
  InlineTree tree{dwarf.text(root, DW_AT_name), dwarf.linkage_name(root)};
  std::vector<Span> spans;
  walk(dwarf, root, InlinedCall::no_parent,
       [&](Dwarf_Die& die, uint32_t parent) -> std::optional<uint32_t> {
         const int tag = dwarf_tag(&die);
         if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
           return parent;
         }
         if (tag != DW_TAG_inlined_subroutine) return std::nullopt;
         const auto index = static_cast<uint32_t>(tree.calls.size());
         dwarf.add_ranges(die, index, spans);
         tree.calls.push_back(read_call(dwarf, die, parent));
         return index;
       });
  tree.calls.shrink_to_fit();
  tree.spans = SpanMap(std::move(spans), SpanMap::Winner::highest_index);
  return tree;
}

}  // namespace samegrind
