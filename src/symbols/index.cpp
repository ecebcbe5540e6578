// Finds the units of a binary, and reads some of them while the rest is still being decompressed.
#include "symbols/index.h"

#include <dwarf.h>

#include <algorithm>

#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

/// By the offset of its entry; null if there is none.
const CompileUnit* unit_at_offset(const std::vector<CompileUnit>& units, uint64_t die) {
  const auto unit = std::ranges::lower_bound(units, die, {}, &CompileUnit::die);
  return unit != units.end() && unit->die == die ? &*unit : nullptr;
}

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

/// Hands each range to the first unit that covers its start, as the index will.
class WantedAddresses {
 public:
  explicit WantedAddresses(std::span<const AddressRange> wanted) {
    for (const AddressRange& range : wanted) starts_.push_back(range.start);
    std::ranges::sort(starts_);
    claimed_.resize(starts_.size());
  }

  /// Returns whether the spans get any.
  bool claim(const std::vector<Span>& spans) {
    bool any = false;
    for (const Span& span : spans) {
      auto i = static_cast<size_t>(std::ranges::lower_bound(starts_, span.start) - starts_.begin());
      for (; i < starts_.size() && starts_[i] < span.end && !claimed_[i]; ++i)
        claimed_[i] = any = true;
    }
    return any;
  }

  [[nodiscard]] bool any_within(const AddressRange& range) const {
    const auto first = std::ranges::lower_bound(starts_, range.start);
    return first != starts_.end() && *first < range.end;
  }

 private:
  std::vector<uint64_t> starts_;
  std::vector<bool> claimed_;
};

/// Whether no entry of the unit links to another unit, which might not be there yet.
bool is_self_contained(Dwarf_Die& unit) {
  size_t length = 0;
  for (Dwarf_Off at = 0;; at += length) {
    Dwarf_Abbrev* abbreviation = dwarf_getabbrev(&unit, at, &length);
    if (abbreviation == nullptr || abbreviation == DWARF_END_ABBREV) return abbreviation != nullptr;
    unsigned form = 0;
    for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, nullptr, &form, nullptr) == 0; ++i) {
      if (form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect)
        return false;
    }
  }
}

void read_wanted_trees(DwarfHandle& dwarf, const CompileUnit& unit, const FunctionIndex& index,
                       const WantedAddresses& wanted) {
  for (const Span& span : index.spans) {
    const DwarfFunction& function = index.functions[span.index];
    if (wanted.any_within(span))
      function.tree.get([&] { return read_inline_tree(dwarf, unit, function); });
  }
}

void read_units_ahead(const DebugInfo& info, WantedAddresses wanted,
                      std::vector<EarlyUnit>& early) {
  constexpr uint64_t longest_header = 64;
  const DebugImage& image = *info.image();
  DwarfHandle dwarf(info, false);
  Dwarf_Off next = 0;
  for (Dwarf_Off offset = 0; image.await_info(offset + longest_header); offset = next) {
    size_t header_size = 0;
    Dwarf_Die die;
    if (dwarf_nextcu(dwarf.get(), offset, &next, &header_size, nullptr, nullptr, nullptr) != 0 ||
        !image.await_info(next) ||
        dwarf_offdie(dwarf.get(), offset + header_size, &die) == nullptr) {
      return;
    }
    if (dwarf_tag(&die) != DW_TAG_compile_unit || dwarf_hasattr(&die, DW_AT_GNU_dwo_name) != 0)
      continue;
    std::vector<Span> spans;
    dwarf.add_ranges(die, 0, spans);
    if (!wanted.claim(spans)) continue;
    const CompileUnit unit{offset + header_size};
    std::optional<FunctionIndex> functions = read_plain_functions(dwarf, unit);
    if (!functions) continue;
    if (is_self_contained(die)) read_wanted_trees(dwarf, unit, *functions, wanted);
    early.push_back({unit.die, dwarf.lines_of(unit), std::move(*functions)});
  }
}

}  // namespace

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

std::vector<EarlyUnit> read_ahead(const DebugInfo& info, std::span<const AddressRange> wanted) {
  std::vector<EarlyUnit> early;
  if (wanted.empty() || !info.image()->await_info(0)) return early;
  try {
    read_units_ahead(info, WantedAddresses(wanted), early);
  } catch (const Error&) {
    // Whoever needs that unit meets the error again.
  }
  return early;
}

void adopt(std::vector<EarlyUnit> early, const UnitIndex& index) {
  for (EarlyUnit& read : early) {
    const CompileUnit* unit = unit_at_offset(index.units, read.die);
    if (unit == nullptr) continue;
    unit->lines.get([&] { return std::move(read.lines); });
    unit->functions[0].get([&] { return std::move(read.functions); });
  }
}

}  // namespace samegrind
