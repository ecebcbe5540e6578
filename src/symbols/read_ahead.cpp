#include "symbols/read_ahead.h"

#include <dwarf.h>

#include <algorithm>

#include "symbols/dwarf_handle.h"
#include "symbols/functions.h"

namespace samegrind {
namespace {

/// Hands each sample to the first unit that covers its start, as the index will.
class Samples {
 public:
  explicit Samples(std::span<const AddressRange> samples) {
    for (const AddressRange& range : samples) starts_.push_back(range.start);
    std::sort(starts_.begin(), starts_.end());
    claimed_.resize(starts_.size());
  }

  /// Returns whether the spans get any.
  bool claim(const std::vector<Span>& spans) {
    bool any = false;
    for (const Span& span : spans) {
      auto i = static_cast<size_t>(std::lower_bound(starts_.begin(), starts_.end(), span.start) -
                                   starts_.begin());
      for (; i < starts_.size() && starts_[i] < span.end && !claimed_[i]; ++i)
        claimed_[i] = any = true;
    }
    return any;
  }

  [[nodiscard]] bool any_within(const AddressRange& range) const {
    const auto first = std::lower_bound(starts_.begin(), starts_.end(), range.start);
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

void read_sampled_trees(DwarfHandle& dwarf, const CompileUnit& unit, const FunctionIndex& index,
                        const Samples& samples) {
  for (const Span& span : index.spans) {
    const DwarfFunction& function = index.functions[span.index];
    if (samples.any_within(span))
      function.tree.get([&] { return read_inline_tree(dwarf, unit, function); });
  }
}

void read_units_ahead(const DebugInfo& info, Samples samples, std::vector<EarlyUnit>& early) {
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
    if (!samples.claim(spans)) continue;
    const CompileUnit unit{offset + header_size};
    std::optional<FunctionIndex> functions = read_plain_functions(dwarf, unit);
    if (!functions) continue;
    if (is_self_contained(die)) read_sampled_trees(dwarf, unit, *functions, samples);
    early.push_back({unit.die, dwarf.lines_of(unit), std::move(*functions)});
  }
}

}  // namespace

std::vector<EarlyUnit> read_ahead(const DebugInfo& info, std::span<const AddressRange> samples) {
  std::vector<EarlyUnit> early;
  if (samples.empty() || !info.image()->await_info(0)) return early;
  try {
    read_units_ahead(info, Samples(samples), early);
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
