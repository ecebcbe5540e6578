#include "symbols/units.h"

#include <dwarf.h>

#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

/// Adds what `.debug_aranges` says. Returns, for each unit, whether it says anything.
std::vector<bool> add_listed_ranges(const DwarfHandle& dwarf, const std::vector<CompileUnit>& units,
                                    std::vector<Span>& spans) {
  std::vector<bool> listed(units.size());
  Dwarf_Aranges* table = nullptr;
  size_t count = 0;
  if (dwarf_getaranges(dwarf.get(), &table, &count) != 0) return listed;
  for (size_t i = 0; i < count; ++i) {
    Dwarf_Addr start = 0;
    Dwarf_Word length = 0;
    Dwarf_Off die = 0;
    dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &length, &die);
    const CompileUnit* unit = unit_at_offset(units, die);
    if (unit == nullptr) continue;
    const auto index = static_cast<uint32_t>(unit - units.data());
    listed[index] = true;
    if (dwarf.info().code().find(start) != nullptr)
      spans.push_back({{start, start + length}, index});
  }
  return listed;
}

}  // namespace

const CompileUnit* unit_at_offset(const std::vector<CompileUnit>& units, uint64_t die) {
  const auto unit = std::partition_point(units.begin(), units.end(),
                                         [&](const CompileUnit& other) { return other.die < die; });
  return unit != units.end() && unit->die == die ? &*unit : nullptr;
}

UnitIndex read_units(const DebugInfo& info) {
  UnitIndex index;
  if (info.image() == nullptr) return index;
  const DwarfHandle dwarf(info, false);
  std::vector<Dwarf_Die> entries;
  Dwarf_CU* unit = nullptr;
  uint8_t type = 0;
  Dwarf_Die entry;
  int status = 0;
  while ((status = dwarf_get_units(dwarf.get(), unit, &unit, nullptr, &type, &entry, nullptr)) ==
         0) {
    if (type == DW_UT_compile || type == DW_UT_skeleton) entries.push_back(entry);
    if (type == DW_UT_skeleton) index.has_split_units = true;
  }
  if (status < 0) throw dwarf.failure();

  index.units = std::vector<CompileUnit>(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) index.units[i].die = dwarf_dieoffset(&entries[i]);
  std::vector<Span> spans;
  // clang writes no such table, so in a mixed link it covers only some units.
  const std::vector<bool> listed = add_listed_ranges(dwarf, index.units, spans);
  for (uint32_t i = 0; i < entries.size(); ++i) {
    if (!listed[i]) dwarf.add_ranges(entries[i], i, spans);
  }
  index.spans = SpanMap(std::move(spans), SpanMap::Winner::lowest_index);
  return index;
}

}  // namespace samegrind
