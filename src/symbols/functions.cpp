// Walks a unit's entries to find its functions, and a function's to find its inlined calls.
#include <dwarf.h>

#include <algorithm>

#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

/// DW_AT_GNU_discriminator, which elfutils 0.188 does not name.
constexpr unsigned gnu_discriminator = 0x2136;

bool is_class(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool worth_entering(int tag, Depth depth, bool in_function) {
  if (depth != Depth::scopes) return depth == Depth::everything;
  return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
         tag == DW_TAG_lexical_block || (in_function && is_class(tag));
}

/// Reads an inlined call in one pass over its attributes, and adds its spans.
InlinedCall read_call(DwarfHandle& dwarf, const Entry& entry, uint32_t index,
                      std::vector<Span>& spans) {
  Dwarf_Die die = entry.die;
  InlinedCall call{.die = dwarf_dieoffset(&die)};
  Dwarf_Addr start = 0;
  std::optional<uint32_t> length;
  dwarf.walker().for_each_attribute(entry, [&](Dwarf_Attribute value,
                                               const EntryShape::Attribute& shape) {
    const auto number = [&] {
      auto word = static_cast<Dwarf_Word>(shape.implicit);
      if (shape.form != DW_FORM_implicit_const) dwarf_formudata(&value, &word);
      return static_cast<uint32_t>(word);
    };
    if (shape.name == DW_AT_abstract_origin) call.function = dwarf.inlined_function(value);
    if (shape.name == DW_AT_low_pc) dwarf_formaddr(&value, &start);
    if (shape.name == DW_AT_high_pc && (shape.form == DW_FORM_data4 || shape.form == DW_FORM_data8))
      length = number();
    if (shape.name == DW_AT_call_file) call.site.file = number();
    if (shape.name == DW_AT_call_line) call.site.line = number();
    if (shape.name == DW_AT_call_column) call.site.column = static_cast<uint16_t>(number());
    if (shape.name == gnu_discriminator) call.site.discriminator = number();
  });
  if (length && dwarf.info().code().find(start) != nullptr) {
    spans.push_back({{start, start + *length}, index});
  } else {
    dwarf.add_ranges(die, index, spans);
  }
  return call;
}

struct Found {
  std::vector<uint64_t> entries;
  /// In order of address.
  std::vector<Span> spans;
};

Found find_functions(DwarfHandle& dwarf, const CompileUnit& unit, Depth depth) {
  std::vector<uint64_t> entries;
  std::vector<Span> spans;
  dwarf.walk(dwarf.contents_of(unit), false,
             [&](const Entry& entry, bool in_function) -> std::optional<bool> {
               const int tag = entry.shape.tag;
               if (tag == DW_TAG_subprogram && entry.shape.has_code) {
                 Dwarf_Die die = entry.die;
                 dwarf.add_ranges(die, static_cast<uint32_t>(entries.size()), spans);
                 entries.push_back(dwarf_dieoffset(&die));
               }
               if (!worth_entering(tag, depth, in_function)) return std::nullopt;
               return in_function || tag == DW_TAG_subprogram;
             });
  std::ranges::stable_sort(spans, {}, &Span::start);
  return {std::move(entries), std::move(spans)};
}

FunctionIndex index_of(Found found) {
  FunctionIndex index{std::vector<DwarfFunction>(found.entries.size()),
                      SpanMap(std::move(found.spans), SpanMap::Winner::tightest)};
  for (size_t i = 0; i < found.entries.size(); ++i) index.functions[i].die = found.entries[i];
  return index;
}

/// Functions that the linker folded into one may all keep their address, in DWARF and in the line
/// table, and not in the same order. This leaves the one whose lines the table gives: that which is
/// declared last before the first of them.
void settle_folded(DwarfHandle& dwarf, const CompileUnit& unit,
                   const std::vector<uint64_t>& entries, std::vector<Span>& spans) {
  for (auto first = spans.begin(), last = first; first != spans.end(); first = last) {
    last = std::find_if(first, spans.end(),
                        [&](const Span& span) { return span.start != first->start; });
    if (last - first < 2) continue;
    const LineTable& lines = unit.lines.get([&] { return dwarf.lines_of(unit); });
    const Span* entry = lines.spans().find(first->start);
    if (entry == nullptr) continue;
    const LineRow& row =
        lines.candidates(*entry).empty() ? lines.row(*entry) : lines.candidates(*entry)[0];
    const auto fit = [&](const Span& span) {
      const Declaration declared = dwarf.declaration_of(dwarf.entry(unit, entries[span.index]));
      return declared.file == lines.files().at(row.file) && declared.line <= row.line
                 ? declared.line
                 : 0;
    };
    const Span best = *std::ranges::max_element(first, last, {}, fit);
    for (auto span = first; span != last; ++span) {
      if (span->end == best.end) *span = best;
    }
  }
}

}  // namespace

FunctionIndex read_functions(DwarfHandle& dwarf, const CompileUnit& unit, Depth depth) {
  Found found = find_functions(dwarf, unit, depth);
  settle_folded(dwarf, unit, found.entries, found.spans);
  return index_of(std::move(found));
}

std::optional<FunctionIndex> read_plain_functions(DwarfHandle& dwarf, const CompileUnit& unit) {
  Found found = find_functions(dwarf, unit, Depth::top);
  // Folded functions share their start.
  if (std::ranges::adjacent_find(found.spans, {}, &Span::start) != found.spans.end())
    return std::nullopt;
  return index_of(std::move(found));
}

InlineTree read_inline_tree(DwarfHandle& dwarf, const CompileUnit& unit,
                            const DwarfFunction& function) {
  Dwarf_Die root = dwarf.entry(unit, function.die);
  InlineTree tree{dwarf.text(root, DW_AT_name), dwarf.linkage_name(root)};
  std::vector<Span> spans;
  dwarf.walk(
      root, InlinedCall::no_parent,
      [&](const Entry& entry, uint32_t parent) -> std::optional<uint32_t> {
        const int tag = entry.shape.tag;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
          return parent;
        if (tag != DW_TAG_inlined_subroutine) return std::nullopt;
        const auto index = static_cast<uint32_t>(tree.calls.size());
        tree.calls.push_back(read_call(dwarf, entry, index, spans));
        tree.calls.back().parent = parent;
        return index;
      });
  tree.calls.shrink_to_fit();
  tree.spans = SpanMap(std::move(spans), SpanMap::Winner::highest_index);
  return tree;
}

}  // namespace samegrind
